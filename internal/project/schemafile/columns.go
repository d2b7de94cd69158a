package schemafile

import (
	"errors"
	"fmt"
	"os"
	"strings"

	json "github.com/go-json-experiment/json/v1"

	"tidemark/internal/bq/schema"
	"tidemark/internal/diag"
	"tidemark/internal/project/source"
)

// ReadColumns reads a list of fields, as `bq show --schema` prints it, or an object that has one under "fields".
func ReadColumns(path string) (schema.Schema, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", path, errors.Unwrap(err))
	}
	defer func() { _ = file.Close() }()
	text, err := source.ReadAll(file)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", path, err)
	}

	var table struct{ Fields schema.Schema }
	if strings.HasPrefix(strings.TrimSpace(text), "{") {
		err = json.Unmarshal([]byte(text), &table)
	} else {
		err = json.Unmarshal([]byte(text), &table.Fields)
	}
	const form = `a schema file is a JSON list such as [{"name": "id", "type": "INT64"}].`
	if e, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, diag.New(diag.NewFile(path, text).Range(int(e.Offset)-1, int(e.Offset)),
			"the schema is not valid JSON: %v", e).Note("fix", form)
	}
	if _, misshapen := errors.AsType[*json.UnmarshalTypeError](err); misshapen || err == nil && len(table.Fields) == 0 {
		return nil, diag.New(diag.Range{}, "%s is not a list of columns", path).Note("fix", form)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return table.Fields, nil
}
