package certs

import (
	"crypto/tls"
	"errors"
	"fmt"
	"time"
)

// An API server learns of a new caBundle through its own watch, and does not report when it has. So a certificate
// counts as trusted only after its CA has been in the caBundle for a while.
const (
	// settleTime is how long a replica's certificate must be trusted before the replica reports ready.
	settleTime = 3 * time.Second
	// stagingTime is how long a new certificate must be trusted before it replaces one that still works.
	stagingTime = 10 * time.Second
	// graceTime is how long a replica stays ready after it has lost trust. A reset caBundle affects all replicas at
	// once, and taking them out of the Service would only prolong the outage.
	graceTime = 30 * time.Second
)

var errSettling = errors.New("waiting for the API server to load the caBundle")

// A trackedCert is a certificate, with the times since which it has been trusted and served.
type trackedCert struct {
	certificate  *tls.Certificate
	trustedSince time.Time // zero while some webhook does not trust it
	servedSince  time.Time
}

func (o *trackedCert) observe(hooks *webhooks, now time.Time) error {
	if o.certificate == nil {
		return nil
	}
	err := hooks.verify(o.certificate, now)
	if err != nil {
		o.trustedSince = time.Time{}
	} else if !o.trusted() {
		o.trustedSince = now
	}
	return err
}

func (o *trackedCert) trusted() bool { return !o.trustedSince.IsZero() }

func (o *trackedCert) trustedFor(d time.Duration, now time.Time) bool {
	return o.trusted() && now.Sub(o.trustedSince) >= d
}

func (o *trackedCert) is(certificate *tls.Certificate) bool {
	return o.certificate != nil && o.certificate.Leaf.Equal(certificate.Leaf)
}

// state is one replica's choice of certificate. It changes only through advance, which does no I/O.
type state struct {
	serving, staged trackedCert
	untrustedSince  time.Time
	unready         error
}

// advance returns the state after the provider has supplied its latest certificate, or nil if it has none. The error
// says what the API server does not trust.
func (s state) advance(latest *tls.Certificate, hooks *webhooks, now time.Time) (state, error) {
	switch {
	case latest == nil:
	case s.serving.is(latest):
		s.staged = trackedCert{}
	case !s.staged.is(latest):
		s.staged = trackedCert{certificate: latest}
	}
	trustErr := s.serving.observe(hooks, now)
	stagedTrustErr := s.staged.observe(hooks, now)
	if s.shouldSwitch(now) {
		s.serving = s.staged
		s.staged = trackedCert{}
		s.serving.servedSince = now
		trustErr = stagedTrustErr
		stagedTrustErr = nil
	}

	if trustErr == nil {
		s.untrustedSince = time.Time{}
	} else if s.untrustedSince.IsZero() {
		s.untrustedSince = now
	}
	switch {
	case s.serving.certificate == nil:
	case trustErr != nil:
		if s.unready != nil || now.Sub(s.untrustedSince) >= graceTime {
			s.unready = trustErr
		}
		return s, trustErr
	case s.unready == nil || s.serving.trustedFor(settleTime, now):
		s.unready = nil
	default:
		s.unready = errSettling
	}
	if stagedTrustErr != nil {
		return s, fmt.Errorf("the renewed certificate is not served yet: %w", stagedTrustErr)
	}
	return s, nil
}

func (s state) shouldSwitch(now time.Time) bool {
	switch {
	case s.staged.certificate == nil:
		return false
	case s.serving.certificate == nil:
		return true
	case s.serving.trusted():
		return s.staged.trustedFor(stagingTime, now)
	default:
		return s.staged.trusted()
	}
}

func (s state) inTransition() bool { return s.unready != nil || s.staged.certificate != nil }

// ready checks expiry itself, because the state is not updated while the API server is unreachable.
func (s state) ready(now time.Time) error {
	if s.unready != nil {
		return s.unready
	}
	if notAfter := s.serving.certificate.Leaf.NotAfter; now.After(notAfter) {
		return fmt.Errorf("the serving certificate expired at %s", notAfter.UTC().Format(time.RFC3339))
	}
	return nil
}
