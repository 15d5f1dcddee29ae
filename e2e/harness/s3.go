package harness

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
)

// The one bucket of an [S3], and the keys that may use it.
const (
	S3Bucket    = "state"
	S3AccessKey = "sluice-test"
	S3SecretKey = "not-for-any-status"
)

// S3 is a MinIO server in a namespace of its own.
type S3 struct {
	// Endpoint is the URL at which both pods and the test reach it.
	Endpoint string
	// PluginDir has an S3 file system for each version of Flink, under the name that it has in /opt/flink/opt.
	PluginDir string

	s *Scenario
}

// StartS3 starts an object store that lasts until the test ends. Only `make e2e-full` installs what it needs.
func (s *Scenario) StartS3() *S3 {
	s.T.Helper()
	s.nodeDir("the program of an object store")
	dir := os.Getenv("SLUICE_E2E_S3")
	require.DirExists(s.T, dir, "SLUICE_E2E_S3, which `make e2e-full` sets, names no folder")
	s = s.Sub(s.T)
	s.Apply(fmt.Sprintf(`
apiVersion: v1
kind: Pod
metadata: {name: minio}
spec:
  terminationGracePeriodSeconds: 0
  serviceAccountName: flink
  containers:
    - name: minio
      image: %s
      command: [/programs/minio, server, /data]
      env:
        - {name: MINIO_ROOT_USER, value: %s}
        - {name: MINIO_ROOT_PASSWORD, value: %s}
        - {name: MINIO_BROWSER, value: "off"}
        - {name: MINIO_UPDATE, value: "off"}
      volumeMounts: [{name: programs, mountPath: /programs}, {name: data, mountPath: /data}]
  volumes: [{name: programs, hostPath: {path: %q}}, {name: data, emptyDir: {}}]`,
		KubectlImage, S3AccessKey, S3SecretKey, filepath.Join(dir, "bin")))
	var pod corev1.Pod
	s.Wait("minio", &pod, "has an address", func() bool { return pod.Status.PodIP != "" })

	store := &S3{Endpoint: "http://" + pod.Status.PodIP + ":9000", PluginDir: filepath.Join(dir, "plugins"), s: s}
	s.Eventually("the bucket is made", func(c *assert.CollectT) { assert.NoError(c, store.request("PUT", "", nil).Err) })
	return store
}

// Keys lists the objects whose keys have the prefix.
func (b *S3) Keys(prefix string) []string {
	b.s.T.Helper()
	var listing struct {
		Keys []string `xml:"Contents>Key"`
	}
	answer := b.s.Must(b.request("GET", "?prefix="+url.QueryEscape(prefix), nil))
	require.NoError(b.s.T, xml.Unmarshal([]byte(answer), &listing))
	return listing.Keys
}

// Read returns the content of an object.
func (b *S3) Read(key string) []byte {
	b.s.T.Helper()
	result := b.request("GET", "/"+key, nil)
	require.NoError(b.s.T, result.Err)
	return []byte(result.Stdout)
}

// Write creates or replaces an object.
func (b *S3) Write(key string, content []byte) {
	b.s.T.Helper()
	b.s.Must(b.request("PUT", "/"+key, content))
}

func (b *S3) request(method, rest string, body []byte) Result {
	cmd := exec.CommandContext(b.s.T.Context(), "curl", "--silent", "--show-error", "--fail-with-body",
		"--aws-sigv4", "aws:amz:us-east-1:s3", "--user", S3AccessKey+":"+S3SecretKey,
		"--header", "x-amz-content-sha256: UNSIGNED-PAYLOAD", "--header", "content-type: application/octet-stream",
		"--request", method, "--data-binary", "@-", b.Endpoint+"/"+S3Bucket+rest)
	cmd.Stdin = bytes.NewReader(body)
	return Run(cmd)
}
