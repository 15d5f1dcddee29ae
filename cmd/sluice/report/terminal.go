package report

import (
	"fmt"
	"io"
	"os"
	"sync"

	"golang.org/x/term"
)

// IsTerminal reports whether the writer is a terminal that understands escape sequences.
func IsTerminal(w io.Writer) bool {
	file, isFile := w.(*os.File)
	return isFile && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

// progress shows a count of resources on one line of a terminal, and erases it after the last. Any goroutine may call
// the returned function to count one. If w is nil or not a terminal, nothing is shown.
func progress(w io.Writer, total int) (countOne func()) {
	if !IsTerminal(w) {
		return func() {}
	}
	var lock sync.Mutex
	done := 0
	show := func() {
		lock.Lock()
		defer lock.Unlock()
		fmt.Fprint(w, "\r\x1b[K")
		if done < total {
			fmt.Fprintf(w, "Looked at %d of %d resources...", done, total)
		}
		done++
	}
	show()
	return show
}
