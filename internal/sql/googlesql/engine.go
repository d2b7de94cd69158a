// Package googlesql turns SQL text into the plain trees of sqltree. It is the only importer of Google's analyzer.
//
// Every call into the analyzer can fail, so inside this package failures travel as panics of type
// *Error. The exported functions recover them.
package googlesql

import (
	"fmt"
	"sync"

	gs "github.com/goccy/go-googlesql"
)

// Error is a fault in SQL, or a part of it that Tidemark cannot represent.
type Error struct {
	Message string
	Offset  int // in the script
	// Unsupported marks SQL that may well be valid in BigQuery.
	Unsupported bool
	// Cause is the catalog's error, if a name could not be looked up.
	Cause error
}

func (e *Error) Error() string { return e.Message }

func (e *Error) Unwrap() error { return e.Cause }

func invalid(offset int, format string, args ...any) *Error {
	return &Error{Message: fmt.Sprintf(format, args...), Offset: offset}
}

func unsupported(offset int, feature string, args ...any) *Error {
	return &Error{Message: fmt.Sprintf(feature, args...), Offset: offset, Unsupported: true}
}

// engineLock makes a whole analysis exclusive. The analyzer has a single stack, and its own lock
// is released while it calls back.
var engineLock sync.Mutex

var startEngine = sync.OnceValue(gs.Init)

// withEngine runs work, which may use the analyzer and panic with an *Error.
func withEngine[T any](work func() T) (result T, err error) {
	if err := startEngine(); err != nil {
		return result, fmt.Errorf("start the SQL analyzer: %w", err)
	}
	engineLock.Lock()
	defer engineLock.Unlock()
	if failure := catch(func() { result = work() }); failure != nil {
		return result, failure
	}
	return result, nil
}

func catch(work func()) (failure *Error) {
	defer func() {
		if r := recover(); r != nil {
			var ours bool
			if failure, ours = r.(*Error); !ours {
				panic(r)
			}
		}
	}()
	work()
	return nil
}

func must[T any](result T, err error) T {
	check(err)
	return result
}

func check(err error) {
	if err != nil {
		panic(unsupported(0, "SQL on which the analyzer fails (%v)", err))
	}
}

func mapped[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

// Warm starts the analyzer, which otherwise starts on first use. It takes some tens of milliseconds.
func Warm() {
	_, _ = withEngine(builtins) // a failure will show again on first use
}
