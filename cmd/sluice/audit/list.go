package audit

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/webhook/admission"
)

const pageSize = 500

type resource struct {
	kind   string
	object v1beta1.Object
}

// inventory is what was listed. It is not narrowed by labels, since a job's cluster may have others.
type inventory struct {
	resources []resource
	files     admission.FileSet
	unlisted  map[string]bool
}

// list reads what it may. The error names the kinds that it may not, and the inventory is nil if that is all of them.
func list(ctx context.Context, api client.Client, namespace string) (*inventory, error) {
	found := &inventory{unlisted: map[string]bool{}}
	var faults []error
	listed := false
	for _, kind := range []string{v1beta1.KindDeployment, v1beta1.KindSessionJob, v1beta1.KindSnapshot} {
		switch err := found.add(ctx, api, kind, namespace); {
		case err == nil:
			listed = true
		case meta.IsNoMatchError(err), apierrors.IsNotFound(err): // Older Apache operators have no snapshots.
		case apierrors.IsForbidden(err):
			found.unlisted[kind], faults = true, append(faults, err)
		default:
			return nil, fmt.Errorf("listing the %ss: %w", kind, err)
		}
	}
	switch {
	case listed:
		return found, errors.Join(faults...)
	case faults != nil:
		return nil, faults[0]
	default:
		return nil, fmt.Errorf("this cluster has no CRDs of %s; check the context", v1beta1.GroupVersion)
	}
}

func (i *inventory) add(ctx context.Context, api client.Client, kind, namespace string) error {
	for next := ""; ; {
		empty, err := api.Scheme().New(v1beta1.GroupVersion.WithKind(kind + "List"))
		if err != nil {
			return err
		}
		page := empty.(client.ObjectList)
		if err := api.List(ctx, page, client.InNamespace(namespace), client.Limit(pageSize), client.Continue(next)); err != nil {
			return err
		}
		err = meta.EachListItem(page, func(item runtime.Object) error {
			i.resources = append(i.resources, resource{kind, item.(v1beta1.Object)})
			i.files.AddResource("", kind, item.(v1beta1.Object))
			return nil
		})
		if next = page.GetContinue(); err != nil || next == "" {
			return err
		}
	}
}
