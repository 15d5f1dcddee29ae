package state

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-operator/sluice/e2e/harness"
)

// store is where jobs keep their state. A key is the path of a file, such as checkpoints/JOB-ID/chk-1/_metadata.
type store interface {
	// use changes the manifest of a cluster so that its state goes here.
	use(manifest string) string
	Keys(prefix string) []string
	Read(key string) []byte
	Write(key string, content []byte)
}

// volume is the folder that every cluster of a scenario mounts as /state.
type volume struct{ s *harness.Scenario }

func (volume) use(manifest string) string { return manifest }

func (v volume) Keys(prefix string) (keys []string) {
	// A job that runs deletes files meanwhile, so an error only skips an entry.
	_ = fs.WalkDir(os.DirFS(v.s.HostPath()), ".", func(key string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && strings.HasPrefix(key, prefix) {
			keys = append(keys, key)
		}
		return nil
	})
	return keys
}

func (v volume) Read(key string) []byte {
	content, err := os.ReadFile(filepath.Join(v.s.HostPath(), key))
	require.NoError(v.s.T, err)
	return content
}

func (v volume) Write(key string, content []byte) {
	file := filepath.Join(v.s.HostPath(), key)
	require.NoError(v.s.T, os.MkdirAll(filepath.Dir(file), 0o777))
	require.NoError(v.s.T, os.Chmod(filepath.Dir(file), 0o777))
	require.NoError(v.s.T, os.WriteFile(file, content, 0o644))
}

// bucket is an object store, which Flink reaches through one of its two S3 plugins.
type bucket struct {
	*harness.S3
	plugin string
}

func newBucket(s *harness.Scenario, flink harness.Flink) bucket {
	server := s.StartS3()
	plugins, err := fs.Glob(os.DirFS(server.PluginDir), "flink-s3-fs-*-"+string(flink)+".*.jar")
	require.NoError(s.T, err)
	require.Len(s.T, plugins, 1)
	return bucket{server, plugins[0]}
}

// use does what docs/guides/state-on-s3.md says. The output of the job stays on the volume.
func (b bucket) use(manifest string) string {
	secret := fmt.Sprintf(`
apiVersion: v1
kind: Secret
metadata: {name: s3-state}
stringData: {AWS_ACCESS_KEY_ID: %s, AWS_SECRET_ACCESS_KEY: %s}
---`, harness.S3AccessKey, harness.S3SecretKey)
	container := fmt.Sprintf(`envFrom: [{secretRef: {name: s3-state}}],
        env: [{name: ENABLE_BUILT_IN_PLUGINS, value: %s}, {name: AWS_EC2_METADATA_DISABLED, value: "true"}],
        volumeMounts: [{name: opt, mountPath: /opt/flink/opt}, `, b.plugin)
	manifest = strings.NewReplacer(
		"file:///state/", "s3://"+harness.S3Bucket+"/",
		"volumeMounts: [", container,
		"volumes: [", fmt.Sprintf("volumes: [{name: opt, hostPath: {path: %q}}, ", b.PluginDir),
	).Replace(manifest)
	return secret + configured(manifest, "s3.endpoint: "+b.Endpoint, `s3.path.style.access: "true"`)
}

// newestCheckpoint returns the number and the metadata's key of the last checkpoint of a job that does not run.
func newestCheckpoint(t require.TestingT, state store, jobID string) (newest int, metadata string) {
	dir := "checkpoints/" + jobID + "/chk-"
	for _, key := range state.Keys(dir) {
		number, err := strconv.Atoi(strings.TrimSuffix(strings.TrimPrefix(key, dir), "/_metadata"))
		if err == nil && number > newest {
			newest, metadata = number, key
		}
	}
	require.Positive(t, newest, "job %s has no checkpoint", jobID)
	return newest, metadata
}

// cutNextCheckpointShort leaves what a JobManager leaves that dies while it writes the metadata of a checkpoint.
func cutNextCheckpointShort(t require.TestingT, state store, jobID string) {
	number, key := newestCheckpoint(t, state, jobID)
	metadata := state.Read(key)
	state.Write(fmt.Sprintf("checkpoints/%s/chk-%d/_metadata", jobID, number+1), metadata[:len(metadata)/2])
}

// waitLinked waits until storage has the link from the resource's name to its current run.
func (r resource) waitLinked(state store) {
	r.T.Helper()
	jobID := r.waitReason("JobRunning").JobStatus.JobID
	r.Eventually("storage has the link", func(c *assert.CollectT) {
		assert.True(c, slices.ContainsFunc(state.Keys("checkpoints/sluice-"), func(key string) bool {
			return strings.HasSuffix(path.Base(key), "-"+jobID+".json")
		}))
	})
}
