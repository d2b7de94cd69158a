// Package english words the numbers in messages.
package english

import "strconv"

// Count writes a number of things, such as "1 table" or "1200 tables".
func Count[N int | int64](n N, thing string) string {
	return strconv.FormatInt(int64(n), 10) + " " + plural(n, thing)
}

// LargeCount is Count for things that come in millions, such as "12,000 rows".
func LargeCount[N int | int64](n N, thing string) string { return Number(n) + " " + plural(n, thing) }

// Number writes a number that is not negative, with its digits in groups of three.
func Number[N int | int64](n N) string {
	digits := strconv.FormatInt(int64(n), 10)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

func plural[N int | int64](n N, thing string) string {
	if n == 1 {
		return thing
	}
	return thing + "s"
}
