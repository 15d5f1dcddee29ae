package webhook_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

var (
	caseHeader = regexp.MustCompile(`(?m)^# (expect|mentions): (.+)$`)
	remoteHost = regexp.MustCompile(`https?://[^/\s]+`)
)

// TestSharedCases applies manifests that state their verdict in comments. Every web address in them is pointed at
// the jar server, and no bucket is on the allow-list, so nothing that they name is contacted.
func TestSharedCases(t *testing.T) {
	root := os.Getenv("SLUICE_SHARED")
	if root == "" {
		t.Skip("SKIPPED: SLUICE_SHARED does not name a folder with cases/")
	}
	files := must(filepath.Glob(filepath.Join(root, "cases", "*.yaml")))
	require.NotEmpty(t, files)
	w := newWorld(t)
	for _, file := range files {
		w.run(filepath.Base(file), func(w world) {
			text := remoteHost.ReplaceAllString(string(must(os.ReadFile(file))), w.jars.URL)
			result, said := w.createAll(text)
			for _, header := range caseHeader.FindAllStringSubmatch(text, -1) {
				switch {
				case header[1] == "mentions":
					assert.Contains(w, strings.ToLower(said), strings.ToLower(header[2]))
				case filepath.Base(file) == "session-job-target-not-in-input.yaml":
					assert.Equal(w, "refuse", result, "unlike `sluice check`, admission knows that the cluster is absent")
				default:
					assert.Equal(w, header[2], result, said)
				}
			}
		})
	}
}

// createAll creates the claims of a file first, as Helm would.
func (w world) createAll(file string) (result, said string) {
	var objects []*unstructured.Unstructured
	for document := range strings.SplitSeq(file, "\n---\n") {
		if object := must(runtimeObject(toJSON(document))); object.GetKind() == "PersistentVolumeClaim" {
			objects = slices.Insert(objects, 0, object)
		} else {
			objects = append(objects, object)
		}
	}
	result = "accept"
	for _, object := range objects {
		v := w.create(object)
		said += v.text()
		if v.err != nil {
			return "refuse", said
		}
		if len(v.warnings) > 0 {
			result = "warn"
		}
	}
	return result, said
}
