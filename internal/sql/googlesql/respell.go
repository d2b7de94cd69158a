package googlesql

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"tidemark/internal/bq/partition"
	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/sqltext"
	"tidemark/internal/sql/sqltree"
)

// The passes in this file respell what BigQuery accepts and the analyzer does not, or reads differently.

// quoteTableNames quotes the names in FROM that the parser refuses:
// ds.events_* and p.region-us.INFORMATION_SCHEMA.JOBS.
func quoteTableNames(tokens []sqltext.Token) []edit {
	var edits []edit
	for i := 1; i < len(tokens); i++ {
		if !tokens[i-1].Is("FROM") && !tokens[i-1].Is("JOIN") {
			continue
		}
		name, end := "", i
		for ; end < len(tokens) && inTableName(tokens[end]) &&
			(end == i || tokens[end].Offset == tokens[end-1].End()); end++ {
			name += strings.Trim(tokens[end].Text, "`")
		}
		wildcard := end > i && tokens[end-1].Is("*") && strings.Contains(name, ".")
		if wildcard || strings.Contains(name, "region-") && strings.Contains(name, informationSchema) {
			edits = append(edits, edit{tokens[i].Offset, tokens[end-1].End(), "`" + name + "`"})
		}
	}
	return edits
}

func inTableName(t sqltext.Token) bool {
	return t.Kind == sqltext.Word || t.Kind == sqltext.Number || t.Kind == sqltext.Quoted && !t.Unclosed || t.Is(".") ||
		t.Is("-") || t.Is("*")
}

// deferTimestamps turns TIMESTAMP and RANGE<TIMESTAMP> literals into casts. The analyzer would read
// them in UTC; a cast is evaluated in the script's zone.
func deferTimestamps(tokens []sqltext.Token) []edit {
	var edits []edit
	for i, t := range tokens {
		first, typ := i-1, "TIMESTAMP"
		switch {
		case t.Kind != sqltext.String:
			continue
		case i >= 4 && tokens[i-4].Is("RANGE") && tokens[i-2].Is("TIMESTAMP") && tokens[i-1].Is(">"):
			first, typ = i-4, "RANGE<TIMESTAMP>"
		case i < 1 || !tokens[i-1].Is("TIMESTAMP"):
			continue
		}
		edits = append(edits, edit{tokens[first].Offset, t.End(), "CAST(" + t.Text + " AS " + typ + ")"})
	}
	return edits
}

// preferTemporaryFunctions qualifies calls of temporary functions that are named like built-in ones.
// Users define such names, as ZEROIFNULL, because only GoogleSQL has them.
func preferTemporaryFunctions(tokens []sqltext.Token, c Catalog) []edit {
	var edits []edit
	for i, t := range tokens {
		called := t.Kind == sqltext.Word && i+1 < len(tokens) && tokens[i+1].Is("(") && (i == 0 || !tokens[i-1].Is("."))
		if called && c.HasTemporaryFunction(t.Text) && slices.Contains(builtinNames(), strings.ToLower(t.Text)) {
			edits = append(edits, insert(t.Offset, sessionDataset+"."))
		}
	}
	return edits
}

// takeIngestionTime removes the PARTITION BY of a CREATE TABLE that names a pseudocolumn, and returns its meaning.
func takeIngestionTime(tokens []sqltext.Token) (*partition.Spec, []edit) {
	if len(tokens) == 0 || !tokens[0].Is("CREATE") {
		return nil, nil
	}
	start, end, depth := -1, len(tokens), 0
	for i := 1; i < end; i++ {
		switch t := tokens[i]; {
		case t.Is("("):
			depth++
		case t.Is(")"):
			depth--
		case depth == 0 && t.Is("BY") && tokens[i-1].Is("PARTITION"):
			start = i + 1
		case depth == 0 && (t.Is("AS") || start >= 0 && (t.Is("CLUSTER") || t.Is("OPTIONS"))):
			end = i
		}
	}
	if start < 0 {
		return nil, nil
	}
	var text strings.Builder
	for _, t := range tokens[start:end] {
		text.WriteString(strings.ToUpper(t.Text))
	}
	for _, unit := range []partition.Unit{partition.Hour, partition.Day, partition.Month, partition.Year} {
		forms := []string{"TIMESTAMP_TRUNC(_PARTITIONTIME," + string(unit) + ")"}
		if unit == partition.Day {
			forms = append(forms, sqltree.PartitionDate, "DATE(_PARTITIONTIME)")
		}
		if slices.Contains(forms, text.String()) {
			spec := &partition.Spec{Column: partition.IngestionTime, Kind: schema.Timestamp, Unit: unit}
			return spec, []edit{{tokens[start-2].Offset, tokens[end-1].End(), ""}}
		}
	}
	return nil, nil
}

var invalidCast = regexp.MustCompile(`Invalid cast from (?:INT64|ARRAY<INT64>|STRUCT<.*>) to (.+) \[at (\d+):(\d+)\]$`)

// typeNull gives a type to the NULL, [] or tuple that the analyzer has failed to coerce,
// and reports whether there was one.
// Without folding, it takes these for INT64 in the branches of a set operation.
func (s *source) typeNull(complaint error, folded func() sqltree.Node) bool {
	match := invalidCast.FindStringSubmatch(complaint.Error())
	if match == nil {
		return false
	}
	at := s.original(offsetOf(s.edited, must(strconv.Atoi(match[2])), must(strconv.Atoi(match[3])))) - s.Offset
	if strings.Contains(match[1], "...") { // messages cut a STRUCT short
		match[1] = foldedType(folded(), at+s.Offset, match[1])
	}
	tried := slices.ContainsFunc(s.edits, func(e edit) bool { return e.start == at })
	typed := insert(at, match[1]) // as in ARRAY<DATE>[] and STRUCT<DATE, INT64>(NULL, 1)
	switch rest := s.Text[at:]; {
	case tried:
		return false
	case startsWith(rest, "NULL"):
		typed = edit{at, at + len("NULL"), "CAST(NULL AS " + match[1] + ")"}
	case !startsWith(rest, "[") && !startsWith(rest, "("):
		return false
	}
	inlinedAt := s.inlinedAt
	*s = *newSource(s.Fragment, append(s.edits, typed))
	s.inlinedAt = inlinedAt
	return true
}

// foldedType spells out the type that folding gave to the literal at an offset, and that a message abbreviates.
func foldedType(folded sqltree.Node, offset int, short string) string {
	start, _, _ := strings.Cut(short, "...")
	var candidates []string // the literals of a view have no places of their own
	for node := range sqltree.All(folded) {
		if literal, ok := node.(*sqltree.Literal); ok && strings.HasPrefix(literal.Result.String(), start) {
			if literal.At.Start == offset {
				return literal.Result.String()
			}
			candidates = append(candidates, literal.Result.String())
		}
	}
	if len(slices.Compact(candidates)) == 1 {
		return candidates[0]
	}
	panic(unsupported(offset, "an untyped value here; write it as CAST(… AS %s)", short))
}

func startsWith(sql, token string) bool {
	for first := range sqltext.Tokens(sql) {
		return first.Is(token)
	}
	return false
}
