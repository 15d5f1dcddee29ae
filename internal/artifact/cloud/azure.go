package cloud

import (
	"context"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
	"gocloud.dev/blob"
	"gocloud.dev/blob/azureblob"

	"github.com/sluice-operator/sluice/internal/artifact"
)

const azureScope = "https://storage.azure.com/.default"

func azureIdentity() (azcore.TokenCredential, error) {
	return azidentity.NewDefaultAzureCredential(nil)
}

func (o *opener) openAzure(ctx context.Context, ref artifact.BucketRef) (*blob.Bucket, error) {
	client, err := o.azureClient(ctx, ref)
	if err != nil {
		return nil, err
	}
	return azureblob.OpenBucket(ctx, client, nil)
}

func (o *opener) azureClient(ctx context.Context, ref artifact.BucketRef) (*container.Client, error) {
	account, _, _ := strings.Cut(ref.AzureHost, ".")
	// The Data Lake and Blob services of an account hold the same data.
	service := "https://" + strings.Replace(ref.AzureHost, ".dfs.", ".blob.", 1)
	if endpoint := ref.Settings.Azure.Endpoint; endpoint != "" {
		service = strings.TrimSuffix(endpoint, "/") + "/" + account
	}
	address := service + "/" + ref.Name
	options := &container.ClientOptions{ClientOptions: azcore.ClientOptions{
		Transport: httpClient(ref.Transport),
		Retry:     policy.RetryOptions{MaxRetries: -1},
	}}

	secret := ref.Credentials
	if secret == nil {
		identity, err := o.azureIdentity()
		if err == nil {
			_, err = identity.GetToken(ctx, policy.TokenRequestOptions{Scopes: []string{azureScope}})
		}
		if err != nil {
			return nil, noIdentityError("Azure")
		}
		return container.NewClient(address, identity, options)
	}
	if token := secret.Get("AZURE_STORAGE_SAS_TOKEN"); token != "" {
		return container.NewClientWithNoCredential(address+"?"+strings.TrimPrefix(token, "?"), options)
	}
	key := secret.Get("AZURE_STORAGE_KEY")
	shared, err := container.NewSharedKeyCredential(account, key)
	if err != nil || key == "" {
		return nil, secret.MissingKeysError("AZURE_STORAGE_KEY or AZURE_STORAGE_SAS_TOKEN")
	}
	return container.NewClientWithSharedKeyCredential(address, shared, options)
}
