package check

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/cmd/sluice/report"
	"github.com/sluice-operator/sluice/reconcile/lifecycle"
	"github.com/sluice-operator/sluice/webhook/admission"
	"github.com/sluice-operator/sluice/webhook/rules"
)

// Removed is the rule for a resource that only the previous revision has.
var Removed = rules.Rule{
	Name: "resource-removed", Severity: rules.Warning, Summary: "In `check --previous`: a resource of the previous revision is no longer in the input.",
}

// RuleRestarts names the rule that says what an edit will restart.
const RuleRestarts = "edit-restarts"

// unnamedPoint stands for the point at which a suspended job stopped, which files do not tell.
const unnamedPoint = "file:///unnamed"

type identity struct {
	kind string
	types.NamespacedName
}

func (r resource) identity() identity {
	return identity{r.document.Kind, types.NamespacedName{Namespace: r.object.GetNamespace(), Name: r.object.GetName()}}
}

// pair gives each resource its previous version as a cluster would hold it, and returns those that are gone.
func pair(ctx context.Context, resources, previous []resource, files *admission.FileSet, options Options) (removed []report.Resource) {
	versions, kept := map[identity][]resource{}, map[identity]bool{}
	for _, old := range previous {
		versions[old.identity()] = append(versions[old.identity()], old)
	}
	for i, r := range resources {
		kept[r.identity()] = true
		if candidates := versions[r.identity()]; candidates != nil && r.object.GetName() != "" {
			old := slices.MaxFunc(candidates, func(a, b resource) int {
				return sharedTail(a.document.File, r.document.File) - sharedTail(b.document.File, r.document.File)
			})
			resources[i].old = options.validator(files.SourceFor(r.document.File)).Default(ctx, admission.Request{New: old.object}, false)
			resources[i].oldDocument = old.document
			deploy(resources[i].old, r.object, options.Installation)
		}
	}
	for _, old := range previous {
		if !kept[old.identity()] {
			removed = append(removed, old.report([]rules.Finding{{
				Rule: Removed.Name, Severity: Removed.Severity, Field: "metadata.name",
				Message: "it is no longer in the input, and a tool that prunes will delete it.",
				Fix:     "If it was only renamed, move its state with a savepoint first.",
			}}))
		}
	}
	return removed
}

// sharedTail counts the folders, and the name, in which two paths end alike.
func sharedTail(a, b string) (shared int) {
	as, bs := strings.Split(filepath.ToSlash(a), "/"), strings.Split(filepath.ToSlash(b), "/")
	for shared < min(len(as), len(bs)) && as[len(as)-1-shared] == bs[len(bs)-1-shared] {
		shared++
	}
	return shared
}

// deploy gives the old object the status of a spec that works, unless it came from a cluster with its own. An
// update keeps the status.
func deploy(old, edited v1beta1.Object, installation rules.Installation) {
	// A confirmation names a generation, which files do not know. One that this revision brings counts.
	if confirmed := edited.GetAnnotations()[v1beta1.AnnotationConfirmStateLoss]; old.GetGeneration() == 0 {
		old.SetGeneration(-1)
		if generation, err := strconv.ParseInt(confirmed, 10, 64); err == nil && confirmed != old.GetAnnotations()[v1beta1.AnnotationConfirmStateLoss] {
			old.SetGeneration(generation)
		}
	}
	switch old := old.(type) {
	case *v1beta1.FlinkDeployment:
		if old.Status.ReconciliationStatus.LastReconciledSpec == "" {
			recorded := *old.Spec.DeepCopy()
			if job := recorded.Job; job != nil && job.UpgradeMode == v1beta1.UpgradeLastState && !installation.GateOnly {
				job.UpgradeMode = v1beta1.UpgradeSavepoint // Sluice stops a job that works at a point outside its HA data.
			}
			old.Status.CommonStatus, old.Status.JobManagerDeploymentStatus = deployed(recorded, recorded.Job), v1beta1.JobManagerReady
			if !installation.GateOnly {
				old.Status.Sluice = ledgerOf(lifecycle.OfDeployment(old.DeepCopy(), installation.Defaults))
			}
		}
		edited.(*v1beta1.FlinkDeployment).Status = old.Status
	case *v1beta1.FlinkSessionJob:
		if old.Status.ReconciliationStatus.LastReconciledSpec == "" {
			old.Status = deployed(old.Spec, old.Spec.Job)
			if !installation.GateOnly {
				old.Status.Sluice = ledgerOf(lifecycle.OfSessionJob(old.DeepCopy(), nil, installation.Defaults))
			}
		}
		edited.(*v1beta1.FlinkSessionJob).Status = old.Status
	}
}

func deployed[Spec v1beta1.FlinkDeploymentSpec | v1beta1.FlinkSessionJobSpec](spec Spec, job *v1beta1.JobSpec) (status v1beta1.CommonStatus) {
	// What came from JSON goes back to it.
	record, _ := json.Marshal(v1beta1.RecordedSpec[Spec]{Spec: spec, Metadata: v1beta1.RecordMetadata{APIVersion: v1beta1.GroupVersion.String()}})
	status.ReconciliationStatus = v1beta1.ReconciliationStatus{
		State: v1beta1.ReconciliationDeployed, LastReconciledSpec: string(record), LastStableSpec: string(record),
	}
	status.LifecycleState = v1beta1.LifecycleStable
	switch {
	case job == nil:
	case job.State == v1beta1.JobSuspended:
		status.JobStatus.State, status.LifecycleState = v1beta1.StateFinished, v1beta1.LifecycleSuspended
		status.JobStatus.UpgradeSavepointPath = unnamedPoint
	default:
		status.JobStatus.State = v1beta1.StateRunning
	}
	return status
}

// ledgerOf returns what the reconciler would remember of a resource with such a status, by letting it take one over.
func ledgerOf(resource *lifecycle.Resource) *v1beta1.ReconcilerState {
	resource.Meta.Annotations = map[string]string{v1beta1.AnnotationAcceptUnsupported: "true"}
	if status := lifecycle.Decide(lifecycle.Observation{Resource: resource, MayTakeOver: true}).Status; status != nil {
		return status.Sluice
	}
	return nil
}

// runningJobs adds to the files' facts the session jobs that both revisions have, as the new one has them.
type runningJobs struct {
	admission.Source
	files *admission.FileSet
	jobs  map[types.NamespacedName][]resource
}

func jobsByCluster(resources []resource) map[types.NamespacedName][]resource {
	jobs := map[types.NamespacedName][]resource{}
	for _, r := range resources {
		if job, isJob := r.object.(*v1beta1.FlinkSessionJob); isJob && r.old != nil {
			cluster := types.NamespacedName{Namespace: job.Namespace, Name: job.Spec.DeploymentName}
			jobs[cluster] = append(jobs[cluster], r)
		}
	}
	return jobs
}

func (s runningJobs) JobsOn(ctx context.Context, key types.NamespacedName) (jobs []*v1beta1.FlinkSessionJob) {
	cluster, _ := s.Resource(ctx, v1beta1.KindDeployment, key)
	for _, job := range s.jobs[key] {
		// Another overlay may have a cluster of the same name.
		if host, _ := s.files.SourceFor(job.document.File).Resource(ctx, v1beta1.KindDeployment, key); host == cluster {
			jobs = append(jobs, job.object.(*v1beta1.FlinkSessionJob))
		}
	}
	return jobs
}

// nameJobs lists the jobs that run, as a sentence with a blank after it, or returns "".
func nameJobs(jobs []*v1beta1.FlinkSessionJob) string {
	var names []string
	for _, job := range jobs {
		if spec := job.Spec.Job; spec != nil && spec.State != v1beta1.JobSuspended && !job.Status.JobStatus.State.Terminal() {
			names = append(names, fmt.Sprintf("%q (%s)", job.Name, cmp.Or(spec.UpgradeMode, v1beta1.UpgradeStateless)))
		}
	}
	if names == nil {
		return ""
	}
	return "Its jobs are " + strings.Join(names, ", ") + ". "
}
