package function

import (
	"context"

	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
	"tidemark/internal/warehouse/local/dialect"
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
		passed, types, complete := c.goArguments()
		runEach := func(ctx context.Context, rows [][]value.Value) ([]value.Value, error) {
			for i, row := range rows {
				rows[i] = complete(row)
			}
			results, err := f.CallEach(ctx, rows)
			if err != nil {
				return nil, c.placed(err)
			}
			return results, nil
		}
		return c.Callbacks.Call(dialect.Callback{Args: types, Result: c.Result, RunEach: runEach}, passed...), nil
	})
}
