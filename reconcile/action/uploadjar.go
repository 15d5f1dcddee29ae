package action

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strings"

	"github.com/sluice-operator/sluice/internal/artifact"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/flink/rest"
	"github.com/sluice-operator/sluice/internal/toolbox"
	"github.com/sluice-operator/sluice/reconcile/lifecycle"
)

// uploadJar streams a session job's jar to the JobManager. If the job's code is already in the pods, it uploads a jar
// that holds only a manifest, since Flink runs nothing without an upload. For a SQL job, it uploads a jar that
// holds the script.
func (x *execution) uploadJar(ctx context.Context) error {
	job := x.decision.Job
	var jar io.Reader = bytes.NewReader(rest.StubJar())
	if job.IsSQL() {
		jar = bytes.NewReader(toolbox.SQLJar(job.Script()))
	} else if job.Spec.JarURI != "" && !job.Jar().InImage() {
		body, err := x.download(ctx, job)
		if err != nil {
			return err
		}
		defer body.Close()
		jar = body
	}
	id, err := x.jobManager().UploadJar(ctx, x.scope.JarPrefix()+x.RandomID()+".jar", jar)
	if err != nil {
		x.outcome.JarsUncertain = true
		return err
	}
	if err := x.planScript(ctx, job, id); err != nil {
		return err
	}
	x.outcome.Uploaded = &lifecycle.UploadedJar{
		ID:                   id,
		JobManagerInstanceID: x.objects.JobManagerInstanceID,
		Generation:           x.scope.Meta.Generation,
		Identity:             job.JarIdentity(),
	}
	return nil
}

// download takes the cluster's headers from its current spec, and not from the deployed one. So an edit of the
// headers, or of the hosts that may get them, needs no restart of the cluster.
func (x *execution) download(ctx context.Context, job *flink.Job) (io.ReadCloser, error) {
	headers := flink.SessionJarHeaders(job, x.scope.Cluster.Desired.Cluster)
	body, err := x.OpenJar(ctx, artifact.Request{Namespace: x.scope.ID.Namespace, URI: job.Spec.JarURI, Headers: headers.Send})
	if err != nil {
		return nil, withAdvice(err, headers.Withheld)
	}
	return bodyWithAdvice{body, headers.Withheld}, nil
}

// bodyWithAdvice applies withAdvice to the errors of a download. That a server answered with a login page shows only
// at the end of the body.
type bodyWithAdvice struct {
	io.ReadCloser
	withheld *flink.WithheldHeaders
}

func (b bodyWithAdvice) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	return n, withAdvice(err, b.withheld)
}

// withAdvice says which inherited headers were not sent, if there are any and their absence could explain the error.
func withAdvice(err error, withheld *flink.WithheldHeaders) error {
	failure, isDownload := errors.AsType[*artifact.Error](err)
	if withheld == nil || !isDownload {
		return err
	}
	switch failure.Result.Outcome {
	case artifact.Denied, artifact.NotFound, artifact.NotZip:
		advised := *failure
		advised.Result.Cause += ". " + strings.TrimSuffix(withheld.Advice(), ".")
		return &advised
	default:
		return err
	}
}
