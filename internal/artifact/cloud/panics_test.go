package cloud

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sluice-operator/sluice/internal/panics"
)

func TestAPanicInAnSDKFailsOnlyItsCall(t *testing.T) {
	_, err := callWithContext(t.Context(), func() (string, error) { panic("bug") })
	assert.ErrorIs(t, err, panics.ErrRecovered)
}
