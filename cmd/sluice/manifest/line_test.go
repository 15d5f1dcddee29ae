package manifest

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

const nested = `# line 1
---
apiVersion: v1
kind: Sample
metadata:
  annotations:
    sluice.dev/owner: me
base: &base
  image: flink
  name: base
spec:
  config:
    flat.key.name: 1
    a:
      x: 1
      b:
        c: 2
    a.b:
      d: 3
    twice: 1
    twice: 2
  containers:
    - <<: *base
      name: main
      mounts:
        - name: first
        - path: /data
          name: second
    - *base
    - <<: [{image: other}, *base]
`

func TestLine(t *testing.T) {
	for _, text := range []string{nested, strings.ReplaceAll(nested, "\n", "\r\n")} {
		doc := readOne(t, text)
		for field, want := range map[string]int{
			"":                                       3,
			"status.absent":                          3,
			"kind.absent":                            4,
			"metadata.annotations[sluice.dev/owner]": 7,
			"spec.absent.deeper":                     11,
			"spec.config[absent.key]":                12,
			"spec.config[flat.key.name]":             13,
			"spec.config[a.absent]":                  14,
			"spec.config[a.b.c]":                     17,
			"spec.config[a.b.d]":                     19,
			"spec.config[twice]":                     21,
			"spec.containers[9].name":                22,
			"spec.containers[0].image":               9,
			"spec.containers[0].name":                24,
			"spec.containers[0].mounts[1]":           27,
			"spec.containers[0].mounts[1].name":      28,
			"spec.containers[1].name":                10,
			"spec.containers[1].absent":              29,
			"spec.containers[2].image":               30,
			"spec.containers[2].name":                10,
		} {
			assert.Equal(t, want, doc.Line(field), field)
		}
	}
}

func TestLineInJSONList(t *testing.T) {
	doc := readOne(t, `{
}
{"apiVersion": "v1", "kind": "List", "items": [
	{},
	{
		"apiVersion": "v1", "kind": "Sample", "note": "\ud83d\ude00 \/",
		"spec": {"a": {
			"b.c": [1,
				2]}}
	}
]}`)
	for field, want := range map[string]int{
		"absent": 5, "kind": 6, "spec.absent": 7, "spec[a.b.c]": 8, "spec[a.b.c][1]": 9,
	} {
		assert.Equal(t, want, doc.Line(field), field)
	}
}
