package plugin

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/rest"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/cmd/sluice/version"
	"github.com/sluice-operator/sluice/internal/flink"
)

// connect makes the clients. They are plain REST clients, since a clientset would link every API group of Kubernetes.
func (p *plugin) connect(command *cobra.Command) (err error) {
	p.stdin, p.stdout, p.stderr = command.InOrStdin(), command.OutOrStdout(), command.ErrOrStderr()
	if p.output != "text" && p.output != "json" {
		return fmt.Errorf("--output: %q is neither text nor json", p.output)
	}
	if p.timeout < 0 {
		return errors.New("--timeout must not be negative")
	}
	if p.config, err = p.kubeconfig.ClientConfig(); err != nil {
		return err
	}
	if p.namespace, _, err = p.kubeconfig.Namespace(); err != nil {
		return err
	}
	scheme := runtime.NewScheme()
	if err := errors.Join(corev1.AddToScheme(scheme), v1beta1.AddToScheme(scheme)); err != nil {
		return err
	}
	p.config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	p.warnings.printer = rest.NewWarningWriter(p.stderr, rest.WarningWriterOptions{Deduplicate: true})
	p.config.WarningHandler = &p.warnings
	p.config.UserAgent = "kubectl-sluice/" + version.String()
	p.config.QPS = -1
	if p.core, err = p.restClient("/api", corev1.SchemeGroupVersion); err != nil {
		return err
	}
	p.flink, err = p.restClient("/apis", v1beta1.GroupVersion)
	return err
}

func (p *plugin) restClient(path string, group schema.GroupVersion) (*rest.RESTClient, error) {
	config := rest.CopyConfig(p.config)
	config.APIPath = path
	config.GroupVersion = &group
	return rest.RESTClientFor(config)
}

// on directs a request to a resource, such as "pods", in the user's namespace.
func (p *plugin) on(request *rest.Request, resource string) *rest.Request {
	return request.Namespace(p.namespace).Resource(resource)
}

func resourceOf(kind string) string { return strings.ToLower(kind) + "s" }

// get reads a Flink resource. The result knows its kind.
func (p *plugin) get(ctx context.Context, kind, name string) (v1beta1.Object, error) {
	object := v1beta1.New(kind)
	err := p.on(p.flink.Get(), resourceOf(kind)).Name(name).Do(ctx).Into(object)
	object.GetObjectKind().SetGroupVersionKind(v1beta1.GroupVersion.WithKind(kind))
	return object, err
}

func kindOf(object runtime.Object) string { return object.GetObjectKind().GroupVersionKind().Kind }

// pods returns those of a cluster that have one of the roles.
func (p *plugin) pods(ctx context.Context, cluster string, roles ...string) ([]corev1.Pod, error) {
	selector := fmt.Sprintf("%s,%s in (%s,%s)", labels.Set{flink.LabelApp: cluster},
		flink.LabelType, flink.LabelTypeNative, flink.LabelTypeStandalone)
	if roles != nil {
		selector += fmt.Sprintf(",%s in (%s)", flink.LabelComponent, strings.Join(roles, ","))
	}
	var pods corev1.PodList
	err := p.on(p.core.Get(), "pods").Param("labelSelector", selector).Do(ctx).Into(&pods)
	return pods.Items, err
}
