package certs

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"slices"
	"time"

	certutil "k8s.io/client-go/util/cert"
)

// The keys of the Secret. Replicas of different versions share it during an upgrade, so they never change.
const (
	caCertificateKey = "ca.crt"
	caPrivateKeyKey  = "ca.key"
	previousKey      = "previous.crt"
)

// Certificates are backdated by this much, in case the API server's clock is behind.
const backdate = time.Hour

// An authority is a CA that can sign.
type authority struct{ tls.Certificate }

func newAuthority(now time.Time, lifetime time.Duration) (authority, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return authority{}, err
	}
	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: "Sluice CA " + now.UTC().Format(time.RFC3339)},
		NotBefore:             now.Add(-backdate),
		NotAfter:              now.Add(lifetime),
		KeyUsage:              x509.KeyUsageCertSign,
		BasicConstraintsValid: true,
		IsCA:                  true,
		MaxPathLenZero:        true,
	}
	signed, err := authority{tls.Certificate{Leaf: template, PrivateKey: key}}.sign(template, key)
	return authority{signed}, err
}

func parseAuthority(data map[string][]byte) (authority, error) {
	pair, err := tls.X509KeyPair(data[caCertificateKey], data[caPrivateKeyKey])
	if err != nil {
		return authority{}, err
	}
	if !pair.Leaf.IsCA {
		return authority{}, errors.New(caCertificateKey + " is not a CA")
	}
	return authority{pair}, nil
}

// renewalDue reports whether the CA is in the last third of its lifetime. It uses the lifetime in the certificate, so
// replicas agree even if their settings differ.
func (a authority) renewalDue(now time.Time) bool {
	lifetime := max(0, a.Leaf.NotAfter.Sub(a.Leaf.NotBefore)-backdate)
	return !now.Before(a.Leaf.NotAfter.Add(-lifetime / 3))
}

// issue makes a serving certificate that lasts as long as the CA. Its key never leaves this process.
func (a authority) issue(hosts []string) (*tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: "Sluice webhook"},
		NotBefore:   a.Leaf.NotBefore,
		NotAfter:    a.Leaf.NotAfter,
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	for _, host := range hosts {
		if ip := net.ParseIP(host); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	signed, err := a.sign(template, key)
	return &signed, err
}

func (a authority) sign(template *x509.Certificate, key *ecdsa.PrivateKey) (tls.Certificate, error) {
	der, err := x509.CreateCertificate(rand.Reader, template, a.Leaf, key.Public(), a.PrivateKey)
	if err != nil {
		return tls.Certificate{}, err
	}
	leaf, err := x509.ParseCertificate(der)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: leaf}, err
}

func (a authority) signed(certificate *tls.Certificate) bool {
	return certificate != nil && certificate.Leaf.CheckSignatureFrom(a.Leaf) == nil
}

func (a authority) encodeKey() ([]byte, error) {
	der, err := x509.MarshalPKCS8PrivateKey(a.PrivateKey)
	return pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}), err
}

func encodeCertificates(certificates ...*x509.Certificate) []byte {
	encoded, _ := certutil.EncodeCertificates(certificates...) // It only writes to memory.
	return encoded
}

// unexpired returns each unexpired certificate of the bundles once. It skips a bundle that does not parse.
func unexpired(now time.Time, bundles ...[]byte) []*x509.Certificate {
	var kept []*x509.Certificate
	for _, bundle := range bundles {
		certificates, _ := certutil.ParseCertsPEM(bundle)
		for _, certificate := range certificates {
			if !now.After(certificate.NotAfter) && !slices.ContainsFunc(kept, certificate.Equal) {
				kept = append(kept, certificate)
			}
		}
	}
	return kept
}
