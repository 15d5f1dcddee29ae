package audit

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var errReadOnly = errors.New("an audit writes nothing")

// reader remembers what could not be found out. Of all that its client could create, it lets only access reviews
// through, which the API server answers without storing them.
type reader struct {
	client.Client
	accessReviews bool

	lock    sync.Mutex
	unknown map[string]string
}

func (r *reader) Get(ctx context.Context, key client.ObjectKey, object client.Object, options ...client.GetOption) error {
	kind, _ := r.GroupVersionKindFor(object) // Without a kind, Get fails too.
	err := r.Client.Get(ctx, key, object, options...)
	if client.IgnoreNotFound(err) != nil {
		r.miss(kind.Kind+"s", because(err))
	}
	return err
}

func (r *reader) Create(ctx context.Context, object client.Object, options ...client.CreateOption) error {
	const subject = "the rights of service accounts"
	if _, isReview := object.(*authorizationv1.LocalSubjectAccessReview); !isReview || !r.accessReviews {
		r.miss(subject, "needs --access-reviews")
		return errReadOnly
	}
	err := r.Client.Create(ctx, object, options...)
	if err != nil {
		r.miss(subject, because(err))
	}
	return err
}

func because(err error) string {
	if apierrors.IsForbidden(err) {
		return "forbidden"
	}
	return err.Error()
}

func (r *reader) miss(subject, reason string) {
	r.lock.Lock()
	defer r.lock.Unlock()
	r.unknown[subject] = reason
}

// notes says, once, what stayed unknown.
func (r *reader) notes() []string {
	var parts []string
	for _, subject := range slices.Sorted(maps.Keys(r.unknown)) {
		parts = append(parts, fmt.Sprintf("%s (%s)", subject, r.unknown[subject]))
	}
	if parts == nil {
		return nil
	}
	return []string{"Not checked: " + strings.Join(parts, ", ") + "."}
}
