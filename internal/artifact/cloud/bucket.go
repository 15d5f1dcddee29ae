package cloud

import (
	"context"
	"errors"
	"io"
	"net/http"

	"cloud.google.com/go/storage"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"gocloud.dev/blob"
	"google.golang.org/api/googleapi"

	"github.com/sluice-operator/sluice/internal/artifact"
)

// bucket is an artifact.Bucket in any of the stores.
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
		return nil, 0, fromSDKError(err)
	}
	return reader, reader.Size(), nil
}

func (b bucket) Check(ctx context.Context, prefix string) error {
	_, _, err := b.ListPage(ctx, blob.FirstPageToken, 1, &blob.ListOptions{Prefix: prefix})
	return fromSDKError(err)
}

// fromSDKError turns an SDK's report of an HTTP status into an artifact.Error. It does not use gocloud.dev's error
// codes, which take a 403 from Google, or a failed lookup of Azure's host, for "not found".
func fromSDKError(err error) error {
	if known, ok := errors.AsType[*artifact.Error](err); ok {
		return known
	}
	switch status := httpStatus(err); {
	case status == http.StatusBadRequest:
		// Stores answer 400 to an expired token or a wrong region, so it does not mean that the object is missing.
		return artifact.Errorf(artifact.Inconclusive,
			"answered 400: check Sluice's credentials, endpoint and region for this store")
	case status >= http.StatusMultipleChoices:
		return artifact.StatusError(status)
	default:
		return err
	}
}

// httpStatus returns zero for an error that has none.
func httpStatus(err error) int {
	if errors.Is(err, storage.ErrObjectNotExist) || errors.Is(err, storage.ErrBucketNotExist) {
		return http.StatusNotFound
	}
	if amazon, ok := errors.AsType[*awshttp.ResponseError](err); ok {
		return amazon.HTTPStatusCode()
	}
	if google, ok := errors.AsType[*googleapi.Error](err); ok {
		return google.Code
	}
	if azure, ok := errors.AsType[*azcore.ResponseError](err); ok {
		return azure.StatusCode
	}
	return 0
}
