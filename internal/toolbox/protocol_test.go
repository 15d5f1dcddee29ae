package toolbox

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyAWholeAnswerCounts(t *testing.T) {
	for text, want := range map[string]bool{
		`{"done":true}`:                     true,
		`{"failure":"refused"}`:             true,
		``:                                  false,
		`{}`:                                false,
		`null`:                              false,
		`{"done":true,"found":{"pa`:         false,
		`{"done":true,"failure":"refused"}`: false,
		`Plugin s3 does not exist.`:         false,
	} {
		_, whole := ParseAnswer(text)
		assert.Equal(t, want, whole, text)
	}
}
