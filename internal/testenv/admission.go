package testenv

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1beta1"
)

// AwaitSluice waits until the API server calls both webhooks and gets answers. That happens after Sluice's caches
// are filled, and some seconds before its /readyz succeeds.
func (e *Env) AwaitSluice(ctx context.Context) error {
	config := rest.CopyConfig(e.Config)
	config.WarningHandlerWithContext = rest.NoWarnings{}
	quiet, err := client.New(config, client.Options{Scheme: e.Client.Scheme(), Mapper: e.Client.RESTMapper()})
	if err != nil {
		return err
	}
	var last error
	err = wait.PollUntilContextTimeout(ctx, Poll, Patience, true, func(ctx context.Context) (bool, error) {
		last = checkAdmission(ctx, quiet)
		return last == nil, nil
	})
	if err != nil {
		return fmt.Errorf("waiting for Sluice: %w", errors.Join(context.Cause(ctx), last))
	}
	return nil
}

// checkAdmission sends a good and a bad job as dry runs. It returns nil if both webhooks did their work.
func checkAdmission(ctx context.Context, api client.Client) error {
	dryRun := func(cluster string) (*v1beta1.FlinkSessionJob, error) {
		job := &v1beta1.FlinkSessionJob{
			ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: "await-sluice"},
		}
		job.Spec.DeploymentName = cluster
		job.Spec.Job = &v1beta1.JobSpec{EntryClass: "Main"}
		return job, api.Create(ctx, job, client.DryRunAll)
	}
	if job, err := dryRun("await-sluice"); err != nil || job.Spec.Job.State == "" {
		return errors.Join(errors.New("a good job got no defaults"), err)
	}
	if _, err := dryRun(""); !apierrors.IsInvalid(err) {
		return errors.Join(errors.New("a job that names no cluster was not refused"), err)
	}
	return nil
}
