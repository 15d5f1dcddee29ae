package cli_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestCheckRefusesTLSOnlyIfToldThatSluiceLacksTheStores(t *testing.T) {
	const mutual = cluster + `  flinkConfiguration:
    security.ssl.rest: {enabled: true, authentication-enabled: true, keystore: /a, keystore-password: a, key-password: a}
`
	assert.Equal(t, []string{"warning tls-unreachable"}, reported(t, mutual, "-"))
	assert.Equal(t, []string{"error tls-unreachable", "error tls-unreachable"}, reported(t, mutual, "-", "--rest-tls=none"),
		"one for each store")
	assert.Equal(t, []string{"error tls-unreachable"}, reported(t, mutual, "-", "--rest-tls=server"))
	assert.Empty(t, reported(t, mutual, "-", "--rest-tls=mutual"))
	wrong := check(t, mutual, "-", "--rest-tls=true")
	assert.Equal(t, 2, wrong.code)
	assert.Contains(t, wrong.stderr, "none, server or mutual")
}
