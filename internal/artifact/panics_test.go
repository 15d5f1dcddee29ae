package artifact

import (
	"context"
	"io"
	"net"
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAPanicWhileConnectingFailsOnlyTheRequest(t *testing.T) {
	for name, sabotage := range map[string]func(*network){
		"lookup": func(n *network) {
			n.lookup = func(context.Context, string, string) ([]netip.Addr, error) { panic("bug") }
		},
		"dial": func(n *network) {
			n.dial = func(context.Context, string, string) (net.Conn, error) { panic("bug") }
		},
	} {
		c := testClient(t)
		request := Request{URI: "http://public.example/job.jar"}
		sabotage(c.network)
		assert.Equal(t, Inconclusive, c.Probe(t.Context(), request).Outcome, name)
		assert.ErrorContains(t, downloadFailure(t, c, request), "could not process", name)
	}
}

type panickingBody struct{ io.Closer }

func (panickingBody) Read([]byte) (int, error) { panic("bug") }

func TestAPanicWhileReadingFailsOnlyTheDownload(t *testing.T) {
	c, request, _ := serveListed(t, withoutRanges(ordersJar))
	body, err := c.Open(t.Context(), request)
	require.NoError(t, err)
	defer body.Close()
	part := &body.(*download).body
	part.ReadCloser = panickingBody{part.ReadCloser}

	_, err = io.ReadAll(body)
	assert.ErrorContains(t, err, "could not process")
}
