package format

import (
	"slices"
	"strings"

	"tidemark/internal/diag"
	"tidemark/internal/project/sqlx"
)

const jsSymbols = "(){}[],;:.?=<>+-*/&|!%"

// javaScript returns the code laid out, margin levels in.
func (f *formatter) javaScript(code diag.Range, margin int) string {
	opaque, problems := sqlx.Opaque(code)
	f.problems = append(f.problems, problems...)

	var l lines
	afterColon := false
	for text, i := code.File.Text, code.Start; i < code.End; {
		end := code.End
		if len(opaque) > 0 {
			end = opaque[0].Start
		}
		t := token{text: text[i : i+1], code: text[i : i+1]}
		switch n := strings.IndexAny(text[i:end], jsSymbols+" \t\r\n"); {
		case i == end:
			t = token{text: opaque[0].Text()}
			t.comment, opaque = strings.HasPrefix(t.text, "//") || strings.HasPrefix(t.text, "/*"), opaque[1:]
		case n < 0:
			t.text, t.code = text[i:end], text[i:end]
		case n > 0:
			t.text, t.code = text[i:i+n], text[i:i+n]
		}
		i += len(t.text)
		if strings.Trim(t.text, " \t\r\n") != "" {
			l.spaced = l.spaced || afterColon
			l.add(t)
			afterColon = t.code == ":"
		} else if t.text != "\r" || !strings.HasPrefix(text[i:], "\n") {
			l.space(t.text)
		}
	}
	j := jsIndenter{frames: newFrames()}
	return f.layout(l.all, margin, j.line)
}

type jsIndenter struct {
	frames
	continues bool // whether the last line left its statement unfinished
}

func (j *jsIndenter) line(code []token) (level, above int) {
	first, last := code[0].code, code[len(code)-1].code
	isLabel := first == "case" || first == "default" && j.top().hanging
	if isLabel {
		j.top().hanging = false
	}
	level, above = j.inside(), j.inside()
	switch {
	case isAny(first, ")", "]", "}"):
		level = max(j.top().level, 0)
	case j.continues && first != "{", isAny(first, "?", ":", "&", "|", "+"), first == "." &&
		(len(code) < 2 || code[1].code != "."):
		level, above = level+1, above+1
	}
	j.top().hanging = j.top().hanging || isLabel

	current, depth := level, len(j.frames)
	for _, t := range code {
		if isAny(t.code, "(", "[", "{") {
			j.frames = append(j.frames, frame{level: current})
		} else if isAny(t.code, ")", "]", "}") {
			current = j.pop(current)
		}
	}
	bodyFollows := last == "else" || last == ")" && isAny(first, "if", "else", "for", "while")
	isIncrement := len(code) > 1 && last == "+" && code[len(code)-2].code == "+"
	j.continues = len(j.frames) <= depth && !isLabel && !isIncrement &&
		(bodyFollows || isAny(last, "=", ">", "+", "&", "|", "?", ":"))
	return level, above
}

func isAny(code string, choices ...string) bool { return slices.Contains(choices, code) }
