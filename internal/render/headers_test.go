package render_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/render"
)

func TestDefaultHeadersReachOnlyAnApplicationOnAListedHost(t *testing.T) {
	defaults, err := flink.ParseDefaults(map[string]string{flink.ConfigFile: `
user.artifacts.http-headers: "Authorization:Bearer hunter2"
kubernetes.operator.user.artifacts.http.hosts: jars.example.com`})
	require.NoError(t, err)
	for spec, given := range map[string]bool{
		"job: {jarURI: 'https://jars.example.com/a.jar'}": true,
		"job: {jarURI: 'https://other.example/a.jar'}":    false,
		"mode: native": false,
	} {
		objects := render.Cluster(flink.NewCluster("etl", "orders", view(t, spec).Spec, defaults), deploy)
		assert.Equal(t, given, strings.Contains(fmt.Sprintf("%v", objects), "hunter2"), spec)
	}
}
