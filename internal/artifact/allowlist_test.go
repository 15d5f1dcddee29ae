package artifact

import (
	"context"
	"encoding/json"
	"net/netip"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCheck(t *testing.T) {
	list, err := NewAllowList([]AllowEntry{
		{Prefix: "http://10.0.0.1/jars"},
		{Prefix: "http://127.0.0.1:8080/", Namespaces: []string{"other"}},
		{Prefix: "s3://jars/team/"},
		{Prefix: "abfss://jars@acme.dfs.core.windows.net/"},
	})
	require.NoError(t, err)
	for _, uri := range []string{
		"https://jars.example.com/a.jar", "local:///opt/a.jar", "HTTP://10.0.0.1:80/jars/a.jar",
		"http://10.0.0.1/jars/group%2Fa.jar", "http://10.0.0.1/jars/a..b.jar", "http://[::ffff:10.0.0.1]/jars/a.jar",
		"s3a://jars/team/a.jar", "s3p://jars/team", "abfss://jars@acme.dfs.core.windows.net/a.jar",
	} {
		assert.Equal(t, Result{}, list.Check("etl", uri), uri)
	}
	for prefix, uris := range map[string][]string{
		"http://10.0.0.1/": {
			"http://10.0.0.1/jars-private/a.jar", "http://10.0.0.1/JARS/a.jar", "http://10.0.0.1/jars%2Fa.jar",
			"http://10.0.0.1/jars/../a", "http://10.0.0.1/jars/%2e%2E/a", "http://10.0.0.1/jars/..%2Fa",
			"http://10.0.0.1/jars/..;/a", `http://10.0.0.1/jars/x\..\..\a`, "http://10.0.0.1/jars/%252e%252e%252fa",
			"http://10.0.0.1/?/jars/", "http://example.com@10.0.0.1/a",
		},
		"http://10.0.0.1:81/":                   {"http://10.0.0.1:81/jars/a.jar"},
		"https://10.0.0.1/":                     {"https://10.0.0.1/jars/a.jar"},
		"http://127.0.0.1:8080/":                {"http://127.0.0.1:8080/a.jar"},
		"http://[::1]/":                         {"http://[::1]/a.jar"},
		"s3://jars/":                            {"s3a://jars/teams/a.jar"},
		"s3://jars-2/":                          {"s3://jars-2/team/a.jar"},
		"gs://jars/":                            {"gs://jars/team/a.jar"},
		"abfss://hr@acme.dfs.core.windows.net/": {"abfss://hr@acme.dfs.core.windows.net/a.jar"},
		"": {
			"", "/a.jar", "file:///a.jar", "ftp://example.com/a", "http:///a", "http://a b/", "http://127.1/",
			"http://0x7f000001/", "http://example.com:99999/", "http://169.254.1.1/", "http://[fe80::1%25eth0]/",
			"s3://jars/team/../../x", "abfss://acme/a",
		},
	} {
		for _, uri := range uris {
			result := list.Check("etl", uri)
			assert.Equal(t, NotAllowed, result.Outcome, uri)
			require.Equal(t, prefix, result.AllowPrefix, uri)
			if prefix != "" {
				widened, err := NewAllowList([]AllowEntry{{Prefix: prefix}})
				require.NoError(t, err)
				assert.Equal(t, Result{}, widened.Check("etl", uri), "the suggested entry admits %s", uri)
			}
		}
	}
	assert.Equal(t, Result{}, list.Check("other", "http://127.0.0.1:8080/a.jar"))
}

func TestMostSpecificEntryWins(t *testing.T) {
	list, err := NewAllowList([]AllowEntry{
		{Prefix: "https://repo.example/", SecretName: "all"},
		{Prefix: "https://repo.example/", SecretName: "etl", Namespaces: []string{"etl"}},
		{Prefix: "https://repo.example/deep/", SecretName: "deep"},
	})
	require.NoError(t, err)
	for _, row := range [][3]string{
		{"hr", "https://REPO.example./a", "all"},
		{"etl", "https://repo.example/a", "etl"},
		{"etl", "https://repo.example/deep/a", "deep"},
		{"etl", "https://repo.example.test/a", ""},
		{"etl", "https://repo.example@other.test/a", ""},
		{"etl", "http://repo.example/a", ""},
	} {
		target, err := list.admit(row[0], row[1])
		require.NoError(t, err)
		assert.Equal(t, row[2], target.secretName(), row)
	}
}

func TestBadSettings(t *testing.T) {
	for cause, entry := range map[string]AllowEntry{
		"scheme":      {Prefix: "repo.example/jars"},
		"wildcard":    {Prefix: "https://*.example/"},
		"credentials": {Prefix: "https://me:hunter2@repo.example/"},
		"query":       {Prefix: "https://repo.example/?token=hunter2"},
		`".."`:        {Prefix: "https://repo.example/a/../b"},
		"never dials": {Prefix: "http://169.254.1.1/"},
		"namespace":   {Prefix: "s3://jars", Namespaces: []string{""}},
		"secretName":  {Prefix: "s3://jars", SecretName: "other/name"},
	} {
		_, err := NewAllowList([]AllowEntry{{Prefix: "s3://fine"}, entry})
		require.ErrorContains(t, err, cause)
		require.ErrorContains(t, err, "artifacts.allow[1]")
		assert.NotContains(t, err.Error(), "hunter2")
	}
	_, err := NewClient(Options{Settings: Settings{S3: S3Settings{Endpoint: "minio:9000"}}})
	require.ErrorContains(t, err, "artifacts.s3.endpoint")
}

func TestEntryJSON(t *testing.T) {
	var entries []AllowEntry
	require.NoError(t,
		json.Unmarshal([]byte(`["s3://a", {"prefix": "s3://b", "namespaces": ["etl"], "secretName": "s"}]`), &entries))
	assert.Equal(t, []AllowEntry{
		{Prefix: "s3://a"},
		{Prefix: "s3://b", Namespaces: []string{"etl"}, SecretName: "s"},
	}, entries)
	require.ErrorContains(t, json.Unmarshal([]byte(`[{"prefix": "s3://b", "namespace": "etl"}]`), &entries),
		`unknown field "namespace"`)
}

func TestIPClasses(t *testing.T) {
	for want, addresses := range map[ipClass]string{
		public: "11.0.0.1 172.32.0.1 2600::1 64:ff9b::b00:1 ::ffff:11.0.0.1",
		private: "127.0.0.1 ::1 10.1.2.3 172.16.0.1 192.168.0.1 100.64.0.1 240.0.0.1 fd12::1 fec0::1 64:ff9b::a00:1 " +
			"2002:a00:1:: ::11.0.0.1",
		forbidden: "169.254.169.254 ::ffff:169.254.169.254 64:ff9b::a9fe:a9fe 64:ff9b:1::a9fe:a9fe 2002:a9fe:a9fe:: " +
			"::169.254.1.1 fe80::1%eth0 0.0.0.0 0.1.2.3 :: 224.0.0.1 ff02::1 255.255.255.255 " +
			"100.100.100.200 168.63.129.16 fd00:ec2::254",
	} {
		for address := range strings.FieldsSeq(addresses) {
			assert.Equal(t, want, classifyIP(netip.MustParseAddr(address)), address)
		}
	}
}

func TestEveryAddressOfANameIsChecked(t *testing.T) {
	answering := func(addresses ...string) *network {
		return &network{lookup: func(context.Context, string, string) ([]netip.Addr, error) { return ips(addresses...), nil }}
	}
	_, err := answering(publicIP, "10.0.0.1").resolve(t.Context(), "name", public)
	require.ErrorIs(t, err, errPrivate)
	_, err = answering("10.0.0.1", "169.254.1.1").resolve(t.Context(), "name", private)
	require.ErrorContains(t, err, "never dials")
}

func TestRedact(t *testing.T) {
	for uri, want := range map[string]string{
		"https://me:secret@host/a.jar?sig=secret#secret": "https://host/a.jar",
		"https://host/a@1.jar?mail=a@b":                  "https://host/a@1.jar",
		"https://me:se@cret@host/%zz?secret":             "https://host/%zz",
		"https://me:se/cret@host/a.jar":                  "https://host/a.jar",
		"https://me:123/secret@host/a.jar":               "https://host/a.jar",
		"https://me:se?cret@host/a.jar":                  "https://",
		"https:/me:secret@host/a.jar":                    "https:/host/a.jar",
		"me:secret@host/a.jar":                           "host/a.jar",
		"//me:secret@host/a.jar":                         "host/a.jar",
		" https://secret@host/a.jar":                     " https://host/a.jar",
		"s3://KEY:se/cret@bucket/a.jar":                  "s3://bucket/a.jar",
		"abfss://jars@acme.dfs.example/a?sig=secret":     "abfss://jars@acme.dfs.example/a",
		"abfss://jars:secret@acme.dfs.example/a":         "abfss://acme.dfs.example/a",
		"local:///opt/a@1.jar":                           "local:///opt/a@1.jar",
		"":                                               "",
	} {
		assert.Equal(t, want, Redact(uri), uri)
	}
}
