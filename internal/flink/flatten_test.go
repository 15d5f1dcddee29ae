package flink_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-operator/sluice/internal/flink"
)

func writtenKeys(settings []flink.Setting) (keys []string) {
	for _, setting := range settings {
		keys = append(keys, setting.Written)
	}
	return keys
}

// The values are those that job IDs were made from, so they must not change.
func TestNullsAndBooleansAreNotedAndKeepTheirText(t *testing.T) {
	layer := flatten(`{"a": {"b": null}, "c": ["x", null], "d": "null", "e": false, "f": "false", "g": ""}`)
	assert.Equal(t, []string{"a.b", "c"}, writtenKeys(layer.Nulls))
	assert.Equal(t, []string{"e"}, writtenKeys(layer.Booleans))
	assert.Equal(t, map[string]string{"a.b": "null", "c": "x;null", "d": "null", "e": "false", "f": "false", "g": ""},
		valuesOf(layer.Config))
}

func TestADefaultWithoutAValueSetsNothing(t *testing.T) {
	config, err := defaultsOf(flink.ConfigFile, "s3.endpoint:\nstate:\n  backend:\nkept: 'null'\n")
	require.NoError(t, err)
	assert.NotContains(t, config, "s3.endpoint")
	assert.NotContains(t, config, "state.backend.type")
	assert.NotContains(t, config, "state.backend")
	assert.Equal(t, "null", config.Text("kept"))
}

func TestConfigurationLimits(t *testing.T) {
	keys := func(count int) string {
		pairs := make([]string, count)
		for i := range pairs {
			pairs[i] = fmt.Sprintf(`"k%d":1`, i)
		}
		return `{"a":{` + strings.Join(pairs, ",") + "}}"
	}
	require.NoError(t, flatten(keys(50000)).Err)
	require.ErrorContains(t, flatten(keys(50001)).Err, "limit of 50000 keys")
	require.ErrorContains(t, flatten(`{"a": "`+strings.Repeat("x", 1<<20)+`"}`).Err, "limit of 1 MiB")

	long := listOf("{}", 200000)
	_, listErr := flink.ParseList(long)
	_, mapErr := flink.ParseMap(long)
	_, mapsErr := flink.ParseMaps(long)
	for _, err := range []error{listErr, mapErr, mapsErr} {
		require.ErrorContains(t, err, "limit of 512 KiB")
	}
}
