package task

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestPermitsAreLimitedAndGoToHighPriorityFirst(t *testing.T) {
	limiter := NewLimiter(2)
	var order strings.Builder
	var held []Permit
	for _, letter := range "nnnnHHHHHHHH" {
		limiter.acquire(map[rune]Priority{'n': Normal, 'H': High}[letter], func(permit Permit) {
			order.WriteRune(letter)
			held = append(held, permit)
		})
	}
	assert.Equal(t, "nn", order.String())

	held[0].Release()
	held[0].Release()
	assert.Equal(t, "nnH", order.String(), "a permit is released once")

	for i := 1; i < len(held); i++ {
		held[i].Release()
	}
	assert.Equal(t, "nnHHHHHHnHHn", order.String(), "every eighth permit goes to normal priority")
	assert.Equal(t, 2, limiter.free)
}
