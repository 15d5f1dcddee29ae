package reconcile

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/sluice-operator/sluice/internal/artifact"
	"github.com/sluice-operator/sluice/internal/flink"
)

// download opens a session job's jar. It takes the cluster's headers from the spec as it is now, not as it was
// deployed: an edit of them, or of the hosts that may have them, is no reason to deploy the cluster again.
func (e *engine) download(ctx context.Context, s *subject, job *flink.Job) (io.ReadCloser, error) {
	headers := flink.SessionJarHeaders(job, s.cluster.Desired.Cluster)
	body, err := e.openJar(ctx, artifact.Request{Namespace: s.id.Namespace, URI: job.Spec.JarURI, Headers: headers.Send})
	switch {
	case headers.Withheld == nil:
		return body, err
	case err != nil:
		return nil, withAdvice(err, headers.Withheld)
	default:
		return advisedBody{body, headers.Withheld}, nil
	}
}

// advisedBody is the download of a jar whose server was not sent the inherited headers. That it answered with a
// login page shows only at the end of the body.
type advisedBody struct {
	io.ReadCloser
	withheld *flink.WithheldHeaders
}

func (b advisedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	return n, withAdvice(err, b.withheld)
}

// withAdvice adds to a failure that missing credentials would explain which headers were not sent.
func withAdvice(err error, withheld *flink.WithheldHeaders) error {
	var failure *artifact.Error
	if !errors.As(err, &failure) {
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
