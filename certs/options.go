// Package certs supplies the webhook's serving certificate, and knows whether the API server trusts it.
//
// Start at Source, which every replica runs. On each refresh, the provider for the configured Mode returns the newest
// certificate, and state.advance decides when it is safe to serve it.
package certs

import (
	"errors"
	"fmt"
	"time"
)

// Mode says where the serving certificate comes from.
type Mode string

const (
	// SelfManaged keeps a CA in a Secret and publishes it in the webhook configurations.
	SelfManaged Mode = "self-managed"
	// CertManager serves the Secret that cert-manager issues, and leaves the caBundle to its injector.
	CertManager Mode = "cert-manager"
	// Files serves tls.crt and tls.key from a directory, and leaves the caBundle to whoever wrote them.
	Files Mode = "files"
)

// minLifetime makes the last third of a CA's lifetime long enough to roll out the next CA.
const minLifetime = time.Minute

// Options configure a Source.
type Options struct {
	Mode Mode
	// Namespace holds the Service, the Secret and the Certificate.
	Namespace string
	// Service is the name that a self-managed certificate is issued for.
	Service string
	// Secret holds the self-managed CA, or the certificate that cert-manager issued.
	Secret string
	// Certificate is cert-manager's resource, read to say why it is not ready.
	Certificate string
	// WebhookConfiguration names both the mutating and the validating configuration.
	WebhookConfiguration string
	// Dir holds tls.crt and tls.key in Files mode.
	Dir string
	// Lifetime is how long a new self-managed CA is valid.
	Lifetime time.Duration
}

func (o Options) validate() error {
	var errs []error
	need := func(what, value string) {
		if value == "" {
			errs = append(errs, fmt.Errorf("certificate mode %s needs %s", o.Mode, what))
		}
	}
	switch o.Mode {
	case SelfManaged:
		need("a namespace", o.Namespace)
		need("the name of a Secret", o.Secret)
		need("the name of a Service", o.Service)
		if o.Lifetime < minLifetime {
			errs = append(errs, fmt.Errorf("certificate lifetime %s is below the minimum of %s", o.Lifetime, minLifetime))
		}
	case CertManager:
		need("a namespace", o.Namespace)
		need("the name of a Secret", o.Secret)
		need("the name of a Certificate", o.Certificate)
	case Files:
		need("a directory", o.Dir)
	default:
		return fmt.Errorf("unknown certificate mode %q: use %s, %s or %s", o.Mode, SelfManaged, CertManager, Files)
	}
	need("the name of the webhook configurations", o.WebhookConfiguration)
	return errors.Join(errs...)
}
