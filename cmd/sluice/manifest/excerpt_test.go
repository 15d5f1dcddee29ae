package manifest

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestExcerpt(t *testing.T) {
	documents, err := Read([]string{"-"}, strings.NewReader(`apiVersion: v1
kind: K
spec: # hunter2
  image: "flink:2.1" # hunter2
  pasword: hunter2
  flinkConfiguration:
    name: hunter2
  job:
    jarURI: https://me:hunter2@host/a.jar
    args:
    - hunter2
  a: {jarURI: x, b: hunter2}
  containers:
  - name: main
---
{"apiVersion": "v1", "kind": "K", "spec": {"a": "hunter2",
  "replicas": 0,
  "b": 1}}
`))
	require.NoError(t, err)
	for field, want := range map[string]string{
		"spec.absent": "spec:", "spec.image": `  image: "flink:2.1"`, "spec.pasword": "  pasword: ***",
		"spec.flinkConfiguration[name]": "    name: ***", "spec.job.jarURI": "    jarURI: ***", "spec.job.args[0]": "",
		"spec.a.jarURI": "  a: ***", "spec.containers[0]": "  - name: main",
	} {
		assert.Equal(t, want, documents[0].Excerpt(field), field)
	}
	assert.Empty(t, documents[1].Excerpt("spec.a"))
	assert.Equal(t, `  "replicas": 0,`, documents[1].Excerpt("spec.replicas"))
}
