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
		http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther, http.StatusTemporaryRedirect,
		http.StatusPermanentRedirect,
	}
	// A resource may not set the headers that shape the transfer, or that make a server see another method or path.
	reservedHeaders = []string{
		"Accept-Encoding", "Connection", "If-Range", "Range", "Upgrade", "X-Http-Method", "X-Http-Method-Override",
		"X-Method-Override", "X-Original-Url", "X-Rewrite-Url",
	}
)

// webSource reads a jar over http or https. It uses only GET, because many servers and all signed URLs refuse HEAD.
type webSource struct {
	client *Client
	// current follows each redirect, so that later ranges go straight there.
	current   target
	redirects int
	headers   http.Header
	secrets   map[string]Credentials
}

func (c *Client) webSource(t target, headers map[string]string) (source, error) {
	s := &webSource{client: c, current: t, headers: http.Header{}, secrets: map[string]Credentials{}}
	for name, value := range headers {
		name = strings.TrimSpace(name)
		value = strings.TrimSpace(value)
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return nil, Errorf(Unreachable, "cannot be requested, as one of its headers is not valid in HTTP")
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

func (s *webSource) read(ctx context.Context, offset, length int64) (part, error) {
	for {
		response, err := s.get(ctx, offset, length)
		if err != nil {
			return part{}, s.describeError(err)
		}
		if !slices.Contains(redirects, response.StatusCode) {
			got, err := partOf(response, offset, length)
			if err != nil {
				response.Body.Close()
				return part{}, s.describeError(err)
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
	s.redirects++
	if s.redirects > maxRedirects {
		return Errorf(Unreachable, "redirects more than %d times", maxRedirects)
	}
	u, err := s.current.url.Parse(location)
	if err != nil || location == "" || defaultPorts[u.Scheme] == "" {
		return Errorf(Unreachable, "redirects to something that is no http or https address")
	}
	next, err := s.client.allowList.admit(s.current.namespace, u.String())
	if !s.current.sharesHeadersWith(next.origin) {
		s.headers = http.Header{}
	}
	s.current = next
	if err != nil {
		return s.describeError(err)
	}
	return nil
}

// describeError adds where a redirect led. It leaves out the path, which may hold a token.
func (s *webSource) describeError(err error) error {
	result := resultOf(err)
	if s.redirects > 0 {
		where := "an address"
		if s.current.url != nil {
			where = s.current.root()
		}
		result.Cause = "redirects to " + where + ", which " + result.Cause
	}
	return &Error{Result: result}
}

func (s *webSource) get(ctx context.Context, offset, length int64) (*http.Response, error) {
	u := *s.current.url
	limit := public
	u.User = nil
	if s.current.entry != nil {
		// With a search domain, "host" and "host." are different machines, so use the spelling that the entry allows.
		u.Host = s.current.entry.prefix.url.Host
		limit = private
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
		return nil, s.current.notListedError("resolves to a private address")
	case errors.Is(err, errUnprovable):
		return nil, s.current.notListedError("cannot be shown to be public through Sluice's proxy, and is an address")
	}
	return response, err
}

func (s *webSource) authorize(request *http.Request) error {
	name := s.current.secretName()
	if name == "" {
		return nil
	}
	credentials, known := s.secrets[name]
	if !known {
		var err error
		credentials, err = s.client.credentials(request.Context(), name)
		if err != nil {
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
			return part{}, Errorf(Inconclusive, "answered with another range than was asked for, or without its size")
		}
		return part{ReadCloser: response.Body, size: size}, nil
	case response.StatusCode == http.StatusNoContent:
		return part{}, errEmpty
	}
	return part{}, readError(StatusError(response.StatusCode), offset)
}

// readError explains a 416. At offset 0 it means that the file is empty, and elsewhere that it has shrunk.
func readError(err error, offset int64) error {
	if resultOf(err) != resultOf(StatusError(http.StatusRequestedRangeNotSatisfiable)) {
		return err
	}
	if offset == 0 {
		return errEmpty
	}
	return errChanged
}
