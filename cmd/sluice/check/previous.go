package check

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/cmd/sluice/input"
	"github.com/sluice-operator/sluice/cmd/sluice/report"
	"github.com/sluice-operator/sluice/internal/kube"
	"github.com/sluice-operator/sluice/webhook/admission"
	"github.com/sluice-operator/sluice/webhook/rules"
)

// pairWithPrevious finds the previous version of each resource, and makes it look as a cluster would hold it.
func pairWithPrevious(
	ctx context.Context, validator admission.Validator, files *admission.FileSet, current, previous []input.Resource,
) []resource {
	versions := map[kube.ID][]input.Resource{}
	for _, old := range previous {
		versions[old.ID()] = append(versions[old.ID()], old)
	}
	resources := make([]resource, len(current))
	for i, r := range current {
		resources[i].Resource = r
		candidates := versions[r.ID()]
		if candidates == nil || r.Object.GetName() == "" {
			continue
		}
		// Several overlays may each have a resource of this name. The one with the most similar path is meant.
		file := r.Document.File
		old := slices.MaxFunc(candidates, func(a, b input.Resource) int {
			return commonSuffixLength(a.Document.File, file) - commonSuffixLength(b.Document.File, file)
		})
		stored := validator.WithSource(files.SourceFor(file)).Default(ctx, admission.Request{New: old.Object})
		assumeGeneration(stored, r.Object)
		assumeDeployed(stored, r.Object, validator.Installation)
		resources[i].old = stored
		resources[i].oldDocument = old.Document
	}
	return resources
}

// commonSuffixLength counts the path elements with which both paths end.
func commonSuffixLength(a, b string) (length int) {
	as := strings.Split(filepath.ToSlash(a), "/")
	bs := strings.Split(filepath.ToSlash(b), "/")
	for length < min(len(as), len(bs)) && as[len(as)-1-length] == bs[len(bs)-1-length] {
		length++
	}
	return length
}

// reportRemoved reports the resources that only the previous revision has.
func reportRemoved(current, previous []input.Resource) (reports []report.Resource) {
	kept := map[kube.ID]bool{}
	for _, r := range current {
		kept[r.ID()] = true
	}
	finding := report.ResourceRemoved.Finding("metadata.name",
		"it is no longer in the input, and a tool that prunes will delete it.",
		"If it was only renamed, move its state with a savepoint first.")
	for _, old := range previous {
		if !kept[old.ID()] {
			reports = append(reports, reportWithLines(old.Document, old.Object, []rules.Finding{finding}))
		}
	}
	return reports
}

// sourceWithJobs adds the jobs of a session cluster to the facts from the files. It counts the jobs that both
// revisions have, since only those are running when the edit arrives.
type sourceWithJobs struct {
	admission.Source
	files *admission.FileSet
	jobs  map[types.NamespacedName][]resource
}

func jobsByCluster(resources []resource) map[types.NamespacedName][]resource {
	jobs := map[types.NamespacedName][]resource{}
	for _, r := range resources {
		if job, isJob := r.Object.(*v1beta1.FlinkSessionJob); isJob && r.old != nil {
			cluster := types.NamespacedName{Namespace: job.Namespace, Name: job.Spec.DeploymentName}
			jobs[cluster] = append(jobs[cluster], r)
		}
	}
	return jobs
}

func (s sourceWithJobs) JobsOn(ctx context.Context, key types.NamespacedName) (jobs []*v1beta1.FlinkSessionJob) {
	cluster, _ := s.Resource(ctx, v1beta1.KindDeployment, key)
	for _, job := range s.jobs[key] {
		// The job may belong to a cluster of the same name in another overlay.
		clusterOfJob, _ := s.files.SourceFor(job.Document.File).Resource(ctx, v1beta1.KindDeployment, key)
		if clusterOfJob == cluster {
			jobs = append(jobs, job.Object.(*v1beta1.FlinkSessionJob))
		}
	}
	return jobs
}

// listRunningJobs returns a sentence with a space after it, or "" if none of the jobs runs.
func listRunningJobs(jobs []*v1beta1.FlinkSessionJob) string {
	var names []string
	for _, job := range jobs {
		spec := job.Spec.Job
		if spec != nil && spec.State != v1beta1.JobSuspended && !job.Status.JobStatus.State.Terminal() {
			names = append(names, fmt.Sprintf("%q (%s)", job.Name, cmp.Or(spec.UpgradeMode, v1beta1.UpgradeStateless)))
		}
	}
	if names == nil {
		return ""
	}
	return "Its jobs are " + strings.Join(names, ", ") + ". "
}
