package cloud

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"k8s.io/utils/ptr"

	"github.com/sluice-operator/sluice/internal/artifact"
)

const azureScope = "https://storage.azure.com/.default"

func azureIdentity() (azcore.TokenCredential, error) {
	return azidentity.NewDefaultAzureCredential(nil)
}

// azureContainer has one of three kinds of credential.
type azureContainer struct {
	url     string
	options *blob.ClientOptions

	identity  azcore.TokenCredential
	sharedKey *blob.SharedKeyCredential
	sasToken  string
}

func (o *opener) openAzure(ctx context.Context, ref artifact.BucketRef) (artifact.Bucket, error) {
	account, _, _ := strings.Cut(ref.AzureHost, ".")
	// The Data Lake and Blob services of an account hold the same data.
	service := "https://" + strings.Replace(ref.AzureHost, ".dfs.", ".blob.", 1)
	if endpoint := ref.Settings.Azure.Endpoint; endpoint != "" {
		service = strings.TrimSuffix(endpoint, "/") + "/" + account
	}
	c := &azureContainer{url: service + "/" + ref.Name, options: &blob.ClientOptions{}}
	c.options.Transport = httpClient(ref.Transport)
	c.options.Retry.MaxRetries = -1

	var err error
	secret := ref.Credentials
	if secret == nil {
		c.identity, err = o.azureIdentity()
		if err == nil {
			_, err = c.identity.GetToken(ctx, policy.TokenRequestOptions{Scopes: []string{azureScope}})
		}
		if err != nil {
			return nil, noIdentityError("Azure")
		}
		return c, nil
	}
	if token := secret.Get("AZURE_STORAGE_SAS_TOKEN"); token != "" {
		c.sasToken = strings.TrimPrefix(token, "?")
		return c, nil
	}
	key := secret.Get("AZURE_STORAGE_KEY")
	c.sharedKey, err = blob.NewSharedKeyCredential(account, key)
	if err != nil || key == "" {
		return nil, secret.MissingKeysError("AZURE_STORAGE_KEY or AZURE_STORAGE_SAS_TOKEN")
	}
	return c, nil
}

func (c *azureContainer) Read(ctx context.Context, key string, offset, length int64) (io.ReadCloser, int64, error) {
	// To the SDK, a count of zero means the rest of the blob.
	response, err := c.get(ctx, "/"+url.PathEscape(key), "", blob.HTTPRange{Offset: offset, Count: max(length, 0)})
	if err != nil {
		return nil, 0, err
	}
	// Every blob has this header, so an answer without it is something else, such as a gateway's page.
	if response.LastModified == nil {
		response.Body.Close()
		return nil, 0, errMalformedAnswer
	}
	return response.Body, objectSize(ptr.Deref(response.ContentLength, 0), ptr.Deref(response.ContentRange, "")), nil
}

// Check sends a List Blobs request through the blob client, which signs any GET request. The SDK's container client
// would bring Apache Arrow into the binary.
func (c *azureContainer) Check(ctx context.Context, prefix string) error {
	ctx = policy.WithHTTPHeader(ctx, http.Header{"Accept": {"application/xml"}})
	query := "restype=container&comp=list&maxresults=1"
	if prefix != "" {
		query += "&prefix=" + url.QueryEscape(prefix)
	}
	response, err := c.get(ctx, "", query, blob.HTTPRange{})
	if err != nil {
		return err
	}
	return response.Body.Close()
}

func (c *azureContainer) get(
	ctx context.Context, path, query string, byteRange blob.HTTPRange,
) (blob.DownloadStreamResponse, error) {
	query = strings.Trim(query+"&"+c.sasToken, "&")
	client, err := c.client(strings.TrimSuffix(c.url+path+"?"+query, "?"))
	if err != nil {
		return blob.DownloadStreamResponse{}, err
	}
	response, err := client.DownloadStream(ctx, &blob.DownloadStreamOptions{Range: byteRange})
	if err == nil && response.Body == nil { // The SDK takes a 304 for a success.
		err = errMalformedAnswer
	}
	return response, fromSDKError(err)
}

func (c *azureContainer) client(address string) (*blob.Client, error) {
	switch {
	case c.identity != nil:
		return blob.NewClient(address, c.identity, c.options)
	case c.sharedKey != nil:
		return blob.NewClientWithSharedKeyCredential(address, c.sharedKey, c.options)
	default:
		return blob.NewClientWithNoCredential(address, c.options)
	}
}
