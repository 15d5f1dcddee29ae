package charts_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func (h helm) serverPod(args ...string) corev1.PodTemplateSpec {
	return objects[appsv1.Deployment](h, h.template(args...), "Deployment")[0].Spec.Template
}

func TestTheApacheChartsTLSValuesMountTheStores(t *testing.T) {
	eachHelm(t, func(h helm) {
		secrets := func(args ...string) (mounted map[string]string) {
			pod := h.serverPod(args...).Spec
			mounted = map[string]string{}
			for i, volume := range pod.Volumes {
				if secret := volume.Secret; secret != nil {
					assert.True(h, *secret.Optional, "admission does not wait for %s", secret.SecretName)
					path, source := pod.Containers[0].VolumeMounts[i].MountPath, secret.SecretName
					for _, item := range secret.Items {
						path, source = path+"/"+item.Path, source+"/"+item.Key
					}
					for _, arg := range pod.Containers[0].Args {
						if flag, found := strings.CutSuffix(arg, "="+path); found {
							mounted[flag] = source
						}
					}
				}
			}
			return mounted
		}
		byDefault := map[string]string{
			"--rest-tls-dir": "flink-operator-cert", "--rest-tls-password-file": "operator-certificate-password/password",
		}
		assert.Equal(h, byDefault, secrets("--set=tls.create=true"))
		assert.Equal(h, map[string]string{"--rest-tls-dir": "a", "--rest-tls-password-file": "b/c"},
			secrets("--set=tls.create=true,tls.secretName=a,tls.secretKeyRef.name=b,tls.secretKeyRef.key=c"))
		assert.Empty(h, secrets())
		assert.Empty(h, secrets("--set=tls.create=true,reconciler.enabled=false"))
		// A value that is null is absent, as it is when an upgrade reuses the values of an older chart.
		assert.Empty(h, secrets("--set=tls=null"))
		assert.Equal(h, byDefault, secrets("--set=tls.create=true,tls.secretName=null,tls.secretKeyRef=null"))
	})
}

func TestTheWebhookPortBypassesIstio(t *testing.T) {
	const excluded = "traffic.sidecar.istio.io/excludeInboundPorts"
	eachHelm(t, func(h helm) {
		assert.Equal(h, "10250", h.serverPod("--set=webhook.port=10250").Annotations[excluded])
		own := `--set-json=operatorPod.annotations={"` + excluded + `": "9443,8080"}`
		assert.Equal(h, "9443,8080", h.serverPod(own).Annotations[excluded])
	})
}

// enforceAsAKS does what the admissions enforcer of AKS does to a webhook configuration that has not opted out.
func (c cluster) enforceAsAKS() {
	var configuration admissionv1.MutatingWebhookConfiguration
	require.NoError(c, c.get("", "sluice", &configuration))
	if configuration.Annotations["admissions.enforcer/disabled"] == "true" {
		return
	}
	for _, hook := range configuration.Webhooks {
		hook.NamespaceSelector.MatchExpressions = append(hook.NamespaceSelector.MatchExpressions,
			metav1.LabelSelectorRequirement{Key: "control-plane", Operator: metav1.LabelSelectorOpDoesNotExist})
	}
	require.NoError(c, c.client.Update(c.Context(), &configuration, client.FieldOwner("admissionsenforcer")))
}

func TestAnUpgradeOnAKSHasNoConflict(t *testing.T) {
	eachHelm(t, func(h helm) {
		manifest := h.template(everything)
		for _, kind := range []string{"MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"} {
			annotations := objects[admissionv1.MutatingWebhookConfiguration](h, manifest, kind)[0].Annotations
			assert.Subset(h, annotations, map[string]string{"admissions.enforcer/disabled": "true", "a": "b"})
		}
		if !h.appliesOnServer() {
			return
		}
		c := startCluster(h)
		c.install("--set=crds.create=false", `--set-json=webhook.annotations={"admissions.enforcer/disabled": "false"}`)
		c.enforceAsAKS()
		upgrade := []string{"--reset-values", "--set=crds.create=false"}
		_, complaint, err := c.run(append([]string{"upgrade", "sluice", chart, "--namespace=ops"}, upgrade...)...)
		require.Error(h, err)
		assert.Contains(h, complaint, "admissionsenforcer")

		c.install(append(upgrade, "--force-conflicts")...)
		c.enforceAsAKS()
		c.install(upgrade...)
	})
}
