package function

import (
	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
	"tidemark/internal/warehouse/local/function/javascript"
)

// JavaScript writes a call of a user's JavaScript function, as Lower does for a built-in one.
func JavaScript(c Call, params []string, body string) (string, error) {
	inputs := make(schema.Schema, len(params))
	for i, name := range params {
		inputs[i] = schema.Field{Name: name, Type: c.Args[i].Type}
	}
	f, err := javascript.Compile(inputs, c.Result, body, c.Now)
	if err != nil {
		return "", err
	}
	return c.apply(func(c *Call) (string, error) {
		return c.callGo(func(_ *Call, a args) (value.Value, error) { return f.Call(a) }), nil
	})
}
