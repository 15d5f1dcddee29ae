package policy

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEveryProtectedRuleExists(t *testing.T) {
	for _, name := range protectedRules {
		_, known := builtIn(name)
		assert.True(t, known, name)
	}
}
