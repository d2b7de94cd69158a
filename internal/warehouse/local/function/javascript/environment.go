package javascript

import (
	_ "embed"
	"sync"

	"github.com/dop251/goja"
)

//go:embed environment.js
var environmentSource string

// environment hides the machine's time zone.
var environment = sync.OnceValue(func() *goja.Program {
	return goja.MustCompile("environment", environmentSource, true)
})
