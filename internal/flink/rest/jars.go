package rest

import (
	"archive/zip"
	"bytes"
	"context"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"path"
	"regexp"
	"time"

	"github.com/sluice-operator/sluice/internal/text"
)

// JarID names an uploaded jar until it is deleted or the JobManager restarts.
type JarID string

// Jar is an uploaded jar.
type Jar struct {
	ID JarID
	// Name is the file name that it was uploaded under.
	Name     string
	Uploaded time.Time
}

var jarName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,199}\.jar$`)

// UploadJar streams a jar to the JobManager. The name is letters, digits, '.', '_' and '-', and
// ends in ".jar"; a unique one lets [Client.Jars] find an upload whose reply was lost.
func (c *Client) UploadJar(ctx context.Context, name string, jar io.Reader) (JarID, error) {
	const action = "upload the jar"
	if !jarName.MatchString(name) {
		return "", invalidRequest(action, fmt.Errorf("%q is not a plain file name that ends in .jar", name))
	}
	// Only the form's frame is buffered, and writing to a buffer cannot fail.
	var frame bytes.Buffer
	form := multipart.NewWriter(&frame)
	_, _ = form.CreateFormFile("jarfile", name)
	headLength := frame.Len()
	_ = form.Close()

	var reply struct {
		Filename string `json:"filename"`
	}
	err := c.do(ctx, request{
		action: action, method: http.MethodPost, path: []string{"jars", "upload"}, slow: true,
		stream:      io.MultiReader(io.LimitReader(&frame, int64(headLength)), jar, &frame),
		contentType: form.FormDataContentType(),
	}, &reply)
	if err != nil {
		return "", err
	}
	id := path.Base(reply.Filename)
	if !isPathSegment(id) {
		return "", badReply(action, "the jar's ID is malformed")
	}
	return JarID(id), nil
}

// Jars lists the uploaded jars. It is Refused by an application cluster.
func (c *Client) Jars(ctx context.Context) ([]Jar, error) {
	const action = "list the jars"
	var reply struct {
		Files []struct {
			ID       JarID  `json:"id"`
			Name     string `json:"name"`
			Uploaded int64  `json:"uploaded"`
		} `json:"files"`
	}
	if err := c.get(ctx, action, &reply, "jars"); err != nil {
		return nil, err
	}
	if reply.Files == nil {
		return nil, badReply(action, "it has no list of files")
	}
	jars := make([]Jar, len(reply.Files))
	for i, file := range reply.Files {
		if !isPathSegment(string(file.ID)) {
			return nil, badReply(action, "a jar's ID is malformed")
		}
		jars[i] = Jar{ID: file.ID, Name: text.Fit(file.Name, maxIDBytes), Uploaded: fromMillis(file.Uploaded)}
	}
	return jars, nil
}

// DeleteJar deletes an uploaded jar; one that is gone counts as done. Running jobs are not affected.
//
// This is the only way to call off a run request: a main() that has not yet begun to submit its
// job then fails to. One that has begun still submits, so its job can appear just after this returns.
func (c *Client) DeleteJar(ctx context.Context, jar JarID) error {
	err := c.do(ctx, request{
		action: "delete the jar", method: http.MethodDelete, path: []string{"jars", string(jar)},
	}, nil)
	if Is(err, NotFound) {
		return nil
	}
	return err
}

// RunRequest describes a job to run from an uploaded jar. Fields left at zero are not sent.
//
// It has no claim mode: Flink's default, NO_CLAIM, leaves the savepoint to its owner. What is not
// sent comes from the configuration, though, and that includes execution.state-recovery.path and
// execution.state-recovery.claim-mode, under which a job deletes the savepoint it started from.
type RunRequest struct {
	JobID       JobID    `json:"jobId,omitempty"`
	EntryClass  string   `json:"entryClass,omitempty"`
	Args        []string `json:"programArgsList,omitempty"`
	Parallelism int32    `json:"parallelism,omitempty"`
	// SavepointPath is the savepoint or retained checkpoint to start from.
	SavepointPath string `json:"savepointPath,omitempty"`
	// AllowNonRestoredState overrides the configuration, unless it is nil.
	AllowNonRestoredState *bool `json:"allowNonRestoredState,omitempty"`
	// Configuration overrides the cluster's for this job. It must be empty before Flink 1.17.
	Configuration map[string]string `json:"flinkConfiguration,omitempty"`
}

// RunJar runs a jar's main() inside the JobManager and returns once its job is initialized.
// Giving up on the call does not stop main(): see [Client.DeleteJar].
func (c *Client) RunJar(ctx context.Context, jar JarID, run RunRequest) (JobID, error) {
	const action = "run the jar"
	var reply struct {
		JobID JobID `json:"jobid"`
	}
	err := c.do(ctx, request{
		action: action, method: http.MethodPost, path: []string{"jars", string(jar), "run"}, body: run, slow: true,
	}, &reply)
	if err != nil {
		return "", err
	}
	if !reply.JobID.valid() {
		return "", badReply(action, "the job's ID is malformed")
	}
	return reply.JobID, nil
}

// PlanRequest describes a call of a jar's main() whose job is not run.
type PlanRequest struct {
	EntryClass    string            `json:"entryClass,omitempty"`
	Args          []string          `json:"programArgsList,omitempty"`
	Configuration map[string]string `json:"flinkConfiguration,omitempty"`
}

// PlanJar runs a jar's main() inside the JobManager, up to the point at which it would submit its job.
func (c *Client) PlanJar(ctx context.Context, jar JarID, plan PlanRequest) error {
	return c.do(ctx, request{
		action: "plan the jar", method: http.MethodPost, path: []string{"jars", string(jar), "plan"}, body: plan, slow: true,
	}, &struct{}{})
}

// StubJar returns a jar that holds only a manifest. Flink runs nothing without an upload, so this
// stands in for a program that is already on the cluster's class path or in pipeline.classpaths.
func StubJar() []byte {
	// Writing to a buffer cannot fail.
	var jar bytes.Buffer
	archive := zip.NewWriter(&jar)
	manifest, _ := archive.CreateHeader(&zip.FileHeader{Name: "META-INF/MANIFEST.MF", Method: zip.Deflate})
	_, _ = io.WriteString(manifest, "Manifest-Version: 1.0\r\n\r\n")
	_ = archive.Close()
	return jar.Bytes()
}
