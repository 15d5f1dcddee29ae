package reconcile

import (
	"context"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/sluice-operator/sluice/api/v1beta1"
)

// ownStatusFields are, by CRD, the newest field of the status. The Apache operator's CRD of that name lacks it, and
// so does that of an older Sluice.
var ownStatusFields = map[string]string{
	"flinkdeployments":    "sluice.statefulGeneration",
	"flinksessionjobs":    "sluice.statefulGeneration",
	"flinkstatesnapshots": "conditions",
}

// awaitCRDs returns true once the API server would keep what the reconciler writes. With its intents pruned, the
// reconciler would repeat steps that must happen once.
func awaitCRDs(ctx context.Context, reader client.Reader) bool {
	return wait.PollUntilContextCancel(ctx, 10*time.Second, true, func(ctx context.Context) (bool, error) {
		for plural, field := range ownStatusFields {
			if err := checkCRD(ctx, reader, plural+"."+v1beta1.GroupVersion.Group, field); err != nil {
				log.FromContext(ctx).Error(err, "the reconciler does not start; install Sluice's CRDs, or set reconciler.enabled=false")
				return false, nil
			}
		}
		return true, nil
	}) == nil
}

func checkCRD(ctx context.Context, reader client.Reader, name, field string) error {
	crd := &unstructured.Unstructured{}
	crd.SetGroupVersionKind(schema.GroupVersionKind{Group: "apiextensions.k8s.io", Version: "v1", Kind: "CustomResourceDefinition"})
	if err := reader.Get(ctx, client.ObjectKey{Name: name}, crd); err != nil {
		return err
	}
	versions, _, _ := unstructured.NestedSlice(crd.Object, "spec", "versions")
	path := []string{"schema", "openAPIV3Schema", "properties", "status"}
	for name := range strings.SplitSeq(field, ".") {
		path = append(path, "properties", name)
	}
	for _, version := range versions {
		version, _ := version.(map[string]any)
		_, found, _ := unstructured.NestedFieldNoCopy(version, path...)
		if found && version["name"] == v1beta1.GroupVersion.Version {
			return nil
		}
	}
	return fmt.Errorf("the CRD %s would prune status.%s", name, field)
}
