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
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/internal/kube"
)

var errReadOnly = errors.New("an audit writes nothing")

// readOnlyClient is the client through which the validator reads facts. It remembers the reads that failed. It
// creates nothing but access reviews, which the API server answers without storing them, and those only if allowed.
type readOnlyClient struct {
	client.Client
	allowAccessReviews bool

	lock sync.Mutex
	// unchecked maps what could not be read to the reason.
	unchecked map[string]string
}

func newReadOnlyClient(config *rest.Config, allowAccessReviews bool) (*readOnlyClient, error) {
	api, err := client.New(config, client.Options{Scheme: kube.NewScheme()})
	return &readOnlyClient{Client: api, allowAccessReviews: allowAccessReviews, unchecked: map[string]string{}}, err
}

func (c *readOnlyClient) Get(
	ctx context.Context, key client.ObjectKey, into client.Object, opts ...client.GetOption,
) error {
	kind, _ := c.GroupVersionKindFor(into) // If this fails, Get fails too.
	err := c.Client.Get(ctx, key, into, opts...)
	if client.IgnoreNotFound(err) != nil {
		c.recordUnchecked(kind.Kind+"s", reasonOf(err))
	}
	return err
}

func (c *readOnlyClient) Create(ctx context.Context, object client.Object, opts ...client.CreateOption) error {
	const what = "the rights of service accounts"
	if _, isReview := object.(*authorizationv1.LocalSubjectAccessReview); !isReview || !c.allowAccessReviews {
		c.recordUnchecked(what, "needs --access-reviews")
		return errReadOnly
	}
	err := c.Client.Create(ctx, object, opts...)
	if err != nil {
		c.recordUnchecked(what, reasonOf(err))
	}
	return err
}

func reasonOf(err error) string {
	if apierrors.IsForbidden(err) {
		return "forbidden"
	}
	return err.Error()
}

func (c *readOnlyClient) recordUnchecked(what, reason string) {
	c.lock.Lock()
	defer c.lock.Unlock()
	c.unchecked[what] = reason
}

// notes returns one sentence that lists all that could not be read, or nothing.
func (c *readOnlyClient) notes() []string {
	var parts []string
	for _, what := range slices.Sorted(maps.Keys(c.unchecked)) {
		parts = append(parts, fmt.Sprintf("%s (%s)", what, c.unchecked[what]))
	}
	if parts == nil {
		return nil
	}
	return []string{"Not checked: " + strings.Join(parts, ", ") + "."}
}
