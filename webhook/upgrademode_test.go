package webhook_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	newArguments = `spec: {job: {args: [--fast]}}`
	stateless    = `spec: {job: {upgradeMode: stateless}}`
)

// apacheReports writes the status of a resource that the Apache operator has deployed as it stands.
func (w tenant) apacheReports(object *unstructured.Unstructured, state string) {
	w.Helper()
	object = w.get(object)
	record := string(must(json.Marshal(map[string]any{
		"spec": object.Object["spec"], "resource_metadata": map[string]any{},
	})))
	status := fmt.Sprintf(`status: {jobStatus: {state: %s}, `+
		`reconciliationStatus: {state: DEPLOYED, lastReconciledSpec: %[2]q, lastStableSpec: %[2]q}}`,
		state, record)
	require.NoError(w, w.api.Status().Patch(w.Context(), object, client.RawPatch(types.MergePatchType, toJSON(status))))
}

func TestTheDefaultUpgradeModeOutlastsEveryKindOfEdit(t *testing.T) {
	w := newTenant(t)
	for _, command := range []string{"apply", "apply --server-side", "replace"} {
		w.run(command, func(w tenant) {
			create := command
			if command == "replace" {
				create = "create"
			}
			w.mustKubectl(create, cluster("app", application, bucketHA))
			w.mustKubectl(command, cluster("app", application, bucketHA, newArguments))
			assert.Equal(w, "last-state", field(w.get(cluster("app")), "spec.job.upgradeMode"))
		})
	}
}

func TestStateIsNotDroppedByADefaultThatWasStoredEarlier(t *testing.T) {
	w := newTenant(t)
	for _, command := range []string{"apply", "apply --server-side"} {
		w.run(command, func(w tenant) {
			w.mustKubectl(command, cluster("app", application))
			w.mustKubectl(command, cluster("app", application, bucketHA))
			require.Equal(w, "stateless", field(w.get(cluster("app")), "spec.job.upgradeMode"))
			w.apacheReports(cluster("app"), "RUNNING")

			output, err := w.kubectl(command, cluster("app", application, bucketHA, newArguments))
			require.Error(w, err)
			assert.Contains(w, output, "[upgrade-mode-unset]")
			w.mustKubectl(command, cluster("app", application, bucketHA, newArguments, stateless))
		})
	}
	w.run("a suspension passes, and the resume is refused", func(w tenant) {
		app := w.beforeSluice().create(cluster("app", application, bucketHA)).admitted()
		w.apacheReports(app, "RUNNING")
		w.edit(app, suspend).admitted()
		w.apacheReports(app, "FINISHED")
		w.edit(app, resume).refused("upgrade-mode-unset")
	})
	w.run("an edit of the session cluster", func(w tenant) {
		session := w.create(cluster("shared")).admitted()
		orders := w.create(job("orders")).admitted()
		w.create(job("chosen", stateless)).admitted()
		w.edit(session, `spec: {flinkConfiguration: {execution.checkpointing.dir: "s3://state/cp"}}`).admitted()
		for _, object := range []*unstructured.Unstructured{session, job("chosen"), orders} {
			w.apacheReports(object, "RUNNING")
		}
		w.awaitCascade() // The cache then has the jobs' statuses.
		message := w.edit(session, `spec: {restartNonce: 1}`).refused("upgrade-mode-unset")
		assert.Contains(w, message, `"orders"`)
	})
}
