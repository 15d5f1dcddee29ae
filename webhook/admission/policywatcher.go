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
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/internal/metrics"
	"github.com/sluice-operator/sluice/internal/panics"
	"github.com/sluice-operator/sluice/webhook/policy"
)

const (
	// policyRetryInterval is the wait after a failed read, and between looks for an absent CRD.
	policyRetryInterval = 5 * time.Second
	// policyRelistInterval is the wait after a watch that the API server has ended with an error.
	policyRelistInterval = 100 * time.Millisecond
)

// PolicyWatcher holds the compiled FlinkPolicies of a cluster.
//
// It cannot use the manager's cache, which does not start while a CRD is absent. It uses a Reflector, the part of an
// informer that lists and watches, because a whole informer hands over a list one object at a time. A request could
// then be validated against half of the policies.
type PolicyWatcher struct {
	api     dynamic.ResourceInterface
	current atomic.Pointer[policy.Set]
	// compiled saves compiling the unchanged policies again when one of them changes.
	compiled map[policyGeneration]*policy.Policy
}

type policyGeneration struct {
	uid        types.UID
	generation int64
}

// NewPolicyWatcher reads a cluster's policies once, and Start keeps them current. A cluster without the CRD has none.
func NewPolicyWatcher(ctx context.Context, config *rest.Config) (*PolicyWatcher, error) {
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	w := &PolicyWatcher{api: client.Resource(v1alpha1.GroupVersion.WithResource("flinkpolicies"))}
	var objects []any
	list, err := w.api.List(ctx, metav1.ListOptions{})
	if err == nil {
		for i := range list.Items {
			objects = append(objects, &list.Items[i])
		}
	} else if !apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("reading the FlinkPolicies: %w", err)
	}
	w.replace(ctx, objects)
	return w, nil
}

// Current returns the policies as they were last read.
func (w *PolicyWatcher) Current() policy.Set { return *w.current.Load() }

// NeedLeaderElection is false, because every replica answers admission requests.
func (*PolicyWatcher) NeedLeaderElection() bool { return false }

// Start follows the policies until the context ends. While they cannot be read, the last ones stay in force.
func (w *PolicyWatcher) Start(ctx context.Context) error {
	// Reflector.Run would do, but it logs an absent CRD as an error at every try.
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		err := panics.Catch(func() error { return w.watch(ctx) })
		if apierrors.IsNotFound(err) {
			w.replace(ctx, nil)
		} else if ctx.Err() == nil {
			log.FromContext(ctx).Error(err, "the FlinkPolicies cannot be read, and the last ones stay in force")
		}
	}, policyRetryInterval)
	return nil
}

// watch returns when a request fails or the context ends.
func (w *PolicyWatcher) watch(ctx context.Context) error {
	source := &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
			// The reflector's own options would accept a list that is older than the policies in force.
			return w.api.List(ctx, metav1.ListOptions{})
		},
		WatchFuncWithContext: w.api.Watch,
	}
	store := cache.NewUndeltaStore(func(all []any) { w.replace(ctx, all) }, cache.MetaNamespaceKeyFunc)
	options := cache.ReflectorOptions{Backoff: &wait.Backoff{Duration: policyRetryInterval}}
	reflector := cache.NewReflectorWithOptions(source, &unstructured.Unstructured{}, store, options)
	return wait.PollUntilContextCancel(ctx, policyRelistInterval, true, func(ctx context.Context) (bool, error) {
		return false, reflector.ListAndWatchWithContext(ctx)
	})
}

// replace compiles the objects, each an *unstructured.Unstructured, and puts them in force all at once.
func (w *PolicyWatcher) replace(ctx context.Context, objects []any) {
	var policies policy.Set
	compiled := map[policyGeneration]*policy.Policy{}
	invalid := 0
	for _, object := range objects {
		stored := object.(*unstructured.Unstructured)
		key := policyGeneration{stored.GetUID(), stored.GetGeneration()}
		p := w.compiled[key]
		if p == nil {
			p = compileStored(ctx, stored)
		}
		if len(p.Errors) > 0 {
			invalid++
		}
		compiled[key] = p
		policies = append(policies, p)
	}
	w.compiled = compiled
	w.current.Store(&policies)
	metrics.Policies.WithLabelValues("valid").Set(float64(len(policies) - invalid))
	metrics.Policies.WithLabelValues("invalid").Set(float64(invalid))
}

// compileStored always returns a policy. One that does not decode, or makes the compiler panic, is an invalid one.
func compileStored(ctx context.Context, stored *unstructured.Unstructured) *policy.Policy {
	var source v1alpha1.FlinkPolicy
	compiled := &policy.Policy{Name: stored.GetName()}
	spec := field.NewPath("spec")
	if runtime.DefaultUnstructuredConverter.FromUnstructured(stored.Object, &source) == nil {
		err := panics.Catch(func() error {
			compiled = policy.Compile(&source)
			return nil
		})
		if err != nil {
			compiled.Errors = field.ErrorList{field.InternalError(spec, err)}
		}
	} else {
		compiled.Errors = field.ErrorList{field.TypeInvalid(spec, field.OmitValueType{}, "a value does not fit its field")}
	}
	logger := log.FromContext(ctx).WithValues("policy", stored.GetName(), "generation", stored.GetGeneration())
	if len(compiled.Errors) > 0 {
		logger.Error(compiled.Errors.ToAggregate(), "a FlinkPolicy is invalid, and is not applied")
	} else {
		logger.Info("read a FlinkPolicy")
	}
	return compiled
}
