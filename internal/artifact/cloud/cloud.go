// Package cloud reads S3, Google Cloud Storage and Azure Storage for package artifact, which stays free of their SDKs.
package cloud

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"

	"cloud.google.com/go/storage"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"gocloud.dev/blob"
	"golang.org/x/oauth2"
	"google.golang.org/api/googleapi"

	"github.com/sluice-operator/sluice/internal/artifact"
	"github.com/sluice-operator/sluice/internal/panics"
)

// NewOpener returns the value for artifact.Options.Buckets.
// It looks for Sluice's own cloud identity only when an entry without a Secret is first used.
func NewOpener() artifact.BucketOpener {
	o := &opener{
		awsIdentity:    keep(awsIdentity),
		googleIdentity: keep(googleIdentity),
		azureIdentity:  keep(azureIdentity),
	}
	return o.open
}

// opener keeps Sluice's own identities, which cache their tokens.
type opener struct {
	awsIdentity    func() (aws.Config, error)
	googleIdentity func() (oauth2.TokenSource, error)
	azureIdentity  func() (azcore.TokenCredential, error)
	// s3Regions maps a bucket to the region that S3 said it is in.
	s3Regions sync.Map
}

func (o *opener) open(ctx context.Context, ref artifact.BucketRef) (artifact.Bucket, error) {
	switch ref.Store {
	case artifact.S3:
		return o.openS3(ctx, ref)
	case artifact.GCS:
		return wrap(o.openGCS(ctx, ref))
	case artifact.Azure:
		return wrap(o.openAzure(ctx, ref))
	}
	return nil, fmt.Errorf("unknown object store %q", ref.Store)
}

// keep remembers a success, and tries again after a failure.
func keep[T any](load func() (T, error)) func() (T, error) {
	var (
		mu     sync.Mutex
		value  T
		loaded bool
	)
	return func() (_ T, err error) {
		mu.Lock()
		defer mu.Unlock()
		if !loaded {
			value, err = load()
			loaded = err == nil
		}
		return value, err
	}
}

// within gives up when ctx ends, on a call that takes no context.
func within[T any](ctx context.Context, call func() (T, error)) (T, error) {
	var (
		value, zero T
		done        = make(chan error, 1)
	)
	go func() {
		done <- panics.Catch(func() (err error) {
			value, err = call()
			return err
		})
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		return zero, ctx.Err()
	}
}

// noIdentity leaves out the SDK's own text, which can quote a token service's answer.
func noIdentity(cloud string) error {
	return &artifact.Error{Result: artifact.Result{
		Outcome: artifact.Inconclusive,
		Cause:   "could not be tried, as Sluice got no " + cloud + " credentials: check its workload identity, or the secretName of the allow-list entry",
	}}
}

// httpClient follows no redirect, which would take a signed request to a host that nobody listed.
func httpClient(transport http.RoundTripper) *http.Client {
	return &http.Client{
		Transport:     transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

type bucket struct{ *blob.Bucket }

func wrap(opened *blob.Bucket, err error) (artifact.Bucket, error) {
	if err != nil {
		return nil, err
	}
	return bucket{opened}, nil
}

func (b bucket) Read(ctx context.Context, key string, offset, length int64) (_ io.ReadCloser, _ int64, err error) {
	// gocloud.dev's Azure driver panics on an answer without Last-Modified, such as a gateway's page.
	defer func() {
		if recover() != nil {
			err = errors.New("malformed answer")
		}
	}()
	reader, err := b.NewRangeReader(ctx, key, offset, length, nil)
	if err != nil {
		return nil, 0, translate(err)
	}
	return reader, reader.Size(), nil
}

func (b bucket) Check(ctx context.Context, prefix string) error {
	_, _, err := b.ListPage(ctx, blob.FirstPageToken, 1, &blob.ListOptions{Prefix: prefix})
	return translate(err)
}

// translate goes by the HTTP status. gocloud.dev's own codes take a 403 from Google, or a failed lookup of Azure, for "not found".
func translate(err error) error {
	var (
		known  *artifact.Error
		amazon *awshttp.ResponseError
		google *googleapi.Error
		azure  *azcore.ResponseError
		status int
	)
	switch {
	case errors.As(err, &known):
		return known
	case errors.Is(err, storage.ErrObjectNotExist), errors.Is(err, storage.ErrBucketNotExist):
		status = http.StatusNotFound
	case errors.As(err, &amazon):
		status = amazon.HTTPStatusCode()
	case errors.As(err, &google):
		status = google.Code
	case errors.As(err, &azure):
		status = azure.StatusCode
	}
	switch {
	case status == http.StatusBadRequest:
		// Stores say this of an expired token or a wrong region. It tells nothing of the object.
		return &artifact.Error{Result: artifact.Result{
			Outcome: artifact.Inconclusive,
			Cause:   "answered 400: check Sluice's credentials, endpoint and region for this store",
		}}
	case status >= http.StatusMultipleChoices:
		return artifact.StatusError(status)
	}
	return err
}
