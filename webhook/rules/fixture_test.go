package rules_test

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"testing"

	mergepatch "github.com/evanphx/json-patch/v5"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/artifact"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/webhook/admission"
	"github.com/sluice-operator/sluice/webhook/rules"
)

// base is a manifest without a finding, in either mode.
type base struct{ kind, name, spec string }

const clusterSpec = `image: registry.example.com/flink:1, flinkVersion: v2_1, serviceAccount: flink,
  jobManager: {resource: {memory: 1024m}}, taskManager: {resource: {memory: 2048m}}`

var (
	session = base{v1beta1.KindDeployment, "shared", clusterSpec}
	app     = base{
		v1beta1.KindDeployment,
		"app",
		clusterSpec + `, job: {jarURI: "local:///opt/flink/examples/streaming/WordCount.jar", parallelism: 1}`,
	}
	job = base{
		v1beta1.KindSessionJob,
		"orders",
		`deploymentName: shared, job: {jarURI: "https://jars.example.com/orders.jar", parallelism: 1}`,
	}
	snapshot = base{
		v1beta1.KindSnapshot,
		"nightly",
		`jobReference: {kind: FlinkDeployment, name: app}, savepoint: {path: "s3://state/manual"}`,
	}
)

type tree = map[string]any

// edit is a merge patch of a base manifest, in which null removes.
type edit struct {
	Metadata, Spec, Status tree
	// Job, Config and Pod stand for spec.job, spec.flinkConfiguration and spec.podTemplate.spec.
	Job, Config, Pod tree
	// Recorded is an edit that gives the spec recorded in status.
	Recorded *edit
}

// layer is one text of a test, in YAML's flow style: an edit of the resource, and the facts about other objects.
type layer struct {
	edit
	// Old makes it an update, from the resource of the earlier layers with this edit.
	Old *edit
	// Cluster and App edit the FlinkDeployments "shared" and "app". Jobs run on "shared".
	Cluster, App *edit
	Jobs         []edit
	Defaults     tree
	// Absent names the claims, ConfigMaps, accounts and buckets that do not exist.
	Absent []string
	// Modes are the access modes of every claim.
	Modes []corev1.PersistentVolumeAccessMode
	// Probe is the outcome of probing the jar, if that is not "found". Jar is what a jar that was found holds.
	Probe string
	Jar   *artifact.Jar
	// Owner is the outcome of looking for the owner, as Launcher spells it.
	Owner string
	// PodSecurity makes the namespace forbid hostPID. AssignsUser makes it give each pod a user.
	PodSecurity, AssignsUser bool
	// AddsFiles makes a webhook add a mount to each pod. NoAnswer and OverQuota make each dry run fail.
	AddsFiles, NoAnswer, OverQuota bool
	// TLSStores is as the flag --rest-tls spells it.
	TLSStores string
	// MayNotRead forbids the requester to read ConfigMaps.
	MayNotRead bool
	// NoRights takes all permissions from the service accounts.
	NoRights bool
	// TargetUnknown makes the lookup of a job's cluster fail.
	TargetUnknown bool
	// UnknownField gives the request a field that its kind does not have.
	UnknownField    bool
	DryRun, Partial bool
}

// fixture builds a request from layers, and is the Source and the Prober for its facts.
type fixture struct {
	admission.Source
	t        *testing.T
	on       base
	gateOnly bool
	update   bool
	// facts has all layers merged.
	facts layer
	// These are the edits of the new object, the old object, and the FlinkDeployments "shared" and "app".
	edits, old, cluster, app []edit
	// respell rewrites each flinkConfiguration.
	respell func(tree) tree
}

func newFixture(t *testing.T, on base, gateOnly bool, layers ...string) *fixture {
	t.Helper()
	s := &fixture{t: t, on: on, gateOnly: gateOnly}
	for _, text := range layers {
		var own layer
		data, err := yaml.YAMLToJSONStrict([]byte("{" + text + "}"))
		require.NoError(t, err, text)
		require.NoError(t, yaml.UnmarshalStrict(data, &own), text)
		require.NoError(t, json.Unmarshal(data, &s.facts))
		if own.Old != nil {
			s.update = true
			s.old = append(slices.Clone(s.edits), *own.Old)
		}
		if own.Cluster != nil {
			s.cluster = append(s.cluster, *own.Cluster)
		}
		if own.App != nil {
			s.app = append(s.app, *own.App)
		}
		s.edits = append(s.edits, own.edit)
	}
	return s
}

func (s *fixture) json(value any) []byte {
	data, err := json.Marshal(value)
	require.NoError(s.t, err)
	return data
}

func (s *fixture) manifest(on base, edits ...edit) (manifest tree) {
	data, err := yaml.YAMLToJSON([]byte(`{metadata: {namespace: etl, uid: uid-` + on.name + `, name: ` + on.name +
		`}, spec: {` + on.spec + `}}`))
	require.NoError(s.t, err)
	patch := func(value tree, path ...string) {
		if value == nil {
			return
		}
		for _, key := range slices.Backward(path) {
			value = tree{key: value}
		}
		data, err = mergepatch.MergePatch(data, s.json(value))
		require.NoError(s.t, err)
	}
	for i, e := range edits {
		patch(e.Metadata, "metadata")
		patch(e.Spec, "spec")
		patch(e.Status, "status")
		patch(e.Job, "spec", "job")
		patch(e.Config, "spec", "flinkConfiguration")
		patch(e.Pod, "spec", "podTemplate", "spec")
		if e.Recorded != nil {
			spec := s.manifest(on, append(slices.Clone(edits[:i]), *e.Recorded)...)["spec"]
			record := s.json(tree{"spec": spec, "resource_metadata": tree{"apiVersion": v1beta1.GroupVersion.String()}})
			patch(tree{"lastReconciledSpec": string(record)}, "status", "reconciliationStatus")
			if e.Status["sluice"] != nil { // Sluice ran it last.
				patch(tree{"seal": fmt.Sprintf("%.16x", sha256.Sum256(record))}, "status", "sluice")
			}
		}
	}
	require.NoError(s.t, json.Unmarshal(data, &manifest))
	spec := manifest["spec"].(tree)
	if config, isTree := spec["flinkConfiguration"].(tree); isTree && s.respell != nil {
		spec["flinkConfiguration"] = s.respell(config)
	}
	return manifest
}

func (s *fixture) object(on base, edits ...edit) v1beta1.Object {
	object := v1beta1.New(on.kind)
	require.NoError(s.t, json.Unmarshal(s.json(s.manifest(on, edits...)), object))
	return object
}

func (s *fixture) validate() []rules.Finding {
	request := admission.Request{New: s.object(s.on, s.edits...)}
	if s.update {
		request.Old = s.object(s.on, s.old...)
	}
	return s.validateRequest(request)
}

func (s *fixture) validateRequest(request admission.Request) []rules.Finding {
	files := &admission.FileSet{}
	files.AddResource("", session.kind, s.object(session, s.cluster...))
	files.AddResource("", app.kind, s.object(app, s.app...))
	files.AddResource("", job.kind, s.object(job))
	s.Source = files.SourceFor("")
	defaults, err := flink.ParseDefaults(map[string]string{flink.ConfigFile: string(s.json(s.facts.Defaults))})
	require.NoError(s.t, err)
	request.DryRun = s.facts.DryRun
	request.Requester.Username = "dev"
	if s.facts.UnknownField {
		request.UnknownFields = []string{"spec.job.upgradMode"}
	}
	installation := rules.Installation{
		Namespace:      "sluice",
		JobClusterRole: "sluice-job",
		GateOnly:       s.gateOnly,
		Defaults:       defaults,
		OwnerKinds:     []schema.GroupKind{{Kind: "Pod"}, {Group: "batch", Kind: "Job"}},
	}
	validator := admission.Validator{Installation: installation, Source: s, Prober: s, Partial: s.facts.Partial}
	none := admission.TLSStoresOf(nil)()
	if stores, known := map[string]rules.TLSStores{
		"none": none, "server": {KeyErr: none.KeyErr}, "mutual": {},
	}[s.facts.TLSStores]; known {
		validator.TLSStores = func() rules.TLSStores { return stores }
	}
	if !s.gateOnly {
		validator.Pods = s
	}
	return validator.Validate(s.t.Context(), request).Findings
}

func (s *fixture) exists(name string) rules.Tristate {
	if slices.Contains(s.facts.Absent, name) {
		return rules.No
	}
	return rules.Yes
}

func (s *fixture) Resource(
	ctx context.Context, kind string, key types.NamespacedName,
) (v1beta1.Object, rules.Tristate) {
	if s.facts.TargetUnknown {
		return nil, rules.Unknown
	}
	return s.Source.Resource(ctx, kind, key)
}

func (s *fixture) JobsOn(context.Context, types.NamespacedName) (jobs []*v1beta1.FlinkSessionJob) {
	for _, e := range s.facts.Jobs {
		jobs = append(jobs, s.object(job, e).(*v1beta1.FlinkSessionJob))
	}
	return jobs
}

func (s *fixture) Claim(_ context.Context, key types.NamespacedName) rules.Claim {
	return rules.Claim{Exists: s.exists(key.Name), AccessModes: s.facts.Modes}
}

func (s *fixture) ConfigMap(_ context.Context, key types.NamespacedName) rules.Tristate {
	return s.exists(key.Name)
}

func (s *fixture) Account(_ context.Context, key types.NamespacedName, needs []flink.Permission) rules.Account {
	if !s.facts.NoRights {
		needs = nil
	}
	return rules.Account{Exists: s.exists(key.Name), MissingRights: needs}
}

func (s *fixture) NamedOwner(
	ctx context.Context, _ schema.GroupKind, key types.NamespacedName, user admission.User,
) rules.Owner {
	return s.Launcher(ctx, key.Namespace, user)
}

func (s *fixture) Launcher(context.Context, string, admission.User) rules.Owner {
	return rules.Owner{State: map[string]rules.OwnerState{
		"":           rules.OwnerFound,
		"absent":     rules.OwnerAbsent,
		"unreadable": rules.OwnerUnreadable,
		"noLauncher": rules.OwnerNoLauncher,
		"failed":     rules.OwnerLookupFailed,
	}[s.facts.Owner]}
}

func (s *fixture) DryRunPod(_ context.Context, _ *flink.Cluster, role *flink.Role) rules.PodDryRun {
	if s.facts.PodSecurity && role.Pod.Spec.HostPID {
		return rules.PodDryRun{Answered: true, Refusal: rules.PodForbidden, Cause: "violates PodSecurity"}
	}
	if s.facts.NoAnswer {
		return rules.PodDryRun{}
	}
	if s.facts.OverQuota {
		return rules.PodDryRun{Answered: true, Refusal: rules.PodOverQuota, Cause: "exceeded quota"}
	}
	return rules.PodDryRun{Answered: true, AssignsUser: s.facts.AssignsUser, AddsFiles: s.facts.AddsFiles}
}

func (s *fixture) Probe(context.Context, artifact.Request) artifact.Result {
	for outcome := artifact.Found; outcome <= artifact.Inconclusive; outcome++ {
		if outcome.String() == s.facts.Probe {
			return artifact.Result{Outcome: outcome, Cause: "is " + s.facts.Probe, AllowPrefix: "https://jars.example.com/"}
		}
	}
	require.Empty(s.t, s.facts.Probe, "no such outcome")
	return artifact.Result{Outcome: artifact.Found, Jar: s.facts.Jar}
}

func (s *fixture) ProbeBucket(_ context.Context, _, uri string) artifact.Result {
	if s.exists(flink.ParseLocation(uri).Authority) == rules.No {
		return artifact.Result{Outcome: artifact.NotFound}
	}
	return artifact.Result{Outcome: artifact.Found}
}

// refusing returns the names of the rules that refuse.
func refusing(findings []rules.Finding) []string {
	names := map[string]bool{}
	for _, finding := range rules.Errors(findings) {
		names[finding.Rule] = true
	}
	return slices.Sorted(maps.Keys(names))
}

func ofRule(rule string, findings []rules.Finding) []rules.Finding {
	return slices.DeleteFunc(slices.Clone(findings), func(finding rules.Finding) bool { return finding.Rule != rule })
}
