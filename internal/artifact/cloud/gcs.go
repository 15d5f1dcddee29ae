package cloud

import (
	"context"
	"net/http"
	"strings"
	"time"

	"cloud.google.com/go/storage"
	"gocloud.dev/blob"
	"gocloud.dev/blob/gcsblob"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"
	"google.golang.org/api/option"

	"github.com/sluice-operator/sluice/internal/artifact"
)

const (
	// googleKeyFile is the key under which a Secret holds a service account.
	googleKeyFile = "service-account.json"
	tokenTimeout  = 30 * time.Second
)

func googleIdentity() (oauth2.TokenSource, error) {
	ctx := context.WithValue(context.Background(), oauth2.HTTPClient, &http.Client{Timeout: tokenTimeout})
	return google.DefaultTokenSource(ctx, storage.ScopeReadOnly)
}

func (o *opener) openGCS(ctx context.Context, ref artifact.BucketRef) (*blob.Bucket, error) {
	token, err := o.googleToken(ctx, ref)
	if err != nil {
		return nil, err
	}
	transport := &oauth2.Transport{Source: oauth2.StaticTokenSource(token), Base: ref.Transport}
	options := []option.ClientOption{
		option.WithHTTPClient(httpClient(transport)),
		// The HTTP client authenticates. This keeps the SDK from looking for an identity of its own.
		option.WithoutAuthentication(),
	}
	if endpoint := ref.Settings.GCS.Endpoint; endpoint != "" {
		options = append(options, option.WithEndpoint(strings.TrimSuffix(endpoint, "/")+"/storage/v1/"))
	}
	client, err := storage.NewClient(ctx, options...)
	if err != nil {
		return nil, err
	}
	client.SetRetry(storage.WithPolicy(storage.RetryNever))
	return gcsblob.OpenBucket(ctx, nil, ref.Name, &gcsblob.Options{Client: client})
}

func (o *opener) googleToken(ctx context.Context, ref artifact.BucketRef) (*oauth2.Token, error) {
	fetch := o.ownGoogleToken
	if secret := ref.Credentials; secret != nil {
		account, err := google.JWTConfigFromJSON([]byte(secret.Get(googleKeyFile)), storage.ScopeReadOnly)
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
