//go:build flink

package toolbox_test

import (
	"archive/zip"
	"bytes"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-operator/sluice/internal/toolbox"
	. "github.com/sluice-operator/sluice/internal/toolbox/toolboxtest" //nolint:revive // The tests extend its contract.
)

const entryClassFile = "com/example/Orders.class"

// files are the entries of a jar, by name.
type files map[string][]byte

func (s *localStorage) zip(entries files) []byte {
	var content bytes.Buffer
	archive := zip.NewWriter(&content)
	for name, data := range entries {
		entry, err := archive.Create(name)
		require.NoError(s.t, err)
		_, err = entry.Write(data)
		require.NoError(s.t, err)
	}
	require.NoError(s.t, archive.Close())
	return content.Bytes()
}

func (s *localStorage) writeJar(content []byte) string {
	path := filepath.Join(s.t.TempDir(), "job.jar")
	require.NoError(s.t, os.WriteFile(path, content, 0o644))
	return path
}

func (s *localStorage) AddJar() string {
	return s.writeJar(s.zip(files{
		"META-INF/MANIFEST.MF": []byte("Main-Class: " + EntryClass + "\n"),
		entryClassFile:         s.entryClass,
	}))
}

func (s *localStorage) FlinkVersion() string {
	dist, err := filepath.Glob(s.home + "/lib/flink-dist-*.jar")
	require.NoError(s.t, err)
	numbers := strings.Split(strings.TrimPrefix(filepath.Base(dist[0]), "flink-dist-"), ".")
	return numbers[0] + "." + numbers[1]
}

func TestPreflight(t *testing.T) {
	onEachFlink(t, func(t *testing.T, d *driver) {
		s, b := d.newBucket(t)
		load := func(jar []byte) string { return b.Load(toolbox.Program{Jar: s.writeJar(jar), EntryClass: EntryClass}) }
		onlyClass := s.zip(files{entryClassFile: d.entryClass})

		assert.Empty(t, load(s.zip(files{"lib/inner.jar": onlyClass})), "a jar inside the jar counts")
		assert.Contains(t, load([]byte("<html>")), "Flink cannot load the program")
		assert.Contains(t, b.Load(toolbox.Program{Jar: s.writeJar(onlyClass)}), "No manifest found")
		assert.Contains(t, b.Load(toolbox.Program{EntryClass: "java.lang.String"}), "does not have a main")
		assert.Empty(t, b.Load(toolbox.Program{EntryClass: "org.apache.flink.client.cli.CliFrontend"}), "lib counts")

		const majorVersionOffset = 7
		forLaterJava := slices.Clone(d.entryClass)
		forLaterJava[majorVersionOffset] = 99
		assert.Contains(t, load(s.zip(files{entryClassFile: forLaterJava})), "a more recent version of the Java Runtime")

		require.NoError(t, os.MkdirAll(d.userLib+"/jobs", 0o755))
		require.NoError(t, os.WriteFile(d.userLib+"/jobs/orders.jar", onlyClass, 0o644))
		assert.Empty(t, load(s.zip(files{"other.txt": nil})), "usrlib counts")

		assert.Zero(t, b.Preflight(toolbox.Request{StateDirs: []string{s.Dir()}}))
		left, err := os.ReadDir(s.dir)
		require.NoError(t, err)
		assert.Empty(t, left)

		fault := b.Preflight(toolbox.Request{StateDirs: []string{"s3://user:password@state/checkpoints"}}).Storage
		assert.Contains(t, fault, "scheme 's3'")
		assert.NotContains(t, fault, "password")

		file := filepath.Join(t.TempDir(), "answer")
		request := &toolbox.Request{Command: toolbox.Preflight, Programs: []toolbox.Program{{Jar: s.AddJar()}, {Jar: "/a"}}}
		_, exitCode := s.runScript(request, toolbox.AnswerScript, file)
		require.Zero(t, exitCode)
		output, err := os.ReadFile(file)
		require.NoError(t, err)
		assert.JSONEq(t, `{"done": true, "faults": {"program": "The jar /a does not exist."}}`, string(output))
	})
}

func TestPreflightDownloadsARemoteJar(t *testing.T) {
	onEachFlink(t, func(t *testing.T, d *driver) {
		s := d.newStorage(t)
		server := httptest.NewServer(http.FileServer(http.Dir(filepath.Dir(s.AddJar()))))
		t.Cleanup(server.Close)
		base, file := t.TempDir(), filepath.Join(t.TempDir(), "answer")

		_, exitCode := s.runScript(&toolbox.Request{Command: toolbox.Preflight, Programs: []toolbox.Program{
			{Downloads: []string{server.URL + "/job.jar"}},
			{Downloads: []string{"local://" + s.writeJar(s.zip(files{"a": nil})), server.URL + "/job.jar"}, EntryClass: EntryClass},
			{Downloads: []string{server.URL + "/typo.jar"}},
		}}, toolbox.AnswerScript, file, "-Duser.artifacts.base-dir="+base, "-Duser.artifacts.raw-http-enabled=true")

		require.Zero(t, exitCode)
		output, err := os.ReadFile(file)
		require.NoError(t, err)
		assert.Contains(t, string(output), "Flink cannot download the program: "+server.URL+"/typo.jar")
		left, err := os.ReadDir(base)
		require.NoError(t, err)
		assert.Empty(t, left)
	})
}
