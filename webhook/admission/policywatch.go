package admission

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/internal/metrics"
	"github.com/sluice-operator/sluice/internal/panics"
	"github.com/sluice-operator/sluice/webhook/policy"
)

// policyRetry is the wait after a failed read, and between looks for an absent CRD.
const policyRetry = 5 * time.Second

// LivePolicies are the FlinkPolicies of a cluster. They are not in the manager's cache, which cannot start while a
// CRD is absent.
type LivePolicies struct {
	api      dynamic.ResourceInterface
	current  atomic.Pointer[policy.Set]
	compiled map[generation]*policy.Policy
}

type generation struct {
	uid    types.UID
	number int64
}

// ReadPolicies reads a cluster's policies once; Start keeps them current. A cluster without the CRD has none.
func ReadPolicies(ctx context.Context, config *rest.Config) (*LivePolicies, error) {
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	live := &LivePolicies{api: client.Resource(v1alpha1.GroupVersion.WithResource("flinkpolicies"))}
	if _, err := live.read(ctx); err != nil && !apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("reading the FlinkPolicies: %w", err)
	}
	return live, nil
}

// Current returns the policies as they were last read.
func (l *LivePolicies) Current() policy.Set { return *l.current.Load() }

// NeedLeaderElection is false, since every replica answers admission requests.
func (*LivePolicies) NeedLeaderElection() bool { return false }

// Start follows the policies until the context ends. While they cannot be read, the last ones stay in force.
func (l *LivePolicies) Start(ctx context.Context) error {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		err := panics.Catch(func() error { return l.follow(ctx) })
		if ctx.Err() == nil && !apierrors.IsNotFound(err) {
			log.FromContext(ctx).Error(err, "the FlinkPolicies cannot be read, and the last ones stay in force")
		}
	}, policyRetry)
	return nil
}

// follow reads all the policies again after any change, since they are few.
func (l *LivePolicies) follow(ctx context.Context) error {
	for {
		version, err := l.read(ctx)
		if err != nil {
			return err
		}
		changes, err := l.api.Watch(ctx, metav1.ListOptions{ResourceVersion: version})
		if err != nil {
			return err
		}
		pause := time.After(100 * time.Millisecond) // In case watches end at once.
		<-changes.ResultChan()
		changes.Stop()
		<-pause
	}
}

func (l *LivePolicies) read(ctx context.Context) (version string, err error) {
	list, err := l.api.List(ctx, metav1.ListOptions{})
	if apierrors.IsNotFound(err) {
		list = &unstructured.UnstructuredList{}
	} else if err != nil {
		return "", err
	}
	var policies policy.Set
	compiled, invalid := map[generation]*policy.Policy{}, 0
	for _, item := range list.Items {
		key := generation{item.GetUID(), item.GetGeneration()}
		p := l.compiled[key]
		if p == nil {
			p = compileStored(ctx, item)
		}
		if len(p.Faults) > 0 {
			invalid++
		}
		policies, compiled[key] = append(policies, p), p
	}
	l.compiled = compiled
	l.current.Store(&policies)
	metrics.Policies.WithLabelValues("valid").Set(float64(len(policies) - invalid))
	metrics.Policies.WithLabelValues("invalid").Set(float64(invalid))
	return list.GetResourceVersion(), err
}

func compileStored(ctx context.Context, item unstructured.Unstructured) *policy.Policy {
	var source v1alpha1.FlinkPolicy
	compiled := &policy.Policy{Name: item.GetName()}
	if runtime.DefaultUnstructuredConverter.FromUnstructured(item.Object, &source) == nil {
		err := panics.Catch(func() error {
			compiled = policy.Compile(&source)
			return nil
		})
		if err != nil {
			compiled.Faults = field.ErrorList{field.InternalError(field.NewPath("spec"), err)}
		}
	} else {
		compiled.Faults = field.ErrorList{field.TypeInvalid(field.NewPath("spec"), field.OmitValueType{}, "a value does not fit its field")}
	}
	logger := log.FromContext(ctx).WithValues("policy", item.GetName(), "generation", item.GetGeneration())
	if len(compiled.Faults) > 0 {
		logger.Error(compiled.Faults.ToAggregate(), "a FlinkPolicy is invalid, and is not applied")
	} else {
		logger.Info("read a FlinkPolicy")
	}
	return compiled
}
