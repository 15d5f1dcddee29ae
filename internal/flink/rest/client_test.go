package rest_test

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink/rest"
)

const job rest.JobID = "0123456789abcdef0123456789abcdef"

type transport func(*http.Request) (*http.Response, error)

func (f transport) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func streaming(status int, body io.Reader) *rest.Client {
	return rest.New("http://jobmanager", transport(func(*http.Request) (*http.Response, error) {
		return &http.Response{StatusCode: status, Body: io.NopCloser(body)}, nil
	}))
}

// answering returns a client that is good for one call.
func answering(status int, body string) *rest.Client {
	return streaming(status, strings.NewReader(body))
}

func serving(t *testing.T, handler http.HandlerFunc) *rest.Client {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return rest.New(server.URL+"/", rest.NewTransport())
}

func toJSON(t *testing.T, value any) string {
	text, err := json.Marshal(value)
	require.NoError(t, err)
	return string(text)
}

func TestRedirectIsNotFollowed(t *testing.T) {
	client := serving(t, func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "/config", r.URL.Path)
		http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
	})
	_, err := client.Config(t.Context())
	require.EqualError(t, err, "cannot read Flink's version: the reply is not Flink's: HTTP status 307")
	assert.Nil(t, rest.NewTransport().Proxy)
}

func TestSilentJobManagerMeetsDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := rest.New("http://jobmanager", transport(func(r *http.Request) (*http.Response, error) {
			<-r.Context().Done()
			return nil, r.Context().Err()
		}))
		began := time.Now()
		err := client.Cancel(t.Context(), job)
		require.ErrorIs(t, err, context.DeadlineExceeded)
		assert.True(t, rest.Is(err, rest.EffectUnknown))
		assert.Equal(t, 10*time.Second, time.Since(began), "on the test's own clock")
	})
}

func TestRepliesAreBounded(t *testing.T) {
	for name, body := range map[string]io.Reader{
		"endless":          rand.NewChaCha8([32]byte{}),
		"many tiny values": strings.NewReader(`{"jobs":[` + strings.Repeat("{},", 500_000) + `{}]}`),
	} {
		_, err := streaming(http.StatusOK, body).Jobs(t.Context())
		require.EqualError(t, err, "cannot list the jobs: the reply is too large", name)
	}
}

func TestIDsStayInTheirPathSegment(t *testing.T) {
	var sent []string
	client := rest.New("http://jobmanager", transport(func(r *http.Request) (*http.Response, error) {
		sent = append(sent, r.URL.String())
		return &http.Response{StatusCode: http.StatusOK, Body: http.NoBody}, nil
	}))
	require.NoError(t, client.DeleteJar(t.Context(), "../cluster?a=b#c d"))
	for _, id := range []rest.JarID{"", ".", "..", rest.JarID(strings.Repeat("a", 256))} {
		assert.True(t, rest.Is(client.DeleteJar(t.Context(), id), rest.Refused), "%q", id)
	}
	assert.Equal(t, []string{"http://jobmanager/jars/..%2Fcluster%3Fa=b%23c%20d"}, sent)
}

func TestRepliesThatAreNotFlinksProveNothing(t *testing.T) {
	ctx := t.Context()
	second := func(_ any, err error) error { return err }
	longPath := strings.Repeat("a", 5000)
	for name, err := range map[string]error{
		"no job list":      second(answering(200, `{}`).Jobs(ctx)),
		"not JSON":         second(answering(200, `<html>`).Jobs(ctx)),
		"malformed job ID": second(answering(200, `{"jobs":[{"jid":"../x"}]}`).Jobs(ctx)),
		"no jar list":      second(answering(200, `{}`).Jars(ctx)),
		"no jar ID":        second(answering(200, `{}`).UploadJar(ctx, "a.jar", http.NoBody)),
		"no job ID":        second(answering(200, `{}`).RunJar(ctx, "a.jar", rest.RunRequest{})),
		"no version":       second(answering(200, `{}`).Config(ctx)),
		"no statistics":    second(answering(200, `{}`).Checkpoints(ctx, job)),
		"no trigger ID":    second(answering(200, `{}`).DisposeSavepoint(ctx, "s3://b/s")),
		"no status":        second(answering(200, `{}`).SavepointResult(ctx, job, "t")),
		"no location":      second(answering(200, `{"status":{"id":"COMPLETED"}}`).SavepointResult(ctx, job, "t")),
		"endless location": second(answering(200,
			`{"status":{"id":"COMPLETED"},"operation":{"location":"`+longPath+`"}}`).SavepointResult(ctx, job, "t")),
		"a proxy's 404":         answering(404, "no route").Cancel(ctx, job),
		"a proxy's 409":         answering(409, "conflict").Cancel(ctx, job),
		"a proxy's 404 for jar": answering(404, `{"message":"no route"}`).DeleteJar(ctx, "a.jar"),
	} {
		assert.True(t, rest.Is(err, rest.EffectUnknown), "%s: %v", name, err)
	}
}

func TestJobsAreFitForAStatus(t *testing.T) {
	jobs, err := answering(200, `{"jobs":[{"jid":"`+string(job)+`","name":"`+strings.Repeat("é", 5000)+
		`","state":"NEW","start-time":9223372036854775807,"end-time":-1}]}`).Jobs(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []rest.Job{{ID: job, Name: strings.Repeat("é", 254) + "...", State: v1beta1.StateReconciling}}, jobs)
}

func TestAllTasksRun(t *testing.T) {
	for tasks, want := range map[rest.Tasks]bool{
		{}:                                  false,
		{Total: 2}:                          false,
		{Total: 2, Running: 1}:              false,
		{Total: 2, Finished: 2}:             false,
		{Total: 2, Running: 1, Finished: 1}: true,
		{Total: 2, Running: 2}:              true,
	} {
		assert.Equal(t, want, rest.Job{State: v1beta1.StateRunning, Tasks: tasks}.AllTasksRun(), "%+v", tasks)
		assert.False(t, rest.Job{State: v1beta1.StateCancelling, Tasks: tasks}.AllTasksRun())
	}
}

func TestLatestRestorePoint(t *testing.T) {
	for latest, want := range map[string]*rest.RestorePoint{
		`"completed":null`: nil,
		`"completed":{"id":3,"external_path":"c"},"savepoint":{"id":2,"external_path":"s"}`: {ID: 3, Path: "c"},
		// An older point that still exists must not stand in for a newer one that is gone.
		`"completed":{"id":3,"external_path":"c","discarded":true},"restored":{"id":2,"external_path":"s"}`: {
			ID: 3, Path: "c", Discarded: true,
		},
		`"completed":{"id":3,"external_path":"c","discarded":true},"restored":{"id":3,"external_path":"c"}`: {
			ID: 3, Path: "c", Discarded: true,
		},
		`"completed":{"id":3,"external_path":"c"},"savepoint":{"id":4,"external_path":"s","is_savepoint":true}`: {
			ID: 4, Path: "s", Savepoint: true,
		},
	} {
		stats, err := answering(200, `{"counts":{},"latest":{`+latest+`}}`).Checkpoints(t.Context(), job)
		require.NoError(t, err)
		assert.Equal(t, want, stats.Latest, latest)
	}
}

func TestUploadStreams(t *testing.T) {
	jar, feed := io.Pipe()
	client := serving(t, func(w http.ResponseWriter, r *http.Request) {
		form, err := r.MultipartReader()
		if !assert.NoError(t, err) {
			return
		}
		file, err := form.NextPart()
		if !assert.NoError(t, err) {
			return
		}
		// The jar's end exists only once the server has seen the request begin.
		go func() {
			_, _ = io.WriteString(feed, "end")
			_ = feed.Close()
		}()
		content, err := io.ReadAll(file)
		assert.NoError(t, err)
		assert.Equal(t, "start end", string(content))
		_, _ = io.WriteString(w, `{"filename":"/tmp/uploads/1_`+file.FileName()+`"}`)
	})
	id, err := client.UploadJar(t.Context(), "orders.jar", io.MultiReader(strings.NewReader("start "), jar))
	require.NoError(t, err)
	assert.Equal(t, rest.JarID("1_orders.jar"), id)
}

func TestUploadFailures(t *testing.T) {
	client := serving(t, func(_ http.ResponseWriter, r *http.Request) {
		_, err := io.ReadAll(r.Body)
		assert.Error(t, err, "half a jar must not look like a whole one")
		panic(http.ErrAbortHandler)
	})
	broken := errors.New("the download broke off")
	_, err := client.UploadJar(t.Context(), "a.jar", io.MultiReader(strings.NewReader("half"), iotest.ErrReader(broken)))
	require.ErrorIs(t, err, broken)

	for _, name := range []string{"a.zip", "../a.jar", "a\r\nb.jar", `a".jar`} {
		_, err := client.UploadJar(t.Context(), name, http.NoBody)
		assert.True(t, rest.Is(err, rest.Refused), "%q", name)
	}
}

func TestRunSendsOnlyWhatIsSet(t *testing.T) {
	client := serving(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		assert.JSONEq(t, `{"jobId":"`+string(job)+`"}`, string(body))
		_, _ = io.WriteString(w, `{"jobid":"`+string(job)+`"}`)
	})
	_, err := client.RunJar(t.Context(), "a.jar", rest.RunRequest{JobID: job, Configuration: map[string]string{}})
	require.NoError(t, err)
}

func TestStubJarHoldsOnlyAManifest(t *testing.T) {
	jar := rest.StubJar()
	archive, err := zip.NewReader(bytes.NewReader(jar), int64(len(jar)))
	require.NoError(t, err)
	require.Len(t, archive.File, 1)
	assert.Equal(t, "META-INF/MANIFEST.MF", archive.File[0].Name)
}
