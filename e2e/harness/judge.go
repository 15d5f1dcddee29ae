package harness

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/statustest"
	"github.com/sluice-operator/sluice/reconcile/lifecycle"
)

// Status is one version of a Flink resource, as people and tools read it.
type Status struct {
	Kind, Name string
	// Current says that the status describes the resource's generation.
	Current bool
	// Holds is the one of Ready, Reconciling and Stalled that is true, or "".
	Holds           string
	Reason, Message string
	// State is the lifecycleState, or a snapshot's state.
	State   string
	ArgoCD  ArgoHealth
	Kstatus kstatus.Status
}

func (s Status) String() string {
	if !s.Current {
		return fmt.Sprintf("%s %s: not yet observed", s.Kind, s.Name)
	}
	return fmt.Sprintf("%s %s: %s %s %s: %s", s.Kind, s.Name, s.State, s.Holds, s.Reason, s.Message)
}

// judge reads a resource as Argo CD, Flux and Helm would. It fails if the status breaks a rule, or they misread it.
func judge(raw *unstructured.Unstructured) (Status, error) {
	status := Status{Kind: raw.GetKind(), Name: raw.GetName()}
	object := v1beta1.New(status.Kind)
	text, err := raw.MarshalJSON()
	if err == nil {
		err = json.Unmarshal(text, object)
	}
	if err != nil {
		return status, err
	}
	var (
		health  v1beta1.ConditionedStatus
		foreign bool
	)
	switch object := object.(type) {
	case *v1beta1.FlinkDeployment:
		health, status.State = object.Status.ConditionedStatus, string(object.Status.LifecycleState)
		foreign = lifecycle.OfDeployment(object, flink.Defaults{}).Foreign()
	case *v1beta1.FlinkSessionJob:
		health, status.State = object.Status.ConditionedStatus, string(object.Status.LifecycleState)
		foreign = lifecycle.OfSessionJob(object, nil, flink.Defaults{}).Foreign()
	case *v1beta1.FlinkStateSnapshot:
		health, status.State = object.Status.ConditionedStatus, string(object.Status.State)
	}
	status.Current = health.ObservedGeneration == raw.GetGeneration()
	for _, name := range []string{v1beta1.ConditionReady, v1beta1.ConditionReconciling, v1beta1.ConditionStalled} {
		if condition := meta.FindStatusCondition(health.Conditions, name); condition != nil && condition.Status == metav1.ConditionTrue {
			status.Holds, status.Reason, status.Message = name, condition.Reason, condition.Message
		}
	}
	if status.ArgoCD, err = ArgoCD(raw); err != nil {
		return status, err
	}
	computed, err := kstatus.Compute(raw)
	if err != nil {
		return status, err
	}
	if status.Kstatus = computed.Status; foreign {
		return status, nil
	}
	return status, errors.Join(statustest.Check(object), status.misread(raw.GetDeletionTimestamp() != nil))
}

func (s Status) misread(deleting bool) error {
	argo, flux := "Progressing", kstatus.InProgressStatus
	switch {
	case !s.Current, s.Holds == v1beta1.ConditionReconciling:
	case s.Holds == v1beta1.ConditionStalled:
		argo, flux = "Degraded", kstatus.FailedStatus
	case s.Holds == "":
		return nil // Just taken over, with the other operator's conditions.
	case s.State == string(v1beta1.LifecycleSuspended):
		argo, flux = "Suspended", kstatus.CurrentStatus
	default:
		argo, flux = "Healthy", kstatus.CurrentStatus
	}
	if deleting {
		flux = kstatus.TerminatingStatus
	}
	switch {
	case s.ArgoCD.Status != argo:
		return fmt.Errorf("the health in Argo CD is %s, not %s", s.ArgoCD.Status, argo)
	case s.Kstatus != flux:
		return fmt.Errorf("kstatus says %s, not %s", s.Kstatus, flux)
	case s.Current && !strings.HasSuffix(s.ArgoCD.Message, s.Reason+": "+s.Message):
		return fmt.Errorf("the message in Argo CD lacks the cause: %q", s.ArgoCD.Message)
	}
	return nil
}
