package impact

import (
	"strings"

	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/sqltext"
	"tidemark/internal/sql/build"
)

// Checksum is an expression whose value tells a row with some columns from others. It leaves out the excepted columns.
func Checksum(columns schema.Schema, except []string) string {
	compared := make([]string, len(columns))
	for i, column := range columns {
		compared[i] = sqltext.QuoteIdent(column.Name)
		if build.HasName(except, column.Name) {
			compared[i] = "NULL"
		} else if column.Type.Kind == schema.Float64 { // a sum depends on the order in which it was taken
			compared[i] = "FORMAT('%.8e', " + compared[i] + ")"
		}
	}
	// A NULL array is stored as an empty one.
	return "FARM_FINGERPRINT(REPLACE(TO_JSON_STRING(STRUCT(" + strings.Join(compared, ", ") + ")), ':[]', ':null'))"
}
