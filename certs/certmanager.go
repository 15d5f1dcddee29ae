package certs

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"slices"
	"time"

	certmanagerv1 "github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1"
	certmanagermeta "github.com/cert-manager/cert-manager/pkg/apis/meta/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// certManager reads the issued Secret from the API server. With a volume, the pod would not start until the Secret
// exists, nothing would report why, and a renewal would arrive up to a minute late.
type certManager struct {
	client  client.Reader
	options Options
}

func (m certManager) latest(ctx context.Context, _ *webhooks, _ trackedCert, _ time.Time) (*tls.Certificate, error) {
	problem := m.diagnose(ctx)
	var secret corev1.Secret
	if err := m.client.Get(ctx, client.ObjectKey{
		Namespace: m.options.Namespace, Name: m.options.Secret,
	}, &secret); err != nil {
		return nil, errors.Join(problem, secretError(m.options, err))
	}
	pair, err := tls.X509KeyPair(secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey])
	if err != nil {
		return nil, errors.Join(problem, secretError(m.options, err))
	}
	return &pair, problem
}

// diagnose says what is wrong with the Certificate, even while the certificate that was issued earlier still works.
func (m certManager) diagnose(ctx context.Context) error {
	key := client.ObjectKey{Namespace: m.options.Namespace, Name: m.options.Certificate}
	var certificate certmanagerv1.Certificate
	err := m.client.Get(ctx, key, &certificate)
	if meta.IsNoMatchError(err) {
		return errors.New("cert-manager is not installed: the cluster has no Certificate kind")
	}
	if err != nil {
		return fmt.Errorf("the Certificate %s: %w", key, err)
	}
	conditions := map[certmanagerv1.CertificateConditionType]certmanagerv1.CertificateCondition{}
	for _, condition := range certificate.Status.Conditions {
		conditions[condition.Type] = condition
	}
	ready, seen := conditions[certmanagerv1.CertificateConditionReady]
	issuing := conditions[certmanagerv1.CertificateConditionIssuing]
	switch {
	case issuing.Status == certmanagermeta.ConditionFalse:
		return fmt.Errorf("the Certificate %s could not be issued: %s: %s", key, issuing.Reason, issuing.Message)
	case !seen:
		return fmt.Errorf("the Certificate %s has no Ready condition: is cert-manager running?", key)
	case ready.Status != certmanagermeta.ConditionTrue:
		return errors.Join(
			fmt.Errorf("the Certificate %s is not ready: %s: %s", key, ready.Reason, ready.Message),
			m.diagnoseRequest(ctx, &certificate))
	}
	return nil
}

// diagnoseRequest finds the causes that only a CertificateRequest shows: that its issuer is missing or not ready, or
// that nobody has approved it.
func (m certManager) diagnoseRequest(ctx context.Context, certificate *certmanagerv1.Certificate) error {
	var requests certmanagerv1.CertificateRequestList
	if err := m.client.List(ctx, &requests, client.InNamespace(certificate.Namespace)); err != nil {
		return fmt.Errorf("list its CertificateRequests: %w", err)
	}
	own := slices.DeleteFunc(requests.Items, func(request certmanagerv1.CertificateRequest) bool {
		return request.Annotations[certmanagerv1.CertificateNameKey] != certificate.Name
	})
	if len(own) == 0 {
		return nil
	}
	newest := slices.MaxFunc(own, func(a, b certmanagerv1.CertificateRequest) int {
		return a.CreationTimestamp.Compare(b.CreationTimestamp.Time)
	})
	for _, condition := range newest.Status.Conditions {
		if condition.Type != certmanagerv1.CertificateRequestConditionReady {
			continue
		}
		if condition.Status == certmanagermeta.ConditionTrue {
			return nil
		}
		return fmt.Errorf("its CertificateRequest %s: %s: %s", newest.Name, condition.Reason, condition.Message)
	}
	return fmt.Errorf("its CertificateRequest %s waits for approval or for issuer %s", newest.Name,
		newest.Spec.IssuerRef.Name)
}
