package flink_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/sluice-operator/sluice/internal/flink"
)

func flatten(json string) flink.Layer {
	return flink.Flatten(&runtime.RawExtension{Raw: []byte(json)}, flink.FromCluster)
}

func valuesOf(config flink.Config) map[string]string {
	values := map[string]string{}
	for key, setting := range config {
		values[key] = setting.Value
	}
	return values
}

func TestFlatten(t *testing.T) {
	layer := flatten(
		`{"a": {"b.c": 1.10, "d": [1, "x"]}, "big": 12345678901234567890, "on": true, "nil": null, "none": [], "void": {}}`)
	assert.Equal(t, map[string]string{
		"a.b.c": "1.10", "a.d": "1;x", "big": "12345678901234567890", "on": "true", "nil": "null",
	},
		valuesOf(layer.Config))

	nested := func(levels int) string { return strings.Repeat(`{"a":`, levels) + "1" + strings.Repeat("}", levels) }
	require.NoError(t, flatten(nested(flink.MaxDepth)).Err)
	require.ErrorIs(t, flatten(nested(flink.MaxDepth+1)).Err, flink.ErrTooDeep)
	require.ErrorIs(t, flatten(`["a"]`).Err, flink.ErrNotMapping)
}

func TestTheNewestSpellingWins(t *testing.T) {
	layer := flatten(`{"state.checkpoints.dir": "old", "execution.checkpointing.dir": "new",
		"state.backend.fs.checkpointdir": "new",
		"high-availability": "kubernetes", "kubernetes.operator.job.autoscaler.enabled": true}`)
	assert.Equal(t, map[string]string{
		flink.KeyCheckpointDir: "new", flink.KeyHAType: "kubernetes", flink.KeyAutoscaler: "true",
	},
		valuesOf(layer.Config))
	require.Len(t, layer.Shadowed, 1, "one with the same value loses nothing")
	assert.Equal(t, "state.checkpoints.dir", layer.Shadowed[0].Written)
	assert.Equal(t, "new", layer.Winner(layer.Shadowed[0]).Value)
	assert.Equal(t, "spec.flinkConfiguration[high-availability]", layer.Config.Field(flink.KeyHAType))
}

func TestKeyForVersion(t *testing.T) {
	assert.Equal(t, "state.checkpoints.dir", flink.KeyForVersion(flink.V1_19, flink.KeyCheckpointDir))
	assert.Equal(t, flink.KeyCheckpointDir, flink.KeyForVersion(flink.V1_20, flink.KeyCheckpointDir))
	assert.Equal(t, "high-availability", flink.KeyForVersion(flink.V1_15, flink.KeyHAType))
	assert.Equal(t, flink.KeyHAType, flink.KeyForVersion(flink.V1_17, flink.KeyHAType))
	assert.Equal(t, flink.KeyHAStorageDir, flink.KeyForVersion(flink.V1_15, flink.KeyHAStorageDir))
	assert.Equal(t, "mine", flink.KeyForVersion(flink.V1_15, "mine"))
}

func TestMapsMayBeNested(t *testing.T) {
	config := flatten(`{"m": {"a": "x:y", "b.c": 1}, "mm.d": 2, "both": "a:1", "both.b": 2, "bad": "a"}`).Config
	assert.Equal(t, map[string]string{"a": "x:y", "b.c": "1"}, config.Map("m"))
	assert.Equal(t, map[string]string{"a": "1"}, config.Map("both"))
	assert.Nil(t, config.Map("absent"))
	assert.Nil(t, config.Map("bad"))
}

func TestHighAvailability(t *testing.T) {
	for kind, want := range map[string][2]bool{
		"": {}, "NONE": {}, "zookeeper": {true, false}, " Kubernetes ": {true, true},
		"org.apache.flink.kubernetes.highavailability.KubernetesHaServicesFactory": {true, true},
	} {
		config := flink.Config{flink.KeyHAType: {Value: kind}}
		assert.Equal(t, want, [2]bool{config.HighAvailability(), config.KubernetesHA()}, kind)
	}
}

func TestDefaultsAreLayered(t *testing.T) {
	const scoped = "kubernetes.operator.default-configuration."
	defaults, err := flink.ParseDefaults(map[string]string{
		flink.Log4jFile: "administrator's", flink.ConfigFile: "hidden: true",
		flink.LegacyConfigFile: strings.Join([]string{
			"a: common # a comment", "b: common", "",
			scoped + "namespace.etl.b: namespace", scoped + "namespace.etl.c: namespace", scoped + "namespace.other.a: other",
			scoped + "flink-version.v1_17+.c: 17+", scoped + "flink-version.v1_17+.d: 17+",
			scoped + "flink-version.v1_19+.d: 19+", scoped + "flink-version.v1_19+.e: 19+",
			scoped + "flink-version.v1_20.e: 20", scoped + "flink-version.v1_20.f: 20", scoped + "flink-version.v2_0+.a: 2+",
		}, "\n"),
	})
	require.NoError(t, err)
	// The version comes from the image, and still picks its defaults.
	cluster := flink.NewCluster("etl", "orders", specOf(t, "image: flink:1.20", "flinkConfiguration: {f: own}"), defaults)
	assert.Subset(t, valuesOf(cluster.Config), map[string]string{
		"a": "common", "b": "namespace", "c": "17+", "d": "19+", "e": "20", "f": "own",
	})
	assert.NotContains(t, cluster.Config, "hidden")
	assert.Equal(t, "administrator's", cluster.LogConfig[flink.Log4jFile])
}

func TestDefaultsThatCannotBeRead(t *testing.T) {
	_, err := flink.ParseDefaults(map[string]string{flink.LegacyConfigFile: "a: 1\nstate:\n  backend: rocksdb"})
	require.ErrorContains(t, err, "line 2")
	_, err = flink.ParseDefaults(map[string]string{flink.ConfigFile: "- a"})
	require.ErrorIs(t, err, flink.ErrNotMapping)
	for _, empty := range []string{"", "# nothing", "---\n", "null"} {
		_, err = flink.ParseDefaults(map[string]string{flink.ConfigFile: empty})
		require.NoError(t, err, empty)
	}
	_, err = flink.ParseDefaults(nil)
	require.NoError(t, err)
}

func TestDefaultsKeepTheirSpelling(t *testing.T) {
	config, err := defaultsOf(flink.ConfigFile,
		"a: &a {on: off, 1: 1.10}\nb: {<<: *a, c: 010}\nd: 1\nd: [2, no]\ne: 2026-01-01")
	require.NoError(t, err)
	assert.Subset(t, valuesOf(config), map[string]string{
		"a.on": "off", "b.1": "1.10", "b.c": "010", "d": "2;no", "e": "2026-01-01",
	})
}
