package artifact

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"
)

const maxRedirects = 10

var (
	redirects = []int{
		http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther, http.StatusTemporaryRedirect, http.StatusPermanentRedirect,
	}
	// A resource may not set the headers that shape the transfer, or that make a server see another method or path.
	reservedHeaders = []string{
		"Accept-Encoding", "Connection", "If-Range", "Range", "Upgrade",
		"X-Http-Method", "X-Http-Method-Override", "X-Method-Override", "X-Original-Url", "X-Rewrite-Url",
	}
)

// webSource reads over http(s) with GET alone: many servers and all signed URLs refuse HEAD.
type webSource struct {
	client *Client
	// at moves with each redirect, so that later ranges go straight there.
	at        target
	redirects int
	headers   http.Header
	secrets   map[string]Credentials
}

func (c *Client) webSource(t target, headers map[string]string) (source, error) {
	s := &webSource{client: c, at: t, headers: http.Header{}, secrets: map[string]Credentials{}}
	for name, value := range headers {
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return nil, fail(Unreachable, "cannot be requested, as one of its headers is not valid in HTTP")
		}
		s.headers.Set(name, value)
	}
	for _, name := range reservedHeaders {
		s.headers.Del(name)
	}
	if user := t.url.User; user != nil && s.headers.Get("Authorization") == "" {
		password, _ := user.Password()
		(&http.Request{Header: s.headers}).SetBasicAuth(user.Username(), password)
	}
	return s, nil
}

func (s *webSource) Close() error { return nil }

func (s *webSource) read(ctx context.Context, offset, length int64) (part, error) {
	for {
		response, err := s.get(ctx, offset, length)
		if err != nil {
			return part{}, s.blame(err)
		}
		if !slices.Contains(redirects, response.StatusCode) {
			got, err := partOf(response, offset, length)
			if err != nil {
				response.Body.Close()
				return part{}, s.blame(err)
			}
			return got, nil
		}
		response.Body.Close()
		if err := s.follow(response.Header.Get("Location")); err != nil {
			return part{}, err
		}
	}
}

func (s *webSource) follow(location string) error {
	if s.redirects++; s.redirects > maxRedirects {
		return fail(Unreachable, "redirects more than %d times", maxRedirects)
	}
	u, err := s.at.url.Parse(location)
	if err != nil || location == "" || defaultPorts[u.Scheme] == "" {
		return fail(Unreachable, "redirects to something that is no http or https address")
	}
	next, err := s.client.policy.admit(s.at.namespace, u.String())
	if !s.at.sharesHeadersWith(next.origin) {
		s.headers = http.Header{}
	}
	s.at = next
	if err != nil {
		return s.blame(err)
	}
	return nil
}

// blame says where a redirect led. It leaves out the path, which may hold a token.
func (s *webSource) blame(err error) error {
	result := resultOf(err)
	if s.redirects > 0 {
		where := "an address"
		if s.at.url != nil {
			where = s.at.root()
		}
		result.Cause = "redirects to " + where + ", which " + result.Cause
	}
	return &Error{Result: result}
}

func (s *webSource) get(ctx context.Context, offset, length int64) (*http.Response, error) {
	u, limit := *s.at.url, public
	u.User = nil
	if s.at.grant != nil {
		// With a search domain, "host" and "host." are different machines. The entry's spelling is the one that was allowed.
		u.Host, limit = s.at.grant.prefix.url.Host, private
	}
	request := (&http.Request{Method: http.MethodGet, URL: &u, Header: s.headers.Clone()}).WithContext(ctx)
	if request.UserAgent() == "" {
		request.Header.Set("User-Agent", "sluice")
	}
	if length != toEnd {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-%d", offset, offset+length-1))
	}
	if err := s.authorize(request); err != nil {
		return nil, err
	}
	response, err := s.client.network.send(request, limit)
	switch {
	case errors.Is(err, errPrivate):
		return nil, s.at.unlisted("resolves to a private address")
	case errors.Is(err, errUnprovable):
		return nil, s.at.unlisted("cannot be shown to be public through Sluice's proxy, and is an address")
	}
	return response, err
}

func (s *webSource) authorize(request *http.Request) error {
	name := s.at.secretName()
	if name == "" {
		return nil
	}
	credentials, known := s.secrets[name]
	if !known {
		var err error
		if credentials, err = s.client.credentials(request.Context(), name); err != nil {
			return err
		}
		s.secrets[name] = credentials
	}
	switch token := credentials.Get("token"); {
	case token != "" && httpguts.ValidHeaderFieldValue(token):
		request.Header.Set("Authorization", "Bearer "+token)
	case credentials.Get("username") != "":
		request.SetBasicAuth(credentials.Get("username"), credentials.Get("password"))
	default:
		return credentials.MissingKeysError("token, or username and password")
	}
	return nil
}

func partOf(response *http.Response, offset, length int64) (part, error) {
	switch {
	case response.StatusCode == http.StatusOK:
		return part{ReadCloser: response.Body, size: response.ContentLength, whole: true}, nil
	case response.StatusCode == http.StatusPartialContent && length != toEnd:
		span, total, _ := strings.Cut(response.Header.Get("Content-Range"), "/")
		size, err := strconv.ParseInt(total, 10, 64)
		if err != nil || size <= 0 || !strings.HasPrefix(span, fmt.Sprintf("bytes %d-", offset)) {
			return part{}, fail(Inconclusive, "answered with another range than was asked for, or without its size")
		}
		return part{ReadCloser: response.Body, size: size}, nil
	case response.StatusCode == http.StatusNoContent:
		return part{}, errEmpty
	}
	return part{}, readError(StatusError(response.StatusCode), offset)
}

// readError knows that only an empty file has no range that starts at 0.
func readError(err error, offset int64) error {
	if resultOf(err) != resultOf(StatusError(http.StatusRequestedRangeNotSatisfiable)) {
		return err
	}
	if offset == 0 {
		return errEmpty
	}
	return fail(Inconclusive, "changed while it was being read")
}
