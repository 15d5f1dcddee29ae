package artifact

import (
	"context"
	"io"
	"net/http"
	"strings"
)

// Store is a kind of object store.
type Store string

// The object stores.
const (
	S3    Store = "s3"
	GCS   Store = "gs"
	Azure Store = "abfss"
)

// BucketOpener opens a bucket that the allow-list admits. Package cloud has the implementation.
type BucketOpener func(context.Context, BucketRef) (Bucket, error)

// BucketRef describes a bucket to a BucketOpener. It omits the user's URL, whose query could set an SDK's options.
type BucketRef struct {
	Store Store
	// Name is the name of the bucket, or of the Azure container.
	Name string
	// AzureHost is account.dfs.core.windows.net or the like.
	AzureHost string
	Settings  Settings
	// Credentials is nil if Sluice's own identity is to be used.
	Credentials *Credentials
	// Transport carries every request to the store.
	Transport http.RoundTripper
}

// Bucket is an open bucket. Its methods report a store's refusal as a StatusError.
type Bucket interface {
	// Read returns a range of an object, to its end if length is negative, and the size of the whole object.
	Read(ctx context.Context, key string, offset, length int64) (body io.ReadCloser, size int64, err error)
	// Check fails unless the bucket exists and the keys under the prefix may be listed.
	Check(ctx context.Context, prefix string) error
}

// Credentials is the Secret of an allow-list entry.
type Credentials struct {
	secretName string
	data       map[string][]byte
}

// Get returns a key's value, without the line break that a Secret made from a file often ends in.
func (c Credentials) Get(key string) string { return strings.TrimRight(string(c.data[key]), "\r\n") }

// MissingKeysError returns the error for a Secret that lacks the keys that are needed.
func (c Credentials) MissingKeysError(keys string) error {
	return Errorf(Inconclusive, "could not be tried, as Sluice's Secret %q has no valid %s", c.secretName, keys)
}

func (c *Client) credentials(ctx context.Context, name string) (Credentials, error) {
	if c.options.Secret == nil {
		return Credentials{}, Errorf(Inconclusive,
			"could not be tried, as it needs Sluice's Secret %q, which is not available here", name)
	}
	data, err := c.options.Secret(ctx, name)
	if err != nil {
		return Credentials{}, Errorf(Inconclusive, "could not be tried, as Sluice cannot read its Secret %q (%v)", name, err)
	}
	return Credentials{secretName: name, data: data}, nil
}

func (c *Client) openBucket(ctx context.Context, t target) (Bucket, error) {
	if c.options.Buckets == nil {
		return nil, Errorf(Inconclusive, "could not be tried, as object stores are not available here")
	}
	ref := BucketRef{Store: t.store, Name: t.host, Settings: c.options.Settings, Transport: c.network}
	if t.store == Azure {
		ref.Name = t.container
		ref.AzureHost = t.host
	}
	if name := t.secretName(); name != "" {
		credentials, err := c.credentials(ctx, name)
		if err != nil {
			return nil, err
		}
		ref.Credentials = &credentials
	}
	return c.options.Buckets(ctx, ref)
}

type objectSource struct {
	Bucket
	key string
}

func (c *Client) objectSource(ctx context.Context, t target) (source, error) {
	if t.key() == "" {
		return nil, Errorf(NotFound, "names a bucket, but no object in it")
	}
	bucket, err := c.openBucket(ctx, t)
	return objectSource{bucket, t.key()}, err
}

func (s objectSource) read(ctx context.Context, offset, length int64) (part, error) {
	body, size, err := s.Read(ctx, s.key, offset, length)
	if err != nil {
		return part{}, readError(err, offset)
	}
	return part{ReadCloser: body, size: size, whole: length == toEnd}, nil
}

// ProbeBucket finds out whether the bucket of a state directory exists. Any other kind of address is NotTried.
func (c *Client) ProbeBucket(ctx context.Context, namespace, uri string) Result {
	if stores[schemeOf(uri)] == "" {
		return Result{}
	}
	t, err := c.allowList.admit(namespace, uri)
	if err != nil {
		return resultOf(err)
	}
	return c.probeOnce(ctx, cacheKey("bucket", t.entry.Prefix, t.secretName()), func(ctx context.Context) probeResult {
		bucket, err := c.openBucket(ctx, t)
		if err != nil {
			return failed(err)
		}
		// List only under the entry's prefix, because its credentials are often limited to that.
		if err := bucket.Check(ctx, t.entry.prefix.key()); err != nil {
			return failed(err)
		}
		return probeResult{Result: Result{Outcome: Found}, final: true}
	}).Result
}
