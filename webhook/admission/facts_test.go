package admission

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sluice-operator/sluice/webhook/rules"
)

func TestALookupThatPanicsLeavesItsFactUnknown(t *testing.T) {
	var group sync.WaitGroup
	found := lookUpEach(&group, []string{"good", "bad"}, func(name string) rules.Tristate {
		if name == "bad" {
			panic("bug")
		}
		return rules.Yes
	})
	group.Wait()
	assert.Equal(t, map[string]rules.Tristate{"good": rules.Yes, "bad": rules.Unknown}, found)
}
