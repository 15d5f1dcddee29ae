package rest

import (
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

func requireOneShortLine(t *testing.T, cause string) {
	t.Helper()
	require.NotEmpty(t, cause)
	require.LessOrEqual(t, len(cause), maxCauseBytes)
	require.True(t, utf8.ValidString(cause), "%q", cause)
	require.False(t, strings.ContainsFunc(cause, func(r rune) bool { return !unicode.IsPrint(r) }), "%q", cause)
}

func FuzzErrorReply(f *testing.F) {
	f.Add(uint16(500),
		`{"errors": ["Internal server error.", "<Exception on server side:\na.B: c\n\tat a.B.c\nCaused by: a.D: \u001b語"]}`)
	f.Add(uint16(404), `{"errors": ["Not found: /jars"]}`)
	f.Add(uint16(404), "<html>")
	f.Fuzz(func(t *testing.T, status uint16, body string) {
		err := errorFromReply("run", int(status), []byte(body))
		requireOneShortLine(t, Cause(err))
		if status == http.StatusServiceUnavailable || !json.Valid([]byte(body)) {
			require.True(t, Is(err, EffectUnknown), "only Flink's own answer is definite")
		}
		requireOneShortLine(t, rootCause(strings.ToValidUTF8(body, "")))
	})
}

func FuzzCauseKeepsNoSecret(f *testing.F) {
	const secret = "hunter2"
	f.Add("a.B: ", uint8(0), "me", "p@ss", "host/a.jar", "sig=")
	f.Add("token=", uint8(200), "", "a b", "host:8443", "a=b&c=")
	f.Add("", uint8(0), "me@example.com", "", "host", "")
	f.Add("", uint8(0), "me", "", "host:1", "@")
	f.Add("", uint8(25), "me", "", "hostname", "")
	f.Add("", uint8(24), "me", "a ", "host", "")
	f.Fuzz(func(t *testing.T, before string, room uint8, user, password, place, query string) {
		if strings.Contains(before+user+place, secret) || strings.Contains(before, "://") {
			return
		}
		var texts []string
		if !strings.Contains(password, `"`) {
			texts = append(texts, `password="`+password+secret+` and more"`)
		}
		address := "https://" + user + ":" + password + secret + "@" + place + "?" + query + secret
		// Blanks and quotes end an address that stands in a text.
		ends := func(r rune) bool { return strings.ContainsRune(` '"`, r) || !unicode.IsPrint(r) }
		if u, err := url.Parse(address); err == nil && strings.Contains(u.User.String(), secret) &&
			strings.HasSuffix(u.RawQuery, secret) &&
			!strings.ContainsFunc(place+query, ends) {
			texts = append(texts, address)
		}
		for _, text := range texts {
			require.NotContains(t, sanitize(before+" "+text), secret)
			// A long trace is cut before it is searched, which may be in the middle of a secret.
			require.NotContains(t, sanitize(strings.Repeat(" ", maxSearchedBytes-int(room))+text+strings.Repeat(" ", 256)),
				secret)
		}
	})
}
