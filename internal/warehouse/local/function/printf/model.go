package printf

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strings"

	"tidemark/internal/bq/value"
)

// model is the format of a number in CAST, such as "$999,990.00".
type model struct {
	whole, point, fraction string // of 0, 9 and the comma, or of 0 and X
	exponent               string // e or E
	sign                   string // S, MI or PR
	signFirst              bool
	currency               string
	compact, blankZero     bool
}

const maxModelLength = 1024

var (
	// These may stand anywhere, once each.
	compactMark  = regexp.MustCompile(`(?i)FM`)
	currencyMark = regexp.MustCompile(`(?i)[$CL]`)
	blankMark    = regexp.MustCompile(`(?i)B`)

	modelShape = regexp.MustCompile(`^(?i)(S?)(?:(0*X[0X]*)|([09][09,G]*)?(?:([.DV])([09]*))?(EEEE)?)(S|MI|PR)?$`)
)

func parseModel(format string) (model, error) {
	if len(format) > maxModelLength {
		return model{}, errors.New("Error in format string: Format string too long")
	}
	rest := format
	take := func(mark *regexp.Regexp) string {
		found := mark.FindString(rest)
		rest = strings.Replace(rest, found, "", 1)
		return found
	}
	m := model{compact: take(compactMark) != "", blankZero: take(blankMark) != ""}
	m.currency = strings.NewReplacer("C", "USD", "c", "usd", "L", "$", "l", "$").Replace(take(currencyMark))
	parts := modelShape.FindStringSubmatch(rest)
	if parts == nil {
		return model{}, fmt.Errorf("Error in format string: %q is not a format of a number", format)
	}
	hex := parts[2]
	m.whole = hex + strings.ReplaceAll(strings.ToUpper(parts[3]), "G", ",")
	m.fraction, m.exponent = parts[5], parts[6][:min(len(parts[6]), 1)]
	m.sign, m.signFirst = strings.ToUpper(parts[1]+parts[7]), parts[1] != ""
	if parts[4] != "" && !strings.EqualFold(parts[4], "V") {
		m.point = "."
	}
	switch {
	case m.whole+m.fraction == "":
		return model{}, errors.New("Error in format string: Format string must contain at least one of 'X', '0' or '9'")
	case m.signFirst && m.sign != "S":
		return model{}, errors.New("Error in format string: There can be at most one of 'S', 'MI', or 'PR'")
	case len(hex) > 16 || hex != "" && (m.blankZero || m.currency != ""), m.exponent != "" &&
		strings.Contains(m.whole, ","):
		return model{}, fmt.Errorf("Error in format string: the elements of %q cannot appear together", format)
	}
	return m, nil
}

// Model is CAST(number AS STRING FORMAT format).
func Model(format string, v value.Value) (string, error) {
	m, err := parseModel(format)
	if err != nil {
		return "", err
	}
	var n number
	switch {
	case strings.ContainsAny(m.whole, "xX"):
		n = m.hexadecimal(v)
	case m.exponent != "":
		n, m.whole = scientific(v, len(m.fraction)), m.whole[max(len(m.whole)-1, 0):]
	default:
		n = fixed(v, len(m.fraction))
	}
	if m.compact {
		n.fraction = strings.TrimRight(n.fraction, "0")
	}
	digits := m.digits(n)
	if n.special != "" {
		digits = m.special(n)
	}
	body := strings.TrimLeft(digits, " ")
	before, after := m.signs(n)
	text := digits[:len(digits)-len(body)] + before + m.currency + body + after
	if m.blankZero && n.whole == "0" {
		text = strings.Repeat(" ", len(text))
	}
	if m.compact {
		text = strings.TrimSpace(text)
	}
	return text, nil
}

// hexadecimal rounds to an integer, and gives each digit the letter case of its X, or of the next one.
func (m model) hexadecimal(v value.Value) number {
	if f, ok := v.(value.Float); ok {
		v = value.Float(math.Round(float64(f)))
	}
	n := fixed(v, 0)
	integer, ok := new(big.Int).SetString(n.whole, 10)
	if !ok {
		return number{negative: n.negative, whole: strings.Repeat("f", len(m.whole)+1)}
	}
	digits := []byte(integer.Text(16))
	for i := range digits {
		place := max(len(m.whole)-len(digits)+i, 0)
		if !strings.HasPrefix(strings.TrimLeft(m.whole[place:], "0"), "x") {
			digits[i] = strings.ToUpper(string(digits[i]))[0]
		}
	}
	n.whole = string(digits)
	return n
}

// digits fills the model's places from the point outward, with # if they are too few.
func (m model) digits(n number) string {
	whole := n.whole
	firstZero := strings.IndexByte(m.whole, '0')
	if whole == "0" && (m.whole == "" || n.fraction != "" && !n.scientific) {
		whole = ""
	}
	overflow := len(whole) > len(m.whole)-strings.Count(m.whole, ",")
	places := []byte(m.whole)
	for i := len(places) - 1; i >= 0; i-- {
		switch {
		case whole == "" && (firstZero < 0 || i < firstZero):
			places[i] = ' '
		case places[i] == ',':
		case overflow:
			places[i] = '#'
		case whole == "":
			places[i] = '0'
		default:
			places[i], whole = whole[len(whole)-1], whole[:len(whole)-1]
		}
	}
	if overflow {
		return string(places) + m.point + strings.Repeat("#", len(m.fraction)+4*len(m.exponent))
	}
	return string(places) + m.point + n.fraction + strings.Replace(n.suffix(), "e", m.exponent, 1)
}

func (m model) special(n number) string {
	word := strings.ToUpper(n.special)
	switch after := len(m.point + m.fraction); {
	case m.exponent != "":
		return strings.Repeat(" ", len(m.whole)+after+1) + word
	case len(m.whole) < len(word):
		return m.digits(number{whole: word})
	case m.compact:
		return word
	default:
		return fmt.Sprintf("%*s%*s", len(m.whole), word, after, "")
	}
}

func (m model) signs(n number) (before, after string) {
	pick := func(negative, positive string) string {
		switch {
		case n.special == "nan":
			return " "
		case n.negative:
			return negative
		}
		return positive
	}
	switch {
	case m.signFirst:
		return pick("-", "+"), ""
	case m.sign == "S":
		return "", pick("-", "+")
	case m.sign == "MI":
		return "", pick("-", " ")
	case m.sign == "PR":
		return pick("<", " "), pick(">", " ")
	}
	return pick("-", " "), ""
}
