package options

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sluice-operator/sluice/internal/flink"
)

var (
	v2_1    = flink.Version{Major: 2, Minor: 1}
	future  = flink.Version{Major: 2, Minor: 9}
	unknown = flink.Version{}
)

func TestNearest(t *testing.T) {
	for written, meant := range map[string]string{
		"taskmanager.numberOfTaskSlot":     "taskmanager.numberOfTaskSlots",
		"taskmanager.number-of-task-slots": "taskmanager.numberOfTaskSlots",
		"high-availability.storagedir":     "high-availability.storageDir",
		"execution.checkpointing.intreval": "execution.checkpointing.interval",
		"paralelism.default":               "parallelism.default",
		"xecution.checkpointing.mode":      "execution.checkpointing.mode",

		"": "", ".": "", "timeout": "", "rest.host": "", "s3.endpoint": "", "kafka.bootstrap.servers": "", "client.id": "",
		"metrics.reporter.a": "", "metrics.reporter.prom.port": "", "containerized.master.env.A": "",
		"app.parallelism.default": "",
	} {
		for _, version := range []flink.Version{flink.V1_15, v2_1, unknown} {
			assert.Equal(t, meant, ForVersion(version).Nearest(written), "%s in %s", written, version)
		}
	}
}

func TestHas(t *testing.T) {
	for _, key := range []string{
		"state.backend", "scheduler-mode", "kubernetes.jobmanager.labels.app.kubernetes.io/part-of", "table.exec.state.ttl",
	} {
		assert.True(t, ForVersion(v2_1).Has(key), key)
	}
	for _, key := range []string{"timeout", "interval", "factory.class", "rest.port.x"} {
		assert.False(t, ForVersion(unknown).Has(key), key)
	}
	assert.True(t, ForVersion(flink.V2_0).Has("jobmanager.heap.size"), "a neighbour has it")
	assert.False(t, ForVersion(future).Has("jobmanager.heap.size"))
}

func TestFindInOtherRelease(t *testing.T) {
	place, _ := ForVersion(v2_1).FindInOtherRelease("jobmanager.heap.size")
	assert.Equal(t, OtherRelease{Version: flink.V1_20, Removed: true}, place)
	place, _ = ForVersion(flink.V1_18).FindInOtherRelease("execution.checkpointing.dir")
	assert.Equal(t, OtherRelease{Version: flink.V1_20, Instead: "state.checkpoints.dir"}, place)
	_, found := ForVersion(v2_1).FindInOtherRelease("mine")
	assert.False(t, found)
}

func TestCheckType(t *testing.T) {
	for key, c := range map[string]struct{ good, bad, want string }{
		"execution.checkpointing.mode":           {"at_least_once", "exactly-once", "EXACTLY_ONCE"},
		"heartbeat.timeout":                      {"50 s", "1.5 min", "duration"},
		"pipeline.object-reuse":                  {"TRUE", "yes", "true or false"},
		"pipeline.max-parallelism":               {"720", "720.0", "whole number"},
		"state.backend.rocksdb.writebuffer.size": {"64 mb", "64Mi", "size"},
		"taskmanager.memory.managed.fraction":    {"0.4f", "40%", "a number"},
	} {
		_, found := ForVersion(v2_1).CheckType(key, c.good)
		assert.False(t, found, key)
		misfit, _ := ForVersion(v2_1).CheckType(key, c.bad)
		assert.Contains(t, misfit.Want, c.want, key)
	}
	for version, fatal := range map[flink.Version]bool{v2_1: true, flink.V2_0: false, future: false, unknown: false} {
		misfit, found := ForVersion(version).CheckType("pipeline.object-reuse", "yes")
		assert.True(t, found, version)
		assert.Equal(t, fatal, misfit.Fatal, version)
	}
	_, found := ForVersion(unknown).CheckType("heartbeat.timeout", "50 s")
	assert.False(t, found, "only some releases refuse a unit")
	misfit, _ := ForVersion(flink.V1_18).CheckType("heartbeat.timeout", "50 s")
	assert.Equal(t, "a whole number", misfit.Want)
}
