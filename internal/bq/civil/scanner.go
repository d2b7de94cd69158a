package civil

import (
	"strings"
	"time"
)

const spaces = " \t\n\v\f\r"

// scanner reads text piece by piece. A failure sticks, so it is checked once at the end.
type scanner struct {
	rest   string
	failed bool
}

func (s *scanner) done() bool { return !s.failed && s.rest == "" }

func (s *scanner) require(ok bool) { s.failed = s.failed || !ok }

func (s *scanner) skipSpaces() { s.rest = strings.TrimLeft(s.rest, spaces) }

// accept takes the next byte if it is one of set.
func (s *scanner) accept(set string) bool {
	ok := s.rest != "" && strings.IndexByte(set, s.rest[0]) >= 0
	if ok {
		s.rest = s.rest[1:]
	}
	return ok
}

func (s *scanner) expect(set string) { s.require(s.accept(set)) }

// acceptWord takes a word in either letter case.
func (s *scanner) acceptWord(word string) bool {
	ok := len(s.rest) >= len(word) && strings.EqualFold(s.rest[:len(word)], word)
	if ok {
		s.rest = s.rest[len(word):]
	}
	return ok
}

// sign takes a sign if there is one, and returns 1 or -1.
func (s *scanner) sign() int64 {
	if !s.accept("+") && s.accept("-") {
		return -1
	}
	return 1
}

func (s *scanner) atDigit() bool { return s.rest != "" && '0' <= s.rest[0] && s.rest[0] <= '9' }

// digits takes from least to most digits.
func (s *scanner) digits(least, most int) (n int64) {
	count := 0
	for ; count < most && s.atDigit(); count++ {
		n, s.rest = n*10+int64(s.rest[0]-'0'), s.rest[1:]
	}
	s.require(count >= least)
	return n
}

// number takes up to width digits, whose value must lie from low to high.
func (s *scanner) number(width int, low, high int64) int64 {
	n := s.digits(1, width)
	s.require(low <= n && n <= high)
	return n
}

// fraction takes up to most digits of a second, and returns the whole microseconds in them.
func (s *scanner) fraction(most int) (micros int64) {
	s.require(s.atDigit())
	for unit := Second / 10; most > 0 && s.atDigit(); most, unit = most-1, unit/10 {
		micros += s.digits(1, 1) * unit
	}
	return micros
}

// name takes the full or the three-letter name of one of count things, and returns its position.
func (s *scanner) name(count int, nameOf func(int) string, full, short bool) int64 {
	for i := range count {
		if name := nameOf(i); full && s.acceptWord(name) || short && s.acceptWord(name[:3]) {
			return int64(i)
		}
	}
	s.failed = true
	return 0
}

func monthName(i int) string   { return time.Month(i + 1).String() }
func weekdayName(i int) string { return time.Weekday(i).String() }
