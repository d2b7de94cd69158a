package check

import (
	"slices"
	"strings"

	"tidemark/internal/bq/sqltext"
	"tidemark/internal/diag"
)

var misreadComment = Rule{
	Name:     "misread-comment",
	Severity: diag.Warning,
	Summary:  "Two dashes in a string that Dataform takes for a comment",
	Explain: `To join pre-operations, the query and post-operations, Google's Dataform looks for -- on the last line of
each, even inside a string, and puts a space or a semicolon before it. So 'a--b' is stored as 'a --b'
or 'a; --b'. Tidemark keeps the string as it is, so the two would build different tables.

Move the string off the last line, or write it as CONCAT('a-', '-b').`,
	run: findMisreadComments,
}

func findMisreadComments(p *pass) {
	if p.action == nil || p.action.Table == nil {
		return
	}
	user := p.action.Table.Full
	pieces := slices.Concat(user.Pre, []diag.Text{user.Query}, user.Post)
	if config := p.config(); config != nil { // the query's last line is not the statement's
		pieces = slices.Concat(config.Pre, config.Post)
	}
	for _, piece := range pieces {
		piece = piece.TrimSpace()
		lastLine := strings.LastIndexByte(piece.String(), '\n') + 1
		dashes := strings.Index(piece.String()[lastLine:], "--")
		if dashes < 0 {
			continue
		}
		for t := range sqltext.Tokens(piece.String()) {
			if at := lastLine + dashes; t.Kind == sqltext.String && t.Offset < at && at < t.End() {
				p.reportAt(piece.Locate(at, at+2),
					"Google's Dataform takes these dashes for a comment, and changes the string").
					Note("fix", "move the string off the statement's last line.")
			}
		}
	}
}
