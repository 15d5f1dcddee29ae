package cloud

import (
	"cmp"
	"context"
	"io"
	"net/http"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/sluice-operator/sluice/internal/artifact"
)

const defaultRegion = "us-east-1"

func awsIdentity() (aws.Config, error) {
	return config.LoadDefaultConfig(context.Background(), config.WithDefaultRegion(defaultRegion))
}

// s3Bucket finds a bucket in any region. When S3 refuses a request for the wrong region, it names the right one.
type s3Bucket struct {
	opener  *opener
	ref     artifact.BucketRef
	options s3.Options
}

func (o *opener) openS3(ctx context.Context, ref artifact.BucketRef) (artifact.Bucket, error) {
	identity, err := o.s3Identity(ctx, ref.Credentials)
	if err != nil {
		return nil, err
	}
	b := &s3Bucket{opener: o, ref: ref}
	b.options = s3.Options{
		Region:       cmp.Or(b.knownRegion(), ref.Settings.S3.Region, identity.Region, defaultRegion),
		Credentials:  identity.Credentials,
		UsePathStyle: ref.Settings.S3.PathStyle,
		HTTPClient:   httpClient(b),
		Retryer:      aws.NopRetryer{},
	}
	if endpoint := ref.Settings.S3.Endpoint; endpoint != "" {
		b.options.BaseEndpoint = &endpoint
	}
	return b, nil
}

func (o *opener) s3Identity(ctx context.Context, secret *artifact.Credentials) (aws.Config, error) {
	if secret != nil {
		id := secret.Get("AWS_ACCESS_KEY_ID")
		key := secret.Get("AWS_SECRET_ACCESS_KEY")
		if id == "" || key == "" {
			return aws.Config{}, secret.MissingKeysError("AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
		}
		return aws.Config{
			Credentials: credentials.NewStaticCredentialsProvider(id, key, secret.Get("AWS_SESSION_TOKEN")),
		}, nil
	}
	identity, err := o.awsIdentity()
	if err == nil {
		_, err = identity.Credentials.Retrieve(ctx)
	}
	if err != nil {
		return aws.Config{}, noIdentityError("AWS")
	}
	return identity, nil
}

// RoundTrip remembers the region that an answer names.
func (b *s3Bucket) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := b.ref.Transport.RoundTrip(request)
	if err == nil {
		if region := response.Header.Get("X-Amz-Bucket-Region"); region != "" {
			b.opener.s3Regions.Store(b.ref.Name, region)
		}
	}
	return response, err
}

func (b *s3Bucket) knownRegion() string {
	stored, _ := b.opener.s3Regions.Load(b.ref.Name)
	region, _ := stored.(string)
	return region
}

// inItsRegion makes a call, and repeats it once if its failure has revealed that the bucket is in another region.
func (b *s3Bucket) inItsRegion(call func(*s3.Client) error) error {
	err := call(s3.New(b.options))
	if region := b.knownRegion(); err != nil && region != "" && region != b.options.Region {
		b.options.Region = region
		err = call(s3.New(b.options))
	}
	return fromSDKError(err)
}

func (b *s3Bucket) Read(ctx context.Context, key string, offset, length int64) (io.ReadCloser, int64, error) {
	input := &s3.GetObjectInput{Bucket: &b.ref.Name, Key: &key}
	if byteRange := artifact.RangeHeader(offset, length); byteRange != "" {
		input.Range = &byteRange
	}
	var object *s3.GetObjectOutput
	err := b.inItsRegion(func(client *s3.Client) (err error) {
		object, err = client.GetObject(ctx, input)
		return err
	})
	if err != nil {
		return nil, 0, err
	}
	return object.Body, objectSize(aws.ToInt64(object.ContentLength), aws.ToString(object.ContentRange)), nil
}

func (b *s3Bucket) Check(ctx context.Context, prefix string) error {
	input := &s3.ListObjectsV2Input{Bucket: &b.ref.Name, MaxKeys: aws.Int32(1)}
	if prefix != "" {
		input.Prefix = &prefix
	}
	return b.inItsRegion(func(client *s3.Client) error {
		_, err := client.ListObjectsV2(ctx, input)
		return err
	})
}
