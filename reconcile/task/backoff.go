package task

import (
	"math"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// Backoff is a delay that doubles with each failure. The zero value never delays.
type Backoff struct {
	delays wait.Backoff
	until  time.Time
}

// NewBackoff returns a backoff whose delays grow from the first to the longest.
func NewBackoff(first, longest time.Duration) Backoff {
	return Backoff{delays: wait.Backoff{Duration: first, Cap: longest, Factor: 2, Steps: math.MaxInt}}
}

// Fail starts the next delay.
func (b *Backoff) Fail(now time.Time) {
	b.until = now.Add(b.delays.Step())
}

// Remaining returns how much of the present delay is left.
func (b *Backoff) Remaining(now time.Time) time.Duration {
	return max(b.until.Sub(now), 0)
}
