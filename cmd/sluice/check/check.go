// Package check judges manifests without a cluster: the webhook's defaults and rules, with facts from the input.
package check

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/cmd/sluice/manifest"
	"github.com/sluice-operator/sluice/cmd/sluice/report"
	"github.com/sluice-operator/sluice/internal/artifact"
	"github.com/sluice-operator/sluice/webhook/admission"
	"github.com/sluice-operator/sluice/webhook/policy"
	"github.com/sluice-operator/sluice/webhook/rules"
)

// Options say how to judge.
type Options struct {
	Installation rules.Installation
	// Namespace is that of objects that name none.
	Namespace string
	// Prober is nil to leave jars and buckets unknown.
	Prober admission.Prober
	// Policies are applied on top of the built-in rules.
	Policies policy.Set
	// Complete means that a Flink resource which the input lacks does not exist.
	Complete bool
	// Previous is the revision that is taken to be deployed, and to work.
	Previous []manifest.Document
	// Progress, if not nil, is told how many resources have been judged. Its calls do not overlap.
	Progress func(done, total int)
}

// workers bounds the probes under way.
const workers = 8

type resource struct {
	document manifest.Document
	// position is that of the document in the input.
	position int
	object   v1beta1.Object
	// old is nil unless the previous revision has the resource.
	old         v1beta1.Object
	oldDocument manifest.Document
}

// Run judges the Flink resources in the order of the input. The error names those that could not be judged.
func Run(ctx context.Context, documents []manifest.Document, options Options) (report.Report, error) {
	resources, files, err := collect(documents, options.Namespace)
	previous, _, previousErr := collect(options.Previous, options.Namespace)
	found := report.Report{Resources: make([]report.Resource, len(resources))}
	policyErr := addPolicyFacts(ctx, files, documents, resources, options)
	found.Removed = pair(ctx, resources, previous, files, options)
	jobs, tick := jobsByCluster(resources), Counter(options.Progress, len(resources))
	views := admission.NewViewCache()
	var group errgroup.Group
	group.SetLimit(workers)
	for i, resource := range resources {
		group.Go(func() error {
			validator := options.validator(runningJobs{files.SourceFor(resource.document.File), files, jobs})
			validator.Views = views
			request := admission.Request{New: resource.object, Old: resource.old, UnknownFields: resource.unknownFields()}
			request.New = validator.Default(ctx, request, false)
			findings := resource.advise(ctx, validator.Source, validator.Validate(ctx, request).Findings)
			found.Resources[i] = resource.report(resource.withMisreadings(findings))
			tick()
			return nil
		})
	}
	err = errors.Join(err, previousErr, policyErr, group.Wait())
	found.Resources = withBlueGreen(found.Resources, resources, documents, options)
	return found, err
}

func (o Options) validator(source admission.Source) admission.Validator {
	return admission.Validator{Installation: o.Installation, Source: source, Partial: !o.Complete, Prober: o.Prober, Policies: o.Policies}
}

// Counter reports a start, and returns a function that reports each step.
func Counter(progress func(done, total int), total int) func() {
	if progress == nil {
		return func() {}
	}
	var lock sync.Mutex
	done := 0
	progress(done, total)
	return func() {
		lock.Lock()
		defer lock.Unlock()
		done++
		progress(done, total)
	}
}

func collect(documents []manifest.Document, namespace string) ([]resource, *admission.FileSet, error) {
	var resources []resource
	var faults []error
	files := &admission.FileSet{}
	for position, document := range documents {
		namespace := cmp.Or(document.Namespace, namespace)
		if claim := claimIn(document); claim != nil {
			claim.Namespace = namespace
			files.AddClaim(document.File, claim)
		}
		object, fault := decode(document)
		if fault != nil {
			faults = append(faults, fault)
		}
		if object == nil {
			continue
		}
		object.SetNamespace(namespace)
		files.AddResource(document.File, document.Kind, object)
		resources = append(resources, resource{document: document, position: position, object: object})
	}
	return resources, files, errors.Join(faults...)
}

// claimIn returns the name and the access modes of a PersistentVolumeClaim, or nil. It leaves the quantities unread,
// since one can take minutes to parse.
func claimIn(document manifest.Document) *corev1.PersistentVolumeClaim {
	var read struct {
		Spec struct {
			AccessModes []corev1.PersistentVolumeAccessMode
		}
	}
	if document.APIVersion != "v1" || document.Kind != "PersistentVolumeClaim" || json.Unmarshal(document.JSON, &read) != nil {
		return nil
	}
	return &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Name: document.Name},
		Spec:       corev1.PersistentVolumeClaimSpec{AccessModes: read.Spec.AccessModes},
	}
}

// advise improves the fixes with what only the files can tell.
func (r resource) advise(ctx context.Context, source admission.Source, findings []rules.Finding) []rules.Finding {
	for i, finding := range findings {
		switch finding.Rule {
		case "field-unknown":
			if fix, found := suggestField(r.document.Kind, finding.Field); found {
				findings[i].Fix = fix
			}
		case RuleRestarts:
			if r.document.Kind == v1beta1.KindDeployment {
				findings[i].Fix = nameJobs(source.JobsOn(ctx, r.identity().NamespacedName)) + finding.Fix
			}
		case "state-loss-unconfirmed":
			findings[i].Fix = "Keep upgradeMode, or confirm this one edit: set the annotation " + v1beta1.AnnotationConfirmStateLoss +
				" to the metadata.generation that the resource has in the cluster."
		}
	}
	return findings
}

func (r resource) report(findings []rules.Finding) report.Resource {
	return reportedIn(r.document, r.object, findings)
}

func reportedIn(document manifest.Document, object metav1.Object, findings []rules.Finding) report.Resource {
	resource := Reported(document.Kind, object, findings)
	resource.File = document.File
	for i, finding := range findings {
		located := &resource.Findings[i]
		located.File, located.Line, located.Excerpt = document.File, document.Line(finding.Field), document.Excerpt(finding.Field)
	}
	slices.SortStableFunc(resource.Findings, func(a, b report.Finding) int { return a.Line - b.Line })
	return resource
}

// Reported returns an object and its findings as a report holds them, without a place in a file.
func Reported(kind string, object metav1.Object, findings []rules.Finding) report.Resource {
	resource := report.Resource{Kind: kind, Namespace: object.GetNamespace(), Name: object.GetName()}
	for _, finding := range findings {
		resource.Findings = append(resource.Findings, report.Finding{
			Rule: finding.Rule, Severity: string(finding.Severity), Field: finding.Field, Message: finding.Message, Fix: finding.Fix,
			Kind: kind, Namespace: resource.Namespace, Name: resource.Name,
		})
	}
	return resource
}

// ListOnly is a prober that applies an allow-list to the text of an address, and uses no network.
type ListOnly struct{ Policy *artifact.AllowList }

// Probe says only whether the address is forbidden.
func (l ListOnly) Probe(_ context.Context, request artifact.Request) artifact.Result {
	return l.Policy.Check(request.Namespace, request.URI)
}

// ProbeBucket says nothing.
func (ListOnly) ProbeBucket(context.Context, string, string) artifact.Result {
	return artifact.Result{}
}
