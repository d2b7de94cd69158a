package civil

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"tidemark/internal/bq/schema"
)

// token is a piece of the format of a date or time in CAST, such as "YYYY-MM-DD HH24:MI".
type token struct {
	text string // as it was written; a quoted literal's without the quotes
	name string // in capitals, or "" for a literal
}

// category groups the elements that show the same thing.
type category uint8

const (
	ofLiteral category = iota
	ofYear
	ofMonth
	ofDay
	ofHour
	ofMinute
	ofSecond
	ofMeridian
	ofZone
)

func (t token) category() category {
	switch {
	case t.name == "" || t.name == " ":
		return ofLiteral
	case t.name == "MI":
		return ofMinute
	case t.name[0] == 'Y' || t.name[0] == 'R':
		return ofYear
	case t.name[0] == 'M':
		return ofMonth
	case t.name[0] == 'D':
		return ofDay
	case t.name[0] == 'H':
		return ofHour
	case t.name[0] == 'S' || t.name[0] == 'F':
		return ofSecond
	case t.name[0] == 'T':
		return ofZone
	}
	return ofMeridian
}

const maxModelLength = 1024

var modelToken = regexp.MustCompile(`^(?:([-./,';:])|"((?:[^"\\]|\\["\\])*)"|( +)|` +
	`(?i:Y,YYY|Y{1,4}|RRRR|RR|MM|MONTH|MON|DAY|DY|D{1,3}|HH12|HH24|HH|MI|SSSSS|SS|FF[1-9]|[AP]M|[AP]\.M\.|TZH|TZM))`)

func parseModel(format string, kind schema.Kind) ([]token, error) {
	if len(format) > maxModelLength {
		return nil, errors.New("Format string too long")
	}
	var tokens []token
	for rest := format; rest != ""; {
		m := modelToken.FindStringSubmatch(rest)
		if m == nil {
			return nil, fmt.Errorf("Cannot find matched format element at %d", len(format)-len(rest))
		}
		t := token{text: m[0], name: strings.ToUpper(m[0])}
		switch {
		case m[1] != "" || m[0][0] == '"':
			t = token{text: m[1] + strings.NewReplacer(`\"`, `"`, `\\`, `\`).Replace(m[2])}
		case m[3] != "":
			t.name = " "
		}
		if c := t.category(); kind == schema.Date && c >= ofHour || kind == schema.Time && ofYear <= c && c <= ofDay ||
			kind != schema.Timestamp && c == ofZone {
			return nil, fmt.Errorf("%s does not support '%s'", kind, t.name)
		}
		tokens, rest = append(tokens, t), rest[len(m[0]):]
	}
	return tokens, nil
}

// FormatModel is CAST(… AS STRING FORMAT format).
func FormatModel(format string, m Moment, kind schema.Kind) (string, error) {
	tokens, err := parseModel(format, kind)
	if err != nil {
		return "", err
	}
	var b strings.Builder
	for _, t := range tokens {
		switch text := t.format(m); {
		case t.name == "Y,YYY":
			return "", errors.New("Unsupported format element 'Y,YYY'")
		case t.category() == ofLiteral:
			b.WriteString(t.text)
		case unicode.IsLower(rune(t.text[0])):
			b.WriteString(strings.ToLower(text))
		case len(t.text) > 1 && unicode.IsLower(rune(t.text[1])):
			b.WriteString(text)
		default:
			b.WriteString(strings.ToUpper(text))
		}
	}
	return b.String(), nil
}

var strftimeOf = map[string]string{
	"YYYY": "%E4Y", "RRRR": "%E4Y", "MM": "%m", "MON": "%b", "MONTH": "%B", "DD": "%d", "DDD": "%j",
	"DAY": "%A", "DY": "%a",
	"HH": "%I", "HH12": "%I", "HH24": "%H", "MI": "%M", "SS": "%S", "AM": "%p", "PM": "%p",
}

func (t token) format(m Moment) string {
	if format, ok := strftimeOf[t.name]; ok {
		return Format(format, m, schema.Timestamp)
	}
	sign, hours, minutes := m.offsetParts()
	switch t.name {
	case "D":
		return fmt.Sprint(Extract(m.Reading, "DAYOFWEEK"))
	case "SSSSS":
		return fmt.Sprintf("%05d", Mod(m.Reading, Day)/Second)
	case "TZH":
		return fmt.Sprintf("%s%02d", sign, hours)
	case "TZM":
		return fmt.Sprintf("%02d", minutes)
	}
	switch t.category() {
	case ofYear:
		digits := fmt.Sprintf("%05d", Extract(m.Reading, "YEAR"))
		return digits[len(digits)-len(t.name):]
	case ofSecond:
		return fmt.Sprintf("%06d000", Mod(m.Reading, Second))[:t.width()]
	case ofMeridian:
		return utc(m.Reading).Format("PM")[:1] + ".M."
	}
	return t.text
}

// width returns the digits that an element takes, or 0 if it does not start with a digit.
func (t token) width() int {
	switch {
	case t.category() == ofLiteral || t.category() == ofMeridian || t.name == "MON" || t.name == "MONTH" ||
		t.name == "TZH":
		return 0
	case t.name[0] == 'F':
		return int(t.name[2] - '0')
	case t.name[0] == 'H' || t.name == "TZM":
		return 2
	}
	return len(t.name)
}

func checkParsable(tokens []token) error {
	names, categories := map[string]bool{}, map[category]bool{}
	for _, t := range tokens {
		switch c := t.category(); {
		case c == ofLiteral:
			continue
		case c == ofDay && t.name != "DD" || t.name == "AM" || t.name == "PM":
			return fmt.Errorf("Format element '%s' is not supported for parsing", t.name)
		case names[strings.TrimRight(t.name, "123456789")] || categories[c] && c != ofSecond && c != ofZone:
			return fmt.Errorf("Format element '%s' repeats what the format string has already", t.name)
		}
		names[t.name], categories[t.category()] = true, true
		if t.name[0] == 'F' {
			names["FF"] = true
		}
	}
	switch {
	case (names["HH"] || names["HH12"]) != categories[ofMeridian]:
		return errors.New("A format string needs both a 12-hour element and a meridian indicator, or neither")
	case names["SSSSS"] && (categories[ofHour] || categories[ofMinute] || names["SS"]):
		return errors.New("Format element 'SSSSS' cannot exist together with an hour, a minute or 'SS'")
	}
	return nil
}

type modelParser struct {
	scanner
	year, month, day, clock int64
	zoned                   bool
	offsetSign, offset      int64
}

// ParseModel is CAST(text AS kind FORMAT format). It returns an instant, which in UTC is also the
// reading. A year or month that the format lacks is that of the reading today.
func ParseModel(format, text string, kind schema.Kind, zone *time.Location, today int64) (int64, error) {
	tokens, err := parseModel(format, kind)
	if err == nil {
		err = checkParsable(tokens)
	}
	if err != nil {
		return 0, err
	}
	tokens = slices.DeleteFunc(tokens, func(t token) bool { return t.text == "" })
	p := modelParser{year: Extract(today, "YEAR"), month: Extract(today, "MONTH"), day: 1, offsetSign: 1}
	p.rest = strings.TrimLeftFunc(text, unicode.IsSpace)
	for i, t := range tokens {
		crowded := i+1 < len(tokens) && (tokens[i+1].width() > 0 || unicode.IsDigit(rune(tokens[i+1].text[0])))
		p.read(t, crowded)
	}
	p.rest = strings.TrimSpace(p.rest)
	date, ok := MakeDate(p.year, p.month, p.day)
	if p.zoned {
		zone = time.FixedZone("", int(p.offsetSign*p.offset/Second))
	}
	instant := Instant(date+p.clock, zone)
	if !p.done() || !ok || p.offset > maxOffset || !Valid(instant) {
		return 0, fmt.Errorf("Failed to parse input string %q with the format %q", text, format)
	}
	return instant, nil
}

// read takes all the digits of an element if another number follows at once, and otherwise at least one.
func (p *modelParser) read(t token, crowded bool) {
	number := func(width int, low, high int64) int64 {
		least := 1
		if crowded {
			least = width
		}
		n := p.digits(least, width)
		p.require(low <= n && n <= high)
		return n
	}
	switch before := p.rest; t.name {
	case "":
		p.rest = strings.TrimPrefix(p.rest, t.text)
		p.require(p.rest != before)
	case " ":
		p.rest = strings.TrimLeftFunc(p.rest, unicode.IsSpace)
		p.require(p.rest != before)
	case "YYYY", "RRRR":
		if crowded {
			p.year = p.digits(4, 4)
		} else {
			p.year = p.digits(1, 5)
		}
	case "YYY", "YY", "Y":
		span := []int64{1, 10, 100, 1000}[t.width()]
		p.year += number(t.width(), 0, span-1) - p.year%span
	case "RR":
		earliest := (p.year+50)/100*100 - 50
		p.year = earliest + Mod(number(2, 0, 99)-earliest, 100)
	case "Y,YYY":
		p.year = p.digits(1, 2) * 1000
		p.expect(",")
		p.year += p.digits(3, 3)
	case "MM":
		p.month = number(2, 1, 12)
	case "MON", "MONTH":
		p.month = p.name(12, monthName, t.name == "MONTH", t.name == "MON") + 1
	case "DD":
		p.day = number(2, 1, 31)
	case "HH", "HH12":
		p.clock += number(2, 1, 12) % 12 * Hour
	case "HH24":
		p.clock += number(2, 0, 23) * Hour
	case "MI":
		p.clock += number(2, 0, 59) * Minute
	case "SS":
		p.clock += number(2, 0, 59) * Second
	case "SSSSS":
		p.clock += number(5, 0, Day/Second-1) * Second
	case "A.M.", "P.M.":
		if p.acceptWord("P.M.") {
			p.clock += 12 * Hour
		} else {
			p.require(p.acceptWord("A.M."))
		}
	case "TZH":
		p.expect("+- ")
		if strings.HasPrefix(before, "-") {
			p.offsetSign = -1
		}
		p.zoned, p.offset = true, p.offset+number(2, 0, 14)*Hour
	case "TZM":
		p.zoned, p.offset = true, p.offset+number(2, 0, 59)*Minute
	default:
		p.clock += p.fraction(t.width())
		p.require(!crowded || len(before)-len(p.rest) == t.width())
	}
}
