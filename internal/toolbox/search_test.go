//go:build flink

package toolbox_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-operator/sluice/internal/toolbox"
	. "github.com/sluice-operator/sluice/internal/toolbox/toolboxtest" //nolint:revive // The tests extend its contract.
)

func TestSearch(t *testing.T) {
	onEachFlink(t, func(t *testing.T, d *driver) {
		Contract(t, func(t *testing.T) Subject { return d.newStorage(t) })
		for name, test := range searchTests {
			t.Run(name, func(t *testing.T) {
				s, b := d.newBucket(t)
				test(t, s, b)
			})
		}
	})
}

func failureOf(t *testing.T, b Bucket, request *toolbox.Request) string {
	answer, whole := toolbox.ParseAnswer(b.Run(request, At(0)))
	require.True(t, whole)
	return answer.Failure
}

var searchTests = map[string]func(*testing.T, *localStorage, Bucket){
	"the size in a list counts the files that a checkpoint refers to": func(t *testing.T, s *localStorage, b Bucket) {
		dir := local(b.Job(Run1, 0).CheckpointDir)
		s.write(file{File: dir + "/chk-1/_metadata", ID: 1, RefersTo: []string{"s3://state/shared/a"}}, At(1))
		s.write(file{File: dir + "/chk-2/_metadata", ID: 2, RefersTo: []string{"s3://state/shared/a", "s3://state/b"}}, At(2))
		request := b.Request(toolbox.List, nil)
		request.Limit = 10
		points := b.Ask(request, 0).Points
		require.Len(t, points, 2)
		assert.Greater(t, points[0].Bytes, points[1].Bytes)
		assert.Positive(t, points[1].Bytes)
	},
	"metadata that is cut at any byte is half-written": func(t *testing.T, s *localStorage, b Bucket) {
		complete := b.Checkpoint(Run1, 1, 1)
		cut := local(b.Job(Run1, 0).CheckpointDir) + "/chk-2/_metadata"
		s.write(file{File: cut, ID: 2, RefersTo: []string{"s3://state/shared/a"}}, At(2))
		info, err := os.Stat(cut)
		require.NoError(t, err)
		for size := info.Size() - 1; size >= 0; size-- {
			require.NoError(t, os.Truncate(cut, size))
			require.Equal(t, "restore "+complete, b.Run(b.Request(toolbox.Start, b.Job(Run1, 0)), At(0)), "at %d", size)
		}
	},
	"metadata of an unknown format is no reason to go back": func(t *testing.T, _ *localStorage, b Bucket) {
		b.Checkpoint(Run1, 1, 1)
		metadata := local(b.Checkpoint(Run1, 2, 2)) + "/_metadata"
		content, err := os.ReadFile(metadata)
		require.NoError(t, err)
		content[7] = 99 // The version follows the magic number.
		require.NoError(t, os.WriteFile(metadata, content, 0o644))
		assert.Contains(t, failureOf(t, b, b.Request(toolbox.Newest, b.Job(Run1, 0))), "chk-2/_metadata")
	},
	"a directory that cannot be reached is not an empty one": func(t *testing.T, s *localStorage, b Bucket) {
		require.NoError(t, os.MkdirAll(s.dir, 0o755))
		require.NoError(t, os.Symlink("checkpoints", filepath.Join(s.dir, "checkpoints")))
		assert.Contains(t, b.Run(b.Request(toolbox.Start, b.Job(Run1, 0)), At(0)), "failure "+b.Job(Run1, 0).CheckpointDir)
		assert.Contains(t, failureOf(t, b, b.Request(toolbox.Earlier, nil)), "cannot reach it")
	},
	"a missing plugin is a failure, and its message holds no password": func(t *testing.T, _ *localStorage, b Bucket) {
		job := b.Job(Run1, 0)
		job.CheckpointDir = "s3://key:hunter2@state/checkpoints/" + Run1
		for _, command := range []toolbox.Command{toolbox.Start, toolbox.Newest} {
			output := b.Run(b.Request(command, job), At(0))
			assert.Contains(t, output, "s3://state/checkpoints/"+Run1+": org.apache.flink.core.fs.UnsupportedFileSystem")
			assert.NotContains(t, output, "hunter2")
		}
	},
	"a JobManager starts without the plugin for its savepoints": func(t *testing.T, _ *localStorage, b Bucket) {
		job := b.Job(Run1, 0)
		job.SavepointDir = "s3://state/savepoints"
		assert.Equal(t, "none", b.Run(b.Request(toolbox.Start, job), At(0)))
		assert.NotEmpty(t, failureOf(t, b, b.Request(toolbox.Newest, job)))
	},
	"the stop of a job with other operators does not count": func(t *testing.T, s *localStorage, b Bucket) {
		checkpoint := b.Checkpoint(Run1, 1, 1)
		s.write(file{File: s.dir + "/savepoints/savepoint-a1b2c3-1/_metadata", ID: 9, Operator: 2, StoppedJob: true}, At(9))
		assert.Equal(t, "restore "+checkpoint, b.Run(b.Request(toolbox.Start, b.Job(Run1, 0)), At(0)))
	},
	"a half-written link spoils neither the last nor the next": func(t *testing.T, s *localStorage, b Bucket) {
		links := s.dir + "/checkpoints/sluice-" + Prefix + "-application/"
		b.Link(b.Job(OtherJob, 1), 2)
		first := b.Checkpoint(OtherJob, 3, 3)
		require.NoError(t, os.WriteFile(links+"0000000002-"+Run2+".json", []byte(`{"id":"a1`), 0o644))
		assert.Equal(t, first, b.Ask(b.Request(toolbox.Earlier, nil), 0).Found.Path)
		b.Link(b.Job(Run2, 4), 5)
		b.Link(b.Job(Run2, 4), 6)
		assert.FileExists(t, links+"0000000003-"+Run2+".json")
		assert.NoFileExists(t, links+"0000000004-"+Run2+".json", "the same link is written once")
	},
}
