package artifact

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"syscall"

	"github.com/sluice-operator/sluice/internal/panics"
)

// Error is a failed download, or any other failure whose Result is known.
type Error struct {
	// URI is the redacted address. Client sets it.
	URI    string
	Result Result
}

func (e *Error) Error() string {
	if e.URI == "" {
		return e.Result.Cause
	}
	return e.URI + " " + e.Result.Cause
}

// StatusError returns the Error for an HTTP status.
func StatusError(status int) error {
	outcome := Inconclusive
	switch {
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		outcome = Denied
	case status == http.StatusRequestTimeout, status == http.StatusTooManyRequests,
		status == http.StatusProxyAuthRequired:
		// These say nothing about the jar.
	case status >= 400 && status < 500:
		outcome = NotFound
	}
	return Errorf(outcome, "answered %d", status)
}

// Errorf returns an Error. The format continues a sentence that starts with the address.
func Errorf(outcome Outcome, format string, args ...any) *Error {
	return &Error{Result: Result{Outcome: outcome, Cause: fmt.Sprintf(format, args...)}}
}

// resultOf describes an error in Sluice's own words, because the libraries' texts quote URLs and servers' answers.
func resultOf(err error) Result {
	var (
		known       *Error
		dns         *net.DNSError
		certificate *tls.CertificateVerificationError
		record      tls.RecordHeaderError
		op          *net.OpError
	)
	switch {
	case errors.As(err, &known):
		return known.Result
	case errors.Is(err, panics.ErrRecovered):
		return inconclusive("gave an answer that Sluice could not process")
	case errors.Is(err, context.DeadlineExceeded), os.IsTimeout(err):
		return inconclusive("did not answer in time")
	case errors.Is(err, context.Canceled):
		return inconclusive("had not answered when the request was cancelled")
	case errors.As(err, &op) && op.Op == "proxyconnect":
		return inconclusive("could not be tried, as Sluice's proxy does not answer")
	case errors.As(err, &dns) && dns.IsNotFound:
		return unreachable("has a host name that does not resolve")
	case dns != nil:
		return inconclusive("could not be looked up, as DNS failed")
	case errors.As(err, &certificate):
		return unreachable("has a certificate that Sluice does not trust (" + certificate.Err.Error() + ")")
	case errors.As(err, &record), op != nil && op.Op == "remote error":
		return unreachable("failed the TLS handshake")
	case errors.Is(err, syscall.ECONNREFUSED):
		return unreachable("refused the connection")
	case errors.Is(err, syscall.EHOSTUNREACH), errors.Is(err, syscall.ENETUNREACH):
		return unreachable("is on a host to which there is no route")
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF), errors.Is(err, syscall.ECONNRESET):
		return inconclusive("closed the connection before its answer was complete")
	}
	return inconclusive("gave no usable answer")
}

func inconclusive(cause string) Result { return Result{Outcome: Inconclusive, Cause: cause} }

func unreachable(cause string) Result { return Result{Outcome: Unreachable, Cause: cause} }
