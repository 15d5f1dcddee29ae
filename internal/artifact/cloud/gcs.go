package cloud

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"hash"
	"hash/crc32"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"

	"github.com/sluice-operator/sluice/internal/artifact"
)

const (
	googleEndpoint = "https://storage.googleapis.com"
	googleScope    = "https://www.googleapis.com/auth/devstorage.read_only"
	// googleKeyFile is the key under which a Secret holds a service account.
	googleKeyFile = "service-account.json"
	tokenTimeout  = 30 * time.Second
)

func googleIdentity() (oauth2.TokenSource, error) {
	ctx := context.WithValue(context.Background(), oauth2.HTTPClient, &http.Client{Timeout: tokenTimeout})
	return google.DefaultTokenSource(ctx, googleScope)
}

// gcsBucket sends its two kinds of GET request itself. Google's storage client would bring gRPC and OpenTelemetry
// into the binary.
type gcsBucket struct {
	client   *http.Client
	endpoint *url.URL
	name     string
}

func (o *opener) openGCS(ctx context.Context, ref artifact.BucketRef) (artifact.Bucket, error) {
	token, err := o.googleToken(ctx, ref)
	if err != nil {
		return nil, err
	}
	endpoint, err := url.Parse(cmp.Or(ref.Settings.GCS.Endpoint, googleEndpoint))
	transport := &oauth2.Transport{Source: oauth2.StaticTokenSource(token), Base: ref.Transport}
	return gcsBucket{client: httpClient(transport), endpoint: endpoint, name: ref.Name}, err
}

func (o *opener) googleToken(ctx context.Context, ref artifact.BucketRef) (*oauth2.Token, error) {
	fetch := o.ownGoogleToken
	if secret := ref.Credentials; secret != nil {
		account, err := google.JWTConfigFromJSON([]byte(secret.Get(googleKeyFile)), googleScope)
		if err != nil {
			return nil, secret.MissingKeysError(googleKeyFile)
		}
		client := httpClient(ref.Transport)
		client.Timeout = tokenTimeout
		fetch = account.TokenSource(context.WithValue(ctx, oauth2.HTTPClient, client)).Token
	}
	token, err := callWithContext(ctx, fetch)
	if err != nil {
		return nil, noIdentityError("Google Cloud")
	}
	return token, nil
}

func (o *opener) ownGoogleToken() (*oauth2.Token, error) {
	source, err := o.googleIdentity()
	if err != nil {
		return nil, err
	}
	return source.Token()
}

// Read uses the XML API, which is at the root of the endpoint's host.
func (b gcsBucket) Read(ctx context.Context, key string, offset, length int64) (io.ReadCloser, int64, error) {
	address := b.endpoint.Scheme + "://" + b.endpoint.Host + "/" + b.name + "/" + url.PathEscape(key)
	response, err := b.get(ctx, address, artifact.RangeHeader(offset, length))
	if err != nil {
		return nil, 0, err
	}
	if response.StatusCode == http.StatusPartialContent {
		return response.Body, objectSize(response.ContentLength, response.Header.Get("Content-Range")), nil
	}
	if offset > 0 {
		response.Body.Close()
		return nil, 0, errMalformedAnswer
	}
	return withChecksum(response), response.ContentLength, nil
}

// Check uses the JSON API.
func (b gcsBucket) Check(ctx context.Context, prefix string) error {
	address := b.endpoint.JoinPath("storage/v1/b", b.name, "o")
	address.RawQuery = "maxResults=1&prefix=" + url.QueryEscape(prefix)
	response, err := b.get(ctx, address.String(), "")
	if err != nil {
		return err
	}
	return response.Body.Close()
}

func (b gcsBucket) get(ctx context.Context, address, byteRange string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	if byteRange != "" {
		request.Header.Set("Range", byteRange)
	}
	response, err := b.client.Do(request)
	if err == nil && response.StatusCode >= http.StatusMultipleChoices {
		response.Body.Close()
		return nil, refusalError(response.StatusCode)
	}
	return response, err
}

var crc32cHash = regexp.MustCompile(`crc32c=([^,\s]+)`)

// withChecksum returns the body of a whole object, which fails at its end if it does not match the store's checksum.
func withChecksum(response *http.Response) io.ReadCloser {
	header := response.Header
	stored := crc32cHash.FindStringSubmatch(strings.Join(header.Values("X-Goog-Hash"), ","))
	// The checksum is that of the stored bytes, and Google decompresses an object that is stored with gzip.
	decompressed := header.Get("X-Goog-Stored-Content-Encoding") == "gzip" && header.Get("Content-Encoding") != "gzip"
	if stored == nil || decompressed {
		return response.Body
	}
	return checkedBody{response.Body, crc32.New(crc32.MakeTable(crc32.Castagnoli)), stored[1]}
}

type checkedBody struct {
	io.ReadCloser
	sum hash.Hash
	// want is in base64.
	want string
}

func (b checkedBody) Read(p []byte) (int, error) {
	n, err := io.TeeReader(b.ReadCloser, b.sum).Read(p)
	if errors.Is(err, io.EOF) && base64.StdEncoding.EncodeToString(b.sum.Sum(nil)) != b.want {
		return n, errMalformedAnswer
	}
	return n, err
}
