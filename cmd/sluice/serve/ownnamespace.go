package serve

import (
	"context"
	"errors"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/sluice-operator/sluice/internal/flink"
)

var errJobsCanActAsSluice = errors.New("the service account " + flink.DefaultServiceAccount +
	" may start pods in Sluice's own namespace, so a job there can act as Sluice")

// reportJobsInOwnNamespace logs the warning of the chart's notes, which nobody sees when Argo CD installs the chart.
// If Sluice does not watch its own namespace, it lacks the right to ask and logs nothing.
func reportJobsInOwnNamespace(ctx context.Context, api client.Client, namespace string) {
	if namespace == "" {
		return
	}
	review := &authorizationv1.LocalSubjectAccessReview{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace},
		Spec: authorizationv1.SubjectAccessReviewSpec{
			User:               "system:serviceaccount:" + namespace + ":" + flink.DefaultServiceAccount,
			ResourceAttributes: &authorizationv1.ResourceAttributes{Namespace: namespace, Verb: "create", Resource: "pods"},
		},
	}
	err := api.Create(ctx, review)
	if err == nil && review.Status.Allowed {
		log.FromContext(ctx).Error(errJobsCanActAsSluice,
			"Move the jobs to another namespace, and delete the account's RoleBinding", "namespace", namespace)
	}
}
