package render

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/sluice-operator/sluice/internal/flink"
)

// hasInternalService is false for a native cluster with HA, whose pods all find the leader through HA.
func (r *renderer) hasInternalService() bool { return !r.native || !r.Config.HighAvailability() }

func (r *renderer) services() []*corev1.Service {
	const headless = "Headless_ClusterIP"
	rest := r.service(flink.RESTServiceName(r.Name), "kubernetes.rest-service",
		servicePort("rest", r.ports.service, r.ports.rest))
	if kind := r.choice(keyServiceType, "ClusterIP", "NodePort", "LoadBalancer", headless); kind == headless {
		rest.Spec.ClusterIP = corev1.ClusterIPNone
	} else {
		rest.Spec.Type = cmp.Or(corev1.ServiceType(kind), rest.Spec.Type)
	}
	if !r.hasInternalService() {
		return []*corev1.Service{rest}
	}
	internal := r.service(r.Name, "kubernetes.internal-service",
		servicePort("jobmanager-rpc", r.ports.rpc, r.ports.rpc), servicePort("blobserver", r.ports.blob, r.ports.blob))
	internal.Spec.ClusterIP = corev1.ClusterIPNone
	return []*corev1.Service{rest, internal}
}

func (r *renderer) service(name, keyPrefix string, ports ...corev1.ServicePort) *corev1.Service {
	return &corev1.Service{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Service"},
		ObjectMeta: r.meta(name, r.labels(keyPrefix+".labels"), r.annotations(keyPrefix+".annotations")),
		Spec: corev1.ServiceSpec{
			Type: corev1.ServiceTypeClusterIP, Selector: r.selector(flink.JobManager), Ports: ports,
		},
	}
}

func servicePort(name string, port, target int32) corev1.ServicePort {
	return corev1.ServicePort{Name: name, Protocol: corev1.ProtocolTCP, Port: port, TargetPort: intstr.FromInt32(target)}
}

func (r *renderer) ingress() *networkingv1.Ingress {
	spec := r.Spec.Ingress.DeepCopy()
	if spec == nil {
		return nil
	}
	labels := merged(r.validLabels("spec.ingress.labels", spec.Labels), map[string]string{flink.LabelComponent: "ingress"})
	annotations := r.validAnnotations("spec.ingress.annotations", spec.Annotations)
	host, path, err := r.IngressAddress()
	if err != nil {
		return nil
	}
	route := networkingv1.HTTPIngressPath{
		Path: path, PathType: new(networkingv1.PathTypeImplementationSpecific),
		Backend: networkingv1.IngressBackend{Service: &networkingv1.IngressServiceBackend{
			Name: flink.RESTServiceName(r.Name), Port: networkingv1.ServiceBackendPort{Number: r.ports.service},
		}},
	}
	rule := networkingv1.IngressRule{Host: host}
	rule.HTTP = &networkingv1.HTTPIngressRuleValue{Paths: []networkingv1.HTTPIngressPath{route}}
	ingress := &networkingv1.Ingress{
		TypeMeta:   metav1.TypeMeta{APIVersion: "networking.k8s.io/v1", Kind: "Ingress"},
		ObjectMeta: r.meta(r.Name, labels, annotations),
		Spec:       networkingv1.IngressSpec{Rules: []networkingv1.IngressRule{rule}, TLS: spec.TLS},
	}
	if spec.ClassName != "" {
		ingress.Spec.IngressClassName = &spec.ClassName
	}
	return ingress
}
