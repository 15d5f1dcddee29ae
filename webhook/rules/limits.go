package rules

import (
	"encoding/json"
	"fmt"
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-operator/sluice/api/v1beta1"
)

var (
	specTooLarge = define("spec-too-large", Error,
		"The resource would not fit into etcd with its status, which holds the spec twice.")
	templatePastLimit = define("pod-template-past-limit", Error,
		"A pod template is past a limit on its size, its containers, its entries or a quantity.")
)

const (
	kibibyte = 1 << 10
	// maxStoredSize is etcd's default limit of 1,536 KiB, less room for the rest of the status.
	maxStoredSize = 1400 * kibibyte
	// smallGrowth lets a resource that is already too large get a new image tag or nonce.
	smallGrowth = 3 * kibibyte
)

// TooLarge reports whether the resource is past the limit of the rule spec-too-large.
func TooLarge(object v1beta1.Object) bool { return storedSize(object) > maxStoredSize }

// storedSize is the size of a resource once its status holds the spec as lastReconciledSpec and lastStableSpec.
func storedSize(object v1beta1.Object) int {
	// The object was decoded from JSON, so its parts encode without an error.
	var spec, recorded []byte
	var meta metav1.ObjectMeta
	switch object := object.(type) {
	case *v1beta1.FlinkDeployment:
		meta = object.ObjectMeta
		spec, _ = json.Marshal(object.Spec)
		recorded, _ = json.Marshal(string(spec))
	case *v1beta1.FlinkSessionJob:
		meta = object.ObjectMeta
		spec, _ = json.Marshal(object.Spec)
		recorded, _ = json.Marshal(string(spec))
	case *v1beta1.FlinkStateSnapshot:
		meta = object.ObjectMeta
		spec, _ = json.Marshal(object.Spec)
		recorded = spec // A snapshot's status does not hold its spec, but may repeat its path.
	}
	meta.ManagedFields = nil // The API server drops them from an object that would not fit.
	metadata, _ := json.Marshal(meta)
	return len(metadata) + len(spec) + 2*len(recorded)
}

func checkSize(v *validation) {
	size := storedSize(v.New.Object)
	if size <= maxStoredSize {
		return
	}
	message := fmt.Sprintf(
		"with the two copies of its spec that its status holds, the resource is past the limit of %d KiB.",
		maxStoredSize/kibibyte)
	if v.Old != nil && size > storedSize(v.Old.Object)+smallGrowth {
		v.treatAsNew(specTooLarge, message)
	}
	v.report(specTooLarge, "spec", message,
		fmt.Sprintf("It would take %d KiB: move large values into a ConfigMap or the image.", size/kibibyte))
}

func checkTemplateLimits(v *validation) {
	limitErr := v.cluster.TemplateLimitError()
	if limitErr == nil {
		return
	}
	message := shorten(limitErr.Field) + " " + limitErr.Cause + "."
	if asksForDeploy(v) {
		// The edit would stop the cluster, which then could not be deployed again.
		v.treatAsNew(templatePastLimit, message)
	}
	v.report(templatePastLimit, limitErr.Field, message,
		"Bring it within the limit; Sluice does not read the template until then.")
}

// asksForDeploy reports whether an update changes the spec of a cluster that is to run.
func asksForDeploy(v *validation) bool {
	suspended := v.job != nil && v.job.Spec.State == v1beta1.JobSuspended
	return v.Old != nil && !suspended && !reflect.DeepEqual(v.Old.Cluster.Spec, v.cluster.Spec)
}
