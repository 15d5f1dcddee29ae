package rules

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sluice-operator/sluice/internal/flink"
)

func operatorKeys(support flink.Support) (keys []string) {
	for _, key := range flink.OperatorKeys {
		if key.Support == support {
			keys = append(keys, key.Key)
		}
	}
	return keys
}

func TestEverySupportedSettingHasAValueCheck(t *testing.T) {
	for _, key := range operatorKeys(flink.Supported) {
		assert.NotNil(t, valueChecks[key], "a malformed %s would silently count as the default", key)
	}
}
