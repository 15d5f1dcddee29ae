package webhook_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1beta1"
)

// This API server has no garbage collector, so every deletion that a test does not make is Sluice's.
func TestCascade(t *testing.T) {
	w := newTenant(t)

	w.run("while a finalizer holds the cluster", func(w tenant) {
		session := w.create(cluster("shared", hold)).admitted()
		w.create(cluster("other")).admitted()
		w.create(manifest("v1", "ConfigMap", "anchor")).admitted()
		spared := []*unstructured.Unstructured{
			w.create(job("opted-out", annotated(v1beta1.AnnotationCascade, "false"))).admitted(),
			w.create(job("anchored", annotated(v1beta1.AnnotationOwner, "ConfigMap/anchor"))).admitted(),
			w.create(job("elsewhere", `spec: {deploymentName: other}`)).admitted(),
			w.beforeSluice().create(job("older")).admitted(),
		}
		owned := w.create(job("owned")).admitted()
		marked := w.createMarked("marked")
		w.delete(session)
		w.eventually("its jobs are deleted", func() bool { return !w.exists(owned) && !w.exists(marked) })
		w.awaitCascade()
		for _, job := range append(spared, session) {
			assert.True(w, w.exists(job), job.GetName())
		}
	})
	w.run("after a cluster that went at once", func(w tenant) {
		former := w.create(cluster("shared")).admitted()
		marked := w.createMarked("marked")
		w.awaitCascade()
		w.delete(former)
		w.create(cluster("shared")).admitted()
		successor := w.createMarked("successor")
		w.eventually("its job is deleted", func() bool { return !w.exists(marked) })
		w.awaitCascade()
		assert.True(w, w.exists(successor), "the job of a new cluster with the same name")
	})
	w.run("after the garbage collector has taken the witness", func(w tenant) {
		session := w.create(cluster("shared", hold)).admitted()
		marked := w.createMarked("marked")
		w.delete(session, client.PropagationPolicy(metav1.DeletePropagationOrphan)) // Holds the cascade back.
		w.delete(w.get(witnessOf(marked)))
		w.edit(session, hold).admitted()
		w.eventually("its job is deleted", func() bool { return !w.exists(marked) })
	})
	w.run("an orphan deletion spares owned and marked jobs", func(w tenant) {
		session := w.create(cluster("shared", hold)).admitted()
		owned := w.create(job("owned")).admitted()
		marked := w.createMarked("marked")
		w.delete(session, client.PropagationPolicy(metav1.DeletePropagationOrphan))
		w.awaitCascade()

		// The garbage collector takes the references off, and then its finalizer.
		w.edit(owned, disown).admitted()
		w.edit(witnessOf(marked), disown).admitted()
		w.edit(session, hold).admitted()
		w.eventually("the marked job is spared", func() bool {
			return w.annotation(marked, v1beta1.AnnotationCascade) == "false"
		})
		assert.True(w, w.exists(owned))
	})
	w.run("a marked job is spared if nothing shows how the cluster was deleted", func(w tenant) {
		session := w.create(cluster("shared", hold)).admitted()
		w.delete(session)
		mark := annotated(v1beta1.AnnotationCascadeFrom, string(session.GetUID()))
		marked := w.beforeSluice().create(job("marked", mark)).admitted()
		w.eventually("the job is spared", func() bool { return w.annotation(marked, v1beta1.AnnotationCascade) == "false" })
	})
	w.run("an owned job can opt out later", func(w tenant) {
		session := w.create(cluster("shared", hold)).admitted()
		orders := w.create(job("orders")).admitted()
		w.edit(orders, annotated(v1beta1.AnnotationCascade, "false")).admitted()
		w.eventually("its reference is removed", func() bool { return len(w.get(orders).GetOwnerReferences()) == 0 })
		w.delete(session)
		w.awaitCascade()
		assert.True(w, w.exists(orders))
	})
	for _, paused := range []*unstructured.Unstructured{cluster("shared"), job("orders")} {
		w.run("a paused "+paused.GetKind()+" holds the deletion", func(w tenant) {
			session := w.create(cluster("shared", hold)).admitted()
			orders := w.create(job("orders")).admitted()
			w.edit(paused, annotated(v1beta1.AnnotationPaused, "true")).admitted()
			w.awaitMark(orders)
			assert.Empty(w, w.get(orders).GetOwnerReferences(), "a foreground deletion would take it")
			w.delete(session)
			w.awaitCascade()
			require.True(w, w.exists(orders))

			require.NoError(w, w.edit(paused, annotated(v1beta1.AnnotationPaused, "false")).err)
			w.eventually("the job is deleted", func() bool { return !w.exists(orders) })
		})
	}
	w.run("the category flink leaves snapshots", func(w tenant) {
		w.create(cluster("shared")).admitted()
		const registered = `spec: {savepoint: {alreadyExists: true, path: "s3://state/one"}}`
		snapshot := w.create(manifest(v1beta1.GroupVersion.String(), v1beta1.KindSnapshot, "one", registered)).admitted()
		w.mustKubectl("delete flink --all")
		assert.False(w, w.exists(cluster("shared")))
		assert.True(w, w.exists(snapshot))
	})
}

func TestCascadeUnderTheApacheOperator(t *testing.T) {
	const (
		savepoints = `spec: {flinkConfiguration: {execution.checkpointing.savepoint-dir: "s3://state/sp"}}`
		without    = `spec: {flinkConfiguration: {kubernetes.operator.job.savepoint-on-deletion: "false"}}`
	)
	w := startTenant(t, shared, true)
	session := w.create(cluster("shared", hold, bucketHA)).admitted()
	deployed := func(name, state string, patches ...string) *unstructured.Unstructured {
		created := w.create(job(name, append([]string{`spec: {job: {upgradeMode: last-state}}`}, patches...)...)).admitted()
		w.apacheReports(created, state)
		return created
	}
	orders := deployed("orders", "RUNNING", savepoints)
	failing := deployed("failing", "RESTARTING", savepoints)
	nowhere := deployed("nowhere", "RUNNING")
	finished := deployed("finished", "FINISHED")
	optedOut := deployed("opted-out", "RUNNING", without)
	for _, stateful := range []*unstructured.Unstructured{orders, failing, nowhere, finished, optedOut} {
		w.awaitMark(stateful)
		assert.Empty(w, w.get(stateful).GetOwnerReferences(), "a foreground deletion would take it")
	}
	noState := deployed("stateless", "RUNNING", stateless)

	w.delete(session)
	w.eventually("those that need no savepoint are deleted", func() bool {
		return !w.exists(finished) && !w.exists(optedOut) && !w.exists(noState)
	})
	w.eventually("the running job is suspended", func() bool {
		return field(w.get(orders), "spec.job.state") == "suspended"
	})
	w.awaitCascade()
	assert.Equal(w, "savepoint", field(w.get(orders), "spec.job.upgradeMode"))

	w.apacheReports(orders, "FINISHED")
	w.eventually("it is deleted once it has stopped", func() bool { return !w.exists(orders) })
	for _, kept := range []*unstructured.Unstructured{failing, nowhere} {
		assert.Equal(w, "running", field(w.get(kept), "spec.job.state"))
	}
	w.eventually("events say why the others stay", func() bool {
		var events eventsv1.EventList
		err := w.api.List(w.Context(), &events, client.InNamespace(w.namespace))
		notes := fmt.Sprint(events.Items)
		return err == nil && strings.Contains(notes, "it is not running") &&
			strings.Contains(notes, "it has no savepoint directory")
	})
}

// createMarked creates a job as Argo CD does.
func (w tenant) createMarked(name string) *unstructured.Unstructured {
	return w.awaitMark(w.create(job(name), client.FieldOwner("argocd-controller")).admitted())
}

func (w tenant) awaitMark(job *unstructured.Unstructured) *unstructured.Unstructured {
	w.eventually("the job has its witness", func() bool {
		return w.annotation(job, v1beta1.AnnotationCascadeWitness) != ""
	})
	return w.get(job)
}

// annotation is "" for an object that is gone.
func (w tenant) annotation(object *unstructured.Unstructured, key string) string {
	stored := w.read(object)
	if stored.err != nil {
		return ""
	}
	return stored.object.GetAnnotations()[key]
}

func witnessOf(job *unstructured.Unstructured) *unstructured.Unstructured {
	return manifest("v1", "ConfigMap", job.GetAnnotations()[v1beta1.AnnotationCascadeWitness])
}

// awaitCascade returns once the controller, which works in order, has seen every earlier write.
func (w tenant) awaitCascade() {
	session := w.create(cluster("sentinel", hold)).admitted()
	sentinel := w.create(job("sentinel", `spec: {deploymentName: sentinel}`)).admitted()
	w.delete(session)
	w.eventually("the sentinel is deleted", func() bool { return !w.exists(sentinel) })
	w.edit(session, release).admitted()
}
