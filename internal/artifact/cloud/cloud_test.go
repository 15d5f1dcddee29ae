package cloud

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/oauth2"

	"github.com/sluice-operator/sluice/internal/artifact"
	"github.com/sluice-operator/sluice/internal/artifact/artifacttest"
)

// jar is large enough to take several ranges.
var jar = func() []byte {
	classes := make([]string, 3000)
	for i := range classes {
		classes[i] = fmt.Sprintf("com.acme.generated.Class%d", i)
	}
	return artifacttest.Jar("com.acme.Orders", classes...)
}()

func serve(t *testing.T, handler http.HandlerFunc) string {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

type loopbackOnly struct{ http.RoundTripper }

func (l loopbackOnly) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Hostname() != "127.0.0.1" {
		return nil, errors.New("tests reach loopback only")
	}
	return l.RoundTripper.RoundTrip(r)
}

// withoutIdentity replaces the SDKs' searches for credentials, which end at a metadata service.
func withoutIdentity() *opener {
	none := errors.New("no identity")
	return &opener{
		awsIdentity:    func() (aws.Config, error) { return aws.Config{}, none },
		googleIdentity: func() (oauth2.TokenSource, error) { return nil, none },
		azureIdentity:  func() (azcore.TokenCredential, error) { return nil, none },
	}
}

// newClient lists the roots with the secret, or with none if that is nil.
func newClient(t *testing.T, o *opener, endpoint string, secret map[string]string, roots ...string) *artifact.Client {
	t.Helper()
	trap := serve(t, func(_ http.ResponseWriter, r *http.Request) { t.Errorf("an SDK asked for metadata: %s", r.URL) })
	t.Setenv("GCE_METADATA_HOST", strings.TrimPrefix(trap, "http://"))
	t.Setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT", trap)
	settings := artifact.Settings{
		S3:    artifact.S3Settings{Endpoint: endpoint, PathStyle: true},
		GCS:   artifact.GCSSettings{Endpoint: endpoint},
		Azure: artifact.AzureSettings{Endpoint: endpoint},
	}
	for _, root := range roots {
		entry := artifact.AllowEntry{Prefix: root}
		if secret != nil {
			entry.SecretName = "store"
		}
		settings.Allow = append(settings.Allow, entry)
	}
	client, err := artifact.NewClient(artifact.Options{
		Settings: settings,
		Secret: func(context.Context, string) (map[string][]byte, error) {
			data := map[string][]byte{}
			for key, value := range secret {
				data[key] = []byte(value)
			}
			return data, nil
		},
		Buckets: func(ctx context.Context, ref artifact.BucketRef) (artifact.Bucket, error) {
			ref.Transport = loopbackOnly{ref.Transport}
			return o.open(ctx, ref)
		},
	})
	require.NoError(t, err)
	return client
}

// exercise probes and downloads from a store in which the bucket "jars" holds job.jar, "locked" refuses access, and
// "absent" does not exist. The root has a %s in place of the bucket.
func exercise(t *testing.T, o *opener, endpoint string, secret map[string]string, root string) {
	t.Helper()
	jars := fmt.Sprintf(root, "jars")
	absent := fmt.Sprintf(root, "absent")
	locked := fmt.Sprintf(root, "locked")
	client := newClient(t, o, endpoint, secret, jars, absent, locked)
	// A query must never reach an SDK, which could read options from it.
	request := artifact.Request{URI: jars + "job.jar?endpoint=http://127.0.0.1:1", EntryClass: "com.acme.generated.Class7"}
	require.Equal(t,
		artifact.Result{Outcome: artifact.Found, Jar: &artifact.Jar{MainClass: "com.acme.Orders", HasEntryClass: true}},
		client.Probe(t.Context(), request))

	body, err := client.Open(t.Context(), request)
	require.NoError(t, err)
	data, err := io.ReadAll(body)
	require.NoError(t, err)
	require.NoError(t, body.Close())
	assert.True(t, bytes.Equal(jar, data))

	for uri, want := range map[string]artifact.Outcome{
		jars + "other.jar": artifact.NotFound, absent + "job.jar": artifact.NotFound, locked + "job.jar": artifact.Denied,
	} {
		assert.Equal(t, want, client.Probe(t.Context(), artifact.Request{URI: uri}).Outcome, uri)
	}
	for uri, want := range map[string]artifact.Outcome{
		jars + "ha": artifact.Found, absent + "ha": artifact.NotFound, locked + "ha": artifact.Denied,
		fmt.Sprintf(root, "unlisted"): artifact.NotAllowed, "file:///ha": artifact.NotTried,
	} {
		assert.Equal(t, want, client.ProbeBucket(t.Context(), "etl", uri).Outcome, uri)
	}
}

// guarded refuses the bucket "locked", and any request that has the proof neither in its Authorization header nor in
// its query.
func guarded(proof string, next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, "/locked") || !strings.Contains(r.Header.Get("Authorization")+r.URL.RawQuery, proof) {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		next(w, r)
	}
}

func serveJar(w http.ResponseWriter, r *http.Request) {
	http.ServeContent(w, r, "", time.Unix(1, 0), bytes.NewReader(jar))
}

func TestS3(t *testing.T) {
	backend := s3mem.New()
	require.NoError(t, backend.CreateBucket("jars"))
	_, err := backend.PutObject("jars", "job.jar", map[string]string{}, bytes.NewReader(jar), int64(len(jar)), nil)
	require.NoError(t, err)
	store := gofakes3.New(backend).Server()
	endpoint := serve(t, guarded("Credential=KEY/", func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/jars") && !strings.Contains(r.Header.Get("Authorization"), "/eu-west-1/") {
			w.Header().Set("X-Amz-Bucket-Region", "eu-west-1")
			w.WriteHeader(http.StatusMovedPermanently)
			return
		}
		store.ServeHTTP(w, r)
	}))
	exercise(t, withoutIdentity(), endpoint, map[string]string{
		"AWS_ACCESS_KEY_ID": "KEY", "AWS_SECRET_ACCESS_KEY": "s",
	}, "s3a://%s/")

	o := withoutIdentity()
	o.awsIdentity = func() (aws.Config, error) {
		return aws.Config{Credentials: credentials.NewStaticCredentialsProvider("KEY", "s", "")}, nil
	}
	exercise(t, o, endpoint, nil, "s3://%s/")
}

func TestGCS(t *testing.T) {
	endpoint := serve(t, guarded("Bearer granted", func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/jars/job.jar":
			serveJar(w, r)
		case "/storage/v1/b/jars/o":
			fmt.Fprint(w, `{"kind": "storage#objects"}`)
		default:
			http.NotFound(w, r)
		}
	}))
	tokens := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"access_token": "granted", "token_type": "Bearer", "expires_in": 3600}`)
	})
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	account, err := json.Marshal(map[string]string{
		"type": "service_account", "client_email": "sluice@example.test", "token_uri": tokens,
		"private_key": string(pem.EncodeToMemory(&pem.Block{
			Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key),
		})),
	})
	require.NoError(t, err)
	exercise(t, withoutIdentity(), endpoint, map[string]string{googleKeyFile: string(account)}, "gs://%s/")
}

// withGoogleToken gives Sluice an identity of its own in Google Cloud.
func withGoogleToken() *opener {
	o := withoutIdentity()
	o.googleIdentity = func() (oauth2.TokenSource, error) {
		return oauth2.StaticTokenSource(&oauth2.Token{AccessToken: "own"}), nil
	}
	return o
}

func TestABucketIsListedUnderTheAllowedPrefixOnly(t *testing.T) {
	for root, want := range map[string]url.Values{
		"s3://jars/team/": {"prefix": {"team/"}, "max-keys": {"1"}, "list-type": {"2"}},
		"gs://jars/team/": {"prefix": {"team/"}, "maxResults": {"1"}},
		fmt.Sprintf(azureRoot, "jars") + "team/": {
			"prefix": {"team/"}, "maxresults": {"1"}, "restype": {"container"}, "comp": {"list"}, "sig": {"s"},
		},
	} {
		queries := make(chan url.Values, 1)
		endpoint := serve(t, func(w http.ResponseWriter, r *http.Request) {
			queries <- r.URL.Query()
			w.WriteHeader(http.StatusBadRequest)
		})
		secret := map[string]string{
			"AWS_ACCESS_KEY_ID": "KEY", "AWS_SECRET_ACCESS_KEY": "s", "AZURE_STORAGE_SAS_TOKEN": "sig=s",
		}
		if strings.HasPrefix(root, "gs:") {
			secret = nil
		}
		result := newClient(t, withGoogleToken(), endpoint, secret, root).ProbeBucket(t.Context(), "etl", root+"ha")
		require.Contains(t, result.Cause, "answered 400: check Sluice's credentials", root)
		assert.Subset(t, <-queries, want, root)
	}
}

const azureRoot = "abfss://%s@acme.dfs.example.test/"

func TestAzure(t *testing.T) {
	store := func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/acme/jars/job.jar":
			r.Header.Set("Range", r.Header.Get("X-Ms-Range"))
			serveJar(w, r)
		case "/acme/jars":
			w.Header().Set("Content-Type", "application/xml")
			fmt.Fprint(w, `<EnumerationResults><Blobs/><NextMarker/></EnumerationResults>`)
		default:
			http.NotFound(w, r)
		}
	}
	exercise(t, withoutIdentity(), serve(t, guarded("SharedKey acme:", store)), map[string]string{
		"AZURE_STORAGE_KEY": "a2V5",
	}, azureRoot)
	exercise(t, withoutIdentity(), serve(t, guarded("sig=s", store)), map[string]string{
		"AZURE_STORAGE_SAS_TOKEN": "?sig=s",
	}, azureRoot)
}

func TestAzureAnswerWithoutHeaders(t *testing.T) {
	endpoint := serve(t, func(http.ResponseWriter, *http.Request) {})
	root := fmt.Sprintf(azureRoot, "jars")
	client := newClient(t, withoutIdentity(), endpoint, map[string]string{"AZURE_STORAGE_KEY": "a2V5"}, root)
	_, err := client.Open(t.Context(), artifact.Request{URI: root + "job.jar"})
	require.ErrorContains(t, err, "no usable answer")
}

func TestMissingCredentialsAreInconclusive(t *testing.T) {
	endpoint := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("request without credentials: %s", r.URL)
	})
	for _, root := range []string{"s3://jars/", "gs://jars/", fmt.Sprintf(azureRoot, "jars")} {
		for cause, secret := range map[string]map[string]string{"workload identity": nil, `Secret "store" has no valid`: {}} {
			result := newClient(t, withoutIdentity(), endpoint, secret, root).Probe(t.Context(), artifact.Request{
				URI: root + "job.jar",
			})
			assert.Equal(t, artifact.Inconclusive, result.Outcome, root)
			assert.Contains(t, result.Cause, cause, root)
		}
	}
}
