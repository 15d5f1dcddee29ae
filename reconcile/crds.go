package reconcile

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/kube"
)

// newestStatusFields holds the newest field of each kind's status. The Apache operator's CRD lacks that field, and so
// does the CRD of an older Sluice.
var newestStatusFields = map[string]string{
	v1beta1.KindDeployment: "sluice.zooKeeper",
	v1beta1.KindSessionJob: "sluice.zooKeeper",
	v1beta1.KindSnapshot:   "conditions",
}

// waitForCRDs returns true once the API server would keep all that the controllers write. If it pruned their recorded
// intents, they would repeat steps that must happen once. It returns false if the context ends first.
func waitForCRDs(ctx context.Context, reader client.Reader, hasShards bool) bool {
	err := wait.PollUntilContextCancel(ctx, 10*time.Second, true, func(ctx context.Context) (bool, error) {
		for kind, field := range newestStatusFields {
			err := checkCRD(ctx, reader, kube.CRDName(kind), field)
			if err == nil && hasShards && kind == v1beta1.KindDeployment {
				err = checkCRD(ctx, reader, kube.CRDName(kind), "shard")
			}
			if err != nil {
				log.FromContext(ctx).Error(err,
					"the reconciler does not start; install Sluice's CRDs, or set reconciler.enabled=false")
				return false, nil
			}
		}
		return true, nil
	})
	return err == nil
}

// waitForBlueGreenCRD is waitForCRDs for the one kind that the other controllers do without. Its CRD may be absent or be
// the Apache operator's for good, so the cause is logged only once.
func waitForBlueGreenCRD(ctx context.Context, reader client.Reader) bool {
	var once sync.Once
	err := wait.PollUntilContextCancel(ctx, 10*time.Second, true, func(ctx context.Context) (bool, error) {
		err := errors.Join(
			checkCRD(ctx, reader, kube.CRDName(v1beta1.KindBlueGreen), "sluice"),
			checkCRD(ctx, reader, kube.CRDName(v1beta1.KindDeployment), "sluice.run.hold"),
		)
		if err != nil {
			once.Do(func() {
				log.FromContext(ctx).Info("FlinkBlueGreenDeployments are not run until Sluice's CRD for them is installed",
					"cause", err.Error())
			})
		}
		return err == nil, nil
	})
	return err == nil
}

func checkCRD(ctx context.Context, reader client.Reader, name, field string) error {
	crd := &unstructured.Unstructured{}
	crd.SetGroupVersionKind(kube.CRD)
	if err := reader.Get(ctx, client.ObjectKey{Name: name}, crd); err != nil {
		return err
	}
	path := []string{"schema", "openAPIV3Schema", "properties", "status"}
	for name := range strings.SplitSeq(field, ".") {
		path = append(path, "properties", name)
	}
	versions, _, _ := unstructured.NestedSlice(crd.Object, "spec", "versions")
	for _, version := range versions {
		version, _ := version.(map[string]any)
		_, found, _ := unstructured.NestedFieldNoCopy(version, path...)
		if found && version["name"] == v1beta1.GroupVersion.Version {
			return nil
		}
	}
	return fmt.Errorf("the CRD %s would prune status.%s", name, field)
}
