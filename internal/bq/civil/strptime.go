package civil

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"tidemark/internal/bq/schema"
)

// field is a number that the text gave, and when: of two that overlap, the later one counts.
type field struct {
	n     int64
	order int // 0 if it was not given
}

type formatParser struct {
	scanner
	kind  schema.Kind
	zone  *time.Location
	order int

	year, century, shortYear, month, day  field
	yearDay, week, weekday                field
	isoYear, isoWeek, isoDay, unixSeconds field
	weekKind                              Part
	hour, minute, second, micros          int64
	twelveHour, afternoon                 bool
}

// ParseFormat is PARSE_DATE and its kin. It returns an instant, which in UTC is also the reading.
func ParseFormat(format, text string, kind schema.Kind, zone *time.Location) (int64, error) {
	p := formatParser{
		scanner: scanner{rest: text}, kind: kind, zone: zone, year: field{n: 1970}, month: field{n: 1},
		day: field{n: 1},
	}
	p.skipSpaces()
	if err := p.read(format); err != nil {
		return 0, err
	}
	p.skipSpaces()
	if !p.done() {
		return 0, fmt.Errorf("Failed to parse input string %q", text)
	}
	instant := p.unixSeconds.n * Second
	if p.unixSeconds.order == 0 {
		date, ok := p.date()
		if !ok {
			return 0, errors.New("Out-of-range datetime field in parsing function")
		}
		if p.twelveHour && p.afternoon {
			p.hour += 12
		}
		if p.second == 60 {
			p.micros = 0
		}
		instant = Instant(date+p.hour*Hour+p.minute*Minute+p.second*Second+p.micros, p.zone)
	}
	if !Valid(instant) {
		return 0, errors.New("Invalid result from parsing function")
	}
	return instant, nil
}

func (p *formatParser) read(format string) (err error) {
	for e := range elements(format) {
		format = format[len(e.text):]
		p.order++
		switch {
		case e.foreignTo(p.kind):
			err = fmt.Errorf("Invalid format: %s is not allowed for the %s type.", e.text, p.kind)
		case e.text == "%":
			err = errors.New("Format string cannot end with a single '%'")
		case p.failed:
		case e.verb == 0:
			err = p.literal(e.text)
		case e.expansion() != "":
			p.skipSpaces()
			err = p.read(e.expansion())
		case e.verb == 'Z':
			name := p.rest[:strings.IndexAny(p.rest+" ", spaces)]
			p.rest = p.rest[len(name):]
			p.zone, err = ParseZone(name)
		default:
			if e.flags != "" {
				p.skipSpaces()
			}
			p.require(p.readYear(e, strings.HasPrefix(format, "%")) || p.readDay(e) || p.readTime(e))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *formatParser) literal(text string) error {
	for i := range len(text) {
		switch c := text[i : i+1]; {
		case strings.Contains(spaces, c):
			p.skipSpaces()
		case p.rest == "":
			p.failed = true
		case !p.accept(c):
			return fmt.Errorf("Mismatch between format character %+q and string character %+q", text[i], p.rest[0])
		}
	}
	return nil
}

func (p *formatParser) set(f *field, n int64) { *f = field{n, p.order} }

// readYear allows the year 10000 unless the next element follows at once.
func (p *formatParser) readYear(e element, crowded bool) bool {
	extra := 1
	if crowded {
		extra = 0
	}
	switch e.verb {
	case 'Y':
		p.century, p.shortYear = field{}, field{}
		if e.precision == "4" {
			p.set(&p.year, p.digits(4, 4))
		} else {
			p.set(&p.year, p.number(4+extra, 0, 10000))
		}
	case 'C':
		p.set(&p.century, p.number(2+extra, 0, 100))
		p.set(&p.year, p.century.n*100+p.shortYear.n)
	case 'y':
		p.set(&p.shortYear, p.digits(1, 2))
		p.set(&p.year, nearYear(p.shortYear.n))
		if p.century.order > 0 {
			p.year.n = p.century.n*100 + p.shortYear.n
		}
	case 'G':
		p.set(&p.isoYear, p.number(4+extra, 0, 10000))
	case 'g':
		p.set(&p.isoYear, nearYear(p.digits(1, 2)))
	default:
		return false
	}
	return true
}

// nearYear places a year of two digits from 1969 to 2068.
func nearYear(short int64) int64 { return 1969 + Mod(short-69, 100) }

func (p *formatParser) readDay(e element) bool {
	switch e.verb {
	case 'Q':
		p.set(&p.month, p.number(1, 1, 4)*3-2)
		p.set(&p.day, 1)
	case 'm':
		p.set(&p.month, p.number(2, 1, 12))
	case 'B', 'b', 'h':
		p.set(&p.month, p.name(12, monthName, true, true)+1)
	case 'e':
		p.skipSpaces()
		fallthrough
	case 'd':
		p.set(&p.day, p.number(2, 1, 31))
	case 'j':
		p.set(&p.yearDay, p.number(3, 1, 366))
	case 'J':
		p.set(&p.isoDay, p.number(3, 1, 371))
	case 'U':
		p.set(&p.week, p.number(2, 0, 53))
		p.weekKind = "WEEK"
	case 'W':
		p.set(&p.week, p.number(2, 0, 53))
		p.weekKind = "WEEK_MONDAY"
	case 'V':
		p.set(&p.isoWeek, p.number(2, 1, 53))
	case 'A', 'a':
		p.set(&p.weekday, p.name(7, weekdayName, true, true))
	case 'u':
		p.set(&p.weekday, p.number(1, 1, 7))
	case 'w':
		p.set(&p.weekday, p.number(1, 0, 6))
	default:
		return false
	}
	return true
}

func (p *formatParser) readTime(e element) bool {
	switch e.verb {
	case 'k':
		p.skipSpaces()
		fallthrough
	case 'H':
		p.hour, p.twelveHour = p.number(2, 0, 23), false
	case 'I', 'l':
		p.skipSpaces()
		p.hour, p.twelveHour = p.number(2, 1, 12)%12, true
	case 'p', 'P':
		p.afternoon = p.acceptWord("PM")
		p.require(p.afternoon || p.acceptWord("AM"))
	case 'M':
		p.minute = p.number(2, 0, 59)
	case 'S':
		p.second = p.number(2, 0, 60)
		digits, _ := strconv.Atoi(e.precision)
		p.require(digits <= 6)
		if e.precision == "*" {
			digits = math.MaxInt
		}
		if digits > 0 && p.accept(".") {
			p.micros = p.fraction(digits)
		}
	case 's':
		p.set(&p.unixSeconds, p.sign()*p.digits(1, 12))
	case 'z':
		p.zone = time.FixedZone("", int(p.offset(e.extended)/Second))
	case 'n', 't':
		p.skipSpaces()
	case '%':
		p.expect("%")
	default:
		return false
	}
	return true
}

func (p *formatParser) offset(extended bool) int64 {
	if extended && p.accept("Z") {
		return 0
	}
	p.require(strings.IndexAny(p.rest, "+-") == 0)
	sign, offset := p.sign(), p.digits(2, 2)*Hour
	ahead := p.scanner
	if extended {
		ahead.accept(":")
	}
	if minutes := ahead.digits(2, 2); !ahead.failed && minutes < 60 {
		p.scanner, offset = ahead, offset+minutes*Minute
	}
	p.require(offset <= maxOffset)
	return sign * offset
}

// date settles what the fields say together. ISO fields count only in the absence of others.
func (p *formatParser) date() (int64, bool) {
	if p.isoYear.order > 0 && max(p.year.order, p.month.order, p.day.order, p.yearDay.order, p.week.order) == 0 {
		date, _ := p.dayOfYear(isoYearStart(p.isoYear.n), p.isoDay, p.isoWeek, "ISOWEEK")
		return date, Extract(date, "ISOYEAR") == p.isoYear.n
	}
	if max(p.yearDay.order, p.week.order) > 0 {
		start := midnight(p.year.n, 1, 1)
		date, order := p.dayOfYear(start, p.yearDay, p.week, p.weekKind)
		inYear := Extract(date, "YEAR") == p.year.n
		if order == p.week.order { // week 0 starts in the year before
			inYear = inYear || Trunc(date, p.weekKind) == Trunc(start, p.weekKind)
		}
		if !inYear {
			return 0, false
		}
		for part, f := range map[Part]*field{"YEAR": &p.year, "MONTH": &p.month, "DAY": &p.day} {
			if f.order < order {
				f.n = Extract(date, part)
			}
		}
	}
	return MakeDate(p.year.n, p.month.n, p.day.n)
}

// dayOfYear finds a day of the year that begins at start, by its number or by its week.
func (p *formatParser) dayOfYear(start int64, day, week field, weekKind Part) (date int64, order int) {
	if week.order == 0 || day.order > week.order || day.order > 0 && p.weekday.order == 0 {
		return start + max(day.n-1, 0)*Day, day.order
	}
	date = Trunc(start+6*Day, weekKind) + (week.n-1)*Week
	if first, _ := weekKind.FirstWeekday(); p.weekday.order > 0 {
		date += Mod(p.weekday.n-int64(first), 7) * Day
	}
	return date, week.order
}
