package released

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

// stored is a resource as the API server holds it. Tests read it by its JSON names, which no refactoring may change.
type stored struct {
	unstructured.Unstructured
	// cluster is the FlinkDeployment that runs it: itself, or that of a session job.
	cluster *stored
}

// load reads a file of testdata. That of a session job holds its cluster too.
func load(t *testing.T, name string) *stored {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", name+".yaml"))
	require.NoError(t, err)
	var objects []*stored
	for document := range strings.SplitSeq(string(text), "\n---\n") {
		object := &stored{}
		object.cluster = object
		require.NoError(t, yaml.Unmarshal([]byte(document), &object.Unstructured))
		objects = append(objects, object)
	}
	objects[0].cluster = objects[len(objects)-1]
	return objects[0]
}

// names lists the files of testdata that match the pattern.
func names(t *testing.T, pattern string) []string {
	t.Helper()
	files, err := filepath.Glob(filepath.Join("testdata", pattern+".yaml"))
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for i, file := range files {
		files[i] = strings.TrimSuffix(strings.TrimPrefix(file, "testdata/"), ".yaml")
	}
	return files
}

// forEach runs a subtest on each file that matches the pattern.
func forEach(t *testing.T, pattern string, test func(*testing.T, *stored)) {
	t.Helper()
	for _, name := range names(t, pattern) {
		t.Run(name, func(t *testing.T) { test(t, load(t, name)) })
	}
}

// text returns the string at a path such as "status.sluice.run.id", or "".
func (s *stored) text(path string) string {
	text, _, _ := unstructured.NestedString(s.Object, strings.Split(path, ".")...)
	return text
}

func (s *stored) runID() string { return s.text("status.sluice.run.id") }
func (s *stored) jobID() string { return s.text("status.sluice.run.jobId") }

func (s *stored) conditions() []map[string]any {
	list, _, _ := unstructured.NestedSlice(s.Object, "status", "conditions")
	var conditions []map[string]any
	for _, condition := range list {
		conditions = append(conditions, condition.(map[string]any))
	}
	return conditions
}

// reason returns the condition that is true with its reason, such as "Ready: JobRunning".
func (s *stored) reason() string {
	for _, condition := range s.conditions() {
		if condition["status"] == "True" && condition["type"] != "Running" {
			return condition["type"].(string) + ": " + condition["reason"].(string)
		}
	}
	return ""
}

// lastChange returns the newest time that the status records.
func (s *stored) lastChange() time.Time {
	times := []string{
		s.text("status.sluice.run.time"),
		s.text("status.sluice.run.end.time"),
		s.text("status.sluice.run.request.revoked"),
		s.text("status.sluice.stop.time"),
		s.text("status.sluice.setback.time"),
	}
	for _, condition := range s.conditions() {
		times = append(times, condition["lastTransitionTime"].(string))
	}
	newest := s.GetCreationTimestamp().Time
	for _, text := range times {
		parsed, err := time.Parse(time.RFC3339, text)
		if err == nil && parsed.After(newest) {
			newest = parsed
		}
	}
	return newest
}
