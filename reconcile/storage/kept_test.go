package storage_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sluice-operator/sluice/internal/toolbox"
	"github.com/sluice-operator/sluice/reconcile/storage"
)

func TestARemovalKeepsACheckpointUnderEachOfItsAddresses(t *testing.T) {
	for path, kept := range map[string][]string{
		"hdfs:///flink/job/chk-9":             {"hdfs:///flink/job/chk-9"},
		"hdfs://namenode:8020/flink/a/chk-9":  {"hdfs:///flink/a/chk-9"},
		"hdfs:///copies/chk-9":                {"hdfs:///copies/chk-9"},
		"s3://another-bucket/flinkers/chk-9":  nil,
		"hdfs:///flink/savepoint-a1b2c3-0123": nil,
	} {
		task := storage.Task{Request: &toolbox.Request{Command: toolbox.Remove, Name: toolbox.Name{Root: "hdfs:///flink/"}}}
		task.KeepPath(path)
		assert.Equal(t, kept, task.Request.KeepPaths, path)
	}
}
