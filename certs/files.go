package certs

import (
	"context"
	"crypto/tls"
	"fmt"
	"path/filepath"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// A directory holds a certificate and its key under the names that a TLS Secret gives them.
type directory string

func (d directory) latest(context.Context, *webhooks, trackedCert, time.Time) (*tls.Certificate, error) {
	pair, err := tls.LoadX509KeyPair(filepath.Join(string(d), corev1.TLSCertKey),
		filepath.Join(string(d), corev1.TLSPrivateKeyKey))
	if err != nil {
		return nil, fmt.Errorf("load the certificate in %s: %w", d, err)
	}
	return &pair, nil
}
