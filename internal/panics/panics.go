// Package panics keeps a bug that one resource or one server brings out from ending the process, which also serves
// everyone else's admission requests. Whatever Sluice runs on a goroutine of its own runs through this package.
package panics

import (
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"runtime/debug"
)

// ErrRecovered is the result of work that panicked.
var ErrRecovered = errors.New("an internal error occurred, which Sluice's log describes")

// Catch returns the error of the work. If the work panics, it logs the stack and returns ErrRecovered.
func Catch(work func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			slog.Error("Recovered from a panic", "panic", describe(value), "stack", string(debug.Stack()))
			err = ErrRecovered
		}
	}()
	return work()
}

// Contain is Catch for work that has no error to return.
func Contain(work func()) {
	_ = Catch(func() error {
		work()
		return nil
	})
}

// describe quotes only the runtime's own errors. A library may panic with the input that it was given, and that may
// be a secret.
func describe(value any) string {
	if failure, isRuntime := value.(runtime.Error); isRuntime {
		return failure.Error()
	}
	return fmt.Sprintf("a value of type %T", value)
}

// Go runs work on a goroutine of its own, which a panic ends without ending the process.
func Go(work func()) {
	go Contain(work)
}
