package admission

import (
	"context"
	"sync"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/panics"
	"github.com/sluice-operator/sluice/webhook/rules"
)

const (
	serviceAccountPrefix = "system:serviceaccount:"
	grantLifetime        = 5 * time.Second
)

type grant struct {
	account types.NamespacedName
	right   flink.Permission
}

// Account returns whether a service account exists, and which of the rights it lacks.
func (c *ClusterSource) Account(ctx context.Context, key types.NamespacedName, needs []flink.Permission) rules.Account {
	var account rules.Account
	if _, account.Exists = c.metadata(ctx, corev1.SchemeGroupVersion.WithKind("ServiceAccount"), key); account.Exists != rules.Yes {
		return account
	}
	user := authenticationv1.UserInfo{
		Username: serviceAccountPrefix + key.Namespace + ":" + key.Name,
		Groups:   []string{"system:serviceaccounts", "system:serviceaccounts:" + key.Namespace, "system:authenticated"},
	}
	answers := make([]rules.Tristate, len(needs))
	var reviews sync.WaitGroup
	for i, right := range needs {
		if _, known := c.granted.Get(grant{key, right}); known {
			continue
		}
		reviews.Go(func() {
			action := authorizationv1.ResourceAttributes{
				Namespace: key.Namespace, Verb: right.Verb, Group: right.Group, Resource: right.Resource, Subresource: right.Subresource,
			}
			panics.Contain(func() { answers[i] = c.may(ctx, user, action) })
			if answers[i] == rules.Yes {
				c.granted.Add(grant{key, right}, struct{}{}, grantLifetime)
			}
		})
	}
	reviews.Wait()
	for i, answer := range answers {
		if answer == rules.No {
			account.MissingRights = append(account.MissingRights, needs[i])
		}
	}
	return account
}

func (c *ClusterSource) may(ctx context.Context, user authenticationv1.UserInfo, action authorizationv1.ResourceAttributes) rules.Tristate {
	review := &authorizationv1.LocalSubjectAccessReview{
		ObjectMeta: metav1.ObjectMeta{Namespace: action.Namespace},
		Spec: authorizationv1.SubjectAccessReviewSpec{
			ResourceAttributes: &action, User: user.Username, UID: user.UID, Groups: user.Groups,
			Extra: map[string]authorizationv1.ExtraValue{},
		},
	}
	for key, values := range user.Extra {
		review.Spec.Extra[key] = authorizationv1.ExtraValue(values)
	}
	switch err := c.client.Create(ctx, review); {
	case err != nil:
		log.FromContext(ctx).Error(err, "a fact stays unknown")
		return rules.Unknown
	case review.Status.Allowed:
		return rules.Yes
	default:
		return rules.No
	}
}
