package artifact

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/url"
)

// Settings is the chart's `artifacts` value.
type Settings struct {
	Allow []AllowEntry  `json:"allow,omitempty"`
	S3    S3Settings    `json:"s3,omitzero"`
	GCS   GCSSettings   `json:"gcs,omitzero"`
	Azure AzureSettings `json:"azure,omitzero"`
}

// S3Settings says where s3, s3a and s3p buckets are. The zero value means AWS.
type S3Settings struct {
	Endpoint  string `json:"endpoint,omitempty"`
	Region    string `json:"region,omitempty"`
	PathStyle bool   `json:"pathStyle,omitempty"`
}

// GCSSettings says where gs buckets are. The zero value means Google Cloud.
type GCSSettings struct {
	Endpoint string `json:"endpoint,omitempty"`
}

// AzureSettings says where abfss containers are. The zero value means the Blob service of the account in the address.
type AzureSettings struct {
	// Endpoint is followed by /<account>/<container>, as emulators expect.
	Endpoint string `json:"endpoint,omitempty"`
}

func (s Settings) checkEndpoints() error {
	for _, store := range []struct{ name, endpoint string }{
		{"s3", s.S3.Endpoint}, {"gcs", s.GCS.Endpoint}, {"azure", s.Azure.Endpoint},
	} {
		if store.endpoint == "" {
			continue
		}
		u, err := url.Parse(store.endpoint)
		if err != nil || u.Host == "" || u.User != nil || u.RawQuery != "" || defaultPorts[u.Scheme] == "" {
			return fmt.Errorf("artifacts.%s.endpoint: %q is not an http or https URL without credentials or a query",
				store.name, Redact(store.endpoint))
		}
	}
	return nil
}

// AllowEntry admits the addresses under a URL prefix.
type AllowEntry struct {
	Prefix string `json:"prefix"`
	// Namespaces, if any, are the only ones to which the entry applies.
	Namespaces []string `json:"namespaces,omitempty"`
	// SecretName names a Secret in Sluice's namespace that holds credentials for the prefix.
	SecretName string `json:"secretName,omitempty"`
}

// UnmarshalJSON also accepts a bare prefix. It refuses unknown fields, because a misspelt `namespaces` would open the
// entry to every namespace.
func (e *AllowEntry) UnmarshalJSON(data []byte) error {
	*e = AllowEntry{}
	if bytes.HasPrefix(data, []byte(`"`)) {
		return json.Unmarshal(data, &e.Prefix)
	}
	type fields AllowEntry
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode((*fields)(e)); err != nil {
		return fmt.Errorf("an allow-list entry is a URL prefix, or an object with prefix, namespaces and secretName: %w", err)
	}
	return nil
}
