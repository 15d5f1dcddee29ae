package artifact

import (
	"io"
	"net/http"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-operator/sluice/internal/artifact/artifacttest"
)

func mustDownload(t *testing.T, c *Client, request Request) []byte {
	t.Helper()
	body, err := c.Open(t.Context(), request)
	require.NoError(t, err)
	data, err := io.ReadAll(body)
	require.NoError(t, err)
	require.NoError(t, body.Close())
	return data
}

func downloadFailure(t *testing.T, c *Client, request Request) *Error {
	t.Helper()
	body, err := c.Open(t.Context(), request)
	if err == nil {
		defer body.Close()
		_, err = io.Copy(io.Discard, body)
	}
	var failure *Error
	require.ErrorAs(t, err, &failure)
	return failure
}

func TestDownload(t *testing.T) {
	jar := artifacttest.Jar("a.B", manyClasses(5000)...)
	c, request, _ := serveListed(t, withoutRanges(jar))
	assert.Equal(t, jar, mustDownload(t, c, request))
}

func TestDownloadFailures(t *testing.T) {
	const soon = 100 * time.Millisecond
	for name, row := range map[string]struct {
		handler http.HandlerFunc
		limit   func(*limits)
		cause   string
	}{
		"missing":       {status(404), nil, "answered 404"},
		"login page":    {withoutRanges([]byte(loginPage)), nil, "answered with a web page"},
		"half uploaded": {withoutRanges(ordersJar[:100]), nil, "is only the start of a zip archive"},
		"cut off": {func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", strconv.Itoa(len(ordersJar)))
			_, _ = w.Write(ordersJar[:100])
		}, nil, "closed the connection"},
		"silent":   {stallAfter(""), func(l *limits) { l.stallTime = soon }, "sent nothing for 100ms"},
		"stalled":  {stallAfter("PK"), func(l *limits) { l.stallTime = soon }, "sent nothing for 100ms"},
		"too slow": {stallAfter("PK"), func(l *limits) { l.downloadTime = soon }, "was still being downloaded after 100ms"},
		"endless":  {endless("PK"), func(l *limits) { l.downloadBytes = 2 << 20 }, "is larger than the 2 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			c, request, s := serveListed(t, row.handler)
			if row.limit != nil {
				row.limit(&c.limits)
			}
			require.ErrorContains(t, downloadFailure(t, c, request), s.URL+"/job.jar "+row.cause)
		})
	}
}
