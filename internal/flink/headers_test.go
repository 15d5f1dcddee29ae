package flink_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
)

type keyValues = map[string]string

func (k headerLayers) cluster(t *testing.T, job *v1beta1.JobSpec) (*flink.Cluster, flink.Defaults) {
	defaults, err := flink.ParseDefaults(keyValues{
		flink.ConfigFile: string(specWith(t, k.ofDefaults, nil).FlinkConfiguration.Raw),
	})
	require.NoError(t, err)
	return flink.NewCluster("etl", "shared", &v1beta1.FlinkDeploymentSpec{
		CommonSpec: specWith(t, k.ofCluster, job),
	}, defaults), defaults
}

func specWith(t *testing.T, config keyValues, job *v1beta1.JobSpec) v1beta1.CommonSpec {
	data, err := json.Marshal(config)
	require.NoError(t, err)
	return v1beta1.CommonSpec{FlinkConfiguration: &runtime.RawExtension{Raw: data}, Job: job}
}

type headerLayers struct{ ofDefaults, ofCluster, ofJob keyValues }

func TestInheritedHeadersGoOnlyToTheirOwnersHosts(t *testing.T) {
	const (
		header = flink.KeyDownloadHeaders
		hosts  = flink.KeyHeaderHosts
		jar    = "https://jars.example.com/a.jar"
	)
	listing := func(list string) keyValues { return keyValues{header: "A:secret", hosts: list} }
	sent := keyValues{"A": "secret"}
	named := keyValues{hosts: "jars.example.com"}
	for name, c := range map[string]struct {
		headerLayers
		jar  string
		want keyValues
	}{
		"the job's own":               {headerLayers{ofJob: listing("")}, jar, sent},
		"the cluster's, with no list": {headerLayers{ofCluster: listing("")}, jar, nil},
		"the cluster's, listed":       {headerLayers{ofCluster: listing("a.example;JARS.example.com:443")}, jar, sent},
		"listed by the job":           {headerLayers{ofCluster: listing(""), ofJob: named}, jar, nil},
		"listed by the administrator": {
			headerLayers{ofDefaults: named, ofCluster: keyValues{header: "A:secret"}}, jar, nil,
		},
		"a default, listed": {
			headerLayers{ofDefaults: listing("jars.example.com"), ofCluster: keyValues{hosts: "b"}}, jar, sent,
		},
		"a default, listed by a cluster": {headerLayers{ofDefaults: listing("a.example"), ofCluster: named}, jar, nil},
		"plain http": {
			headerLayers{ofCluster: listing("jars.example.com")}, "http://jars.example.com/a.jar", nil,
		},
		"plain http, listed": {
			headerLayers{ofCluster: listing("http://jars:8081/")}, "http://jars:8081/a.jar", sent,
		},
		"another port": {
			headerLayers{ofCluster: listing("jars.example.com")}, "https://jars.example.com:8443/a.jar", nil,
		},
		"a longer name": {
			headerLayers{ofCluster: listing("jars.example.com")}, "https://jars.example.com.b.example/a.jar", nil,
		},
		"the name as a user": {
			headerLayers{ofCluster: listing("jars.example.com")}, "https://jars.example.com@b.example/a.jar", nil,
		},
		"a malformed list": {headerLayers{ofCluster: listing("jars.example.com/team")}, jar, nil},
		"one key a header": {
			headerLayers{
				keyValues{header + ".A": "secret"}, keyValues{header + ".B": "secret"}, keyValues{header + ".C": "own"},
			},
			jar, keyValues{"C": "own"},
		},
	} {
		cluster, defaults := c.cluster(t, nil)
		spec := &v1beta1.FlinkSessionJobSpec{CommonSpec: specWith(t, c.ofJob, &v1beta1.JobSpec{JarURI: c.jar})}
		headers := flink.SessionJarHeaders(flink.NewSessionJob("etl", "orders", spec, cluster, defaults), cluster)
		assert.Equal(t, c.want, headers.Send, name)
		assert.Equal(t, c.want["A"] == "", headers.Withheld != nil, name)

		if c.ofCluster == nil || c.ofDefaults[header] != "" {
			headers = flink.SessionJarHeaders(flink.NewSessionJob("etl", "orders", spec, nil, defaults), nil)
			assert.Equal(t, c.want, headers.Send, "%s, without the cluster", name)
		}
	}
}

func TestAnApplicationGetsDefaultHeadersOnlyForListedHosts(t *testing.T) {
	defaults := keyValues{flink.KeyArtifactHeaders: "A:secret", flink.KeyHeaderHosts: "jars.example.com"}
	withholds := func(jar string, own keyValues) bool {
		cluster, _ := headerLayers{ofDefaults: defaults, ofCluster: own}.cluster(t, &v1beta1.JobSpec{JarURI: jar})
		return cluster.WithholdsHeader(flink.KeyArtifactHeaders)
	}
	assert.False(t, withholds("https://jars.example.com/a.jar", nil))
	assert.False(t, withholds("https://b.example/a.jar", keyValues{flink.KeyArtifactHeaders: "A:own"}))
	assert.True(t, withholds("https://b.example/a.jar", keyValues{flink.KeyHeaderHosts: "b.example"}))
	assert.True(t, withholds("https://jars.example.com/a.jar", keyValues{
		"user.artifacts.artifact-list": "https://b.example/b.jar",
	}))
	assert.True(t, withholds("local:///a.jar", nil))
	assert.False(t, withholds("", keyValues{flink.KeyJars: "https://jars.example.com/a.jar"}))
	assert.True(t, withholds("", keyValues{
		flink.KeyJars: "https://b.example/a.jar", "user.artifacts.artifact-list": "https://jars.example.com/b.jar",
	}))
}
