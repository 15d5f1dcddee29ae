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
	authenticationv1 "k8s.io/api/authentication/v1"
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
	session  = base{v1beta1.KindDeployment, "shared", clusterSpec}
	app      = base{v1beta1.KindDeployment, "app", clusterSpec + `, job: {jarURI: "local:///opt/flink/usrlib/orders.jar", parallelism: 1}`}
	job      = base{v1beta1.KindSessionJob, "orders", `deploymentName: shared, job: {jarURI: "https://jars.example.com/orders.jar", parallelism: 1}`}
	snapshot = base{v1beta1.KindSnapshot, "nightly", `jobReference: {kind: FlinkDeployment, name: app}, savepoint: {path: "s3://state/manual"}`}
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

// layer is one text of a test, in YAML's flow style: an edit of the resource, and what lies around it.
type layer struct {
	edit
	// Old makes it an update, from the resource of the earlier layers with this edit.
	Old *edit
	// Cluster and App edit the FlinkDeployments "shared" and "app". Jobs run on "shared".
	Cluster, App *edit
	Jobs         []edit
	Defaults     tree
	// Absent names the claims, ConfigMaps, accounts and buckets that do not exist.
	Absent                                    []string
	Modes                                     []corev1.PersistentVolumeAccessMode
	Probe, Owner                              string
	Jar                                       *artifact.Jar
	DryRun, Partial, NoRights, Blind, Unknown bool
}

// scene is a request and the world that answers for its facts.
type scene struct {
	admission.Source
	t                           *testing.T
	world                       layer
	on                          base
	edits, old, cluster, anyApp []edit
	gateOnly, update            bool
	// respell rewrites each flinkConfiguration.
	respell func(tree) tree
}

func newScene(t *testing.T, on base, gateOnly bool, layers ...string) *scene {
	t.Helper()
	s := &scene{t: t, on: on, gateOnly: gateOnly}
	for _, text := range layers {
		var own layer
		data, err := yaml.YAMLToJSONStrict([]byte("{" + text + "}"))
		require.NoError(t, err, text)
		require.NoError(t, yaml.UnmarshalStrict(data, &own), text)
		require.NoError(t, json.Unmarshal(data, &s.world))
		if own.Old != nil {
			s.update, s.old = true, append(slices.Clone(s.edits), *own.Old)
		}
		if own.Cluster != nil {
			s.cluster = append(s.cluster, *own.Cluster)
		}
		if own.App != nil {
			s.anyApp = append(s.anyApp, *own.App)
		}
		s.edits = append(s.edits, own.edit)
	}
	return s
}

func (s *scene) json(value any) []byte {
	data, err := json.Marshal(value)
	require.NoError(s.t, err)
	return data
}

func (s *scene) manifest(on base, edits ...edit) (manifest tree) {
	data, err := yaml.YAMLToJSON([]byte(`{metadata: {namespace: etl, uid: uid-` + on.name + `, name: ` + on.name + `}, spec: {` + on.spec + `}}`))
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

func (s *scene) object(on base, edits ...edit) v1beta1.Object {
	object := v1beta1.New(on.kind)
	require.NoError(s.t, json.Unmarshal(s.json(s.manifest(on, edits...)), object))
	return object
}

func (s *scene) judge() []rules.Finding {
	request := admission.Request{New: s.object(s.on, s.edits...)}
	if s.update {
		request.Old = s.object(s.on, s.old...)
	}
	return s.judgeRequest(request)
}

func (s *scene) judgeRequest(request admission.Request) []rules.Finding {
	files := &admission.FileSet{}
	files.AddResource("", session.kind, s.object(session, s.cluster...))
	files.AddResource("", app.kind, s.object(app, s.anyApp...))
	files.AddResource("", job.kind, s.object(job))
	s.Source = files.SourceFor("")
	defaults, err := flink.ParseDefaults(map[string]string{flink.ConfigFile: string(s.json(s.world.Defaults))})
	require.NoError(s.t, err)
	if request.DryRun = s.world.DryRun; s.world.Unknown {
		request.UnknownFields = []string{"spec.job.upgradMode"}
	}
	installation := rules.Installation{Namespace: "sluice", JobClusterRole: "sluice-job", GateOnly: s.gateOnly, Defaults: defaults, OwnerKinds: []schema.GroupKind{{Kind: "Pod"}, {Group: "batch", Kind: "Job"}}}
	return admission.Validator{Installation: installation, Source: s, Prober: s, Partial: s.world.Partial}.Validate(s.t.Context(), request).Findings
}

func (s *scene) exists(name string) rules.Tristate {
	if slices.Contains(s.world.Absent, name) {
		return rules.No
	}
	return rules.Yes
}

func (s *scene) Resource(ctx context.Context, kind string, key types.NamespacedName) (v1beta1.Object, rules.Tristate) {
	if s.world.Blind {
		return nil, rules.Unknown
	}
	return s.Source.Resource(ctx, kind, key)
}

func (s *scene) JobsOn(context.Context, types.NamespacedName) (jobs []*v1beta1.FlinkSessionJob) {
	for _, e := range s.world.Jobs {
		jobs = append(jobs, s.object(job, e).(*v1beta1.FlinkSessionJob))
	}
	return jobs
}

func (s *scene) Claim(_ context.Context, key types.NamespacedName) rules.Claim {
	return rules.Claim{Exists: s.exists(key.Name), AccessModes: s.world.Modes}
}

func (s *scene) ConfigMap(_ context.Context, key types.NamespacedName) rules.Tristate {
	return s.exists(key.Name)
}

func (s *scene) Account(_ context.Context, key types.NamespacedName, needs []flink.Permission) rules.Account {
	if !s.world.NoRights {
		needs = nil
	}
	return rules.Account{Exists: s.exists(key.Name), MissingRights: needs}
}

func (s *scene) NamedOwner(ctx context.Context, _ schema.GroupKind, key types.NamespacedName, user authenticationv1.UserInfo) rules.Owner {
	return s.Launcher(ctx, key.Namespace, user)
}

func (s *scene) Launcher(context.Context, string, authenticationv1.UserInfo) rules.Owner {
	return rules.Owner{State: map[string]rules.OwnerState{
		"": rules.OwnerFound, "absent": rules.OwnerAbsent, "unreadable": rules.OwnerUnreadable,
		"noLauncher": rules.OwnerNoLauncher, "failed": rules.OwnerLookupFailed,
	}[s.world.Owner]}
}

func (s *scene) Probe(context.Context, artifact.Request) artifact.Result {
	for outcome := artifact.Found; outcome <= artifact.Inconclusive; outcome++ {
		if outcome.String() == s.world.Probe {
			return artifact.Result{Outcome: outcome, Cause: "is " + s.world.Probe, AllowPrefix: "https://jars.example.com/"}
		}
	}
	require.Empty(s.t, s.world.Probe, "no such outcome")
	return artifact.Result{Outcome: artifact.Found, Jar: s.world.Jar}
}

func (s *scene) ProbeBucket(_ context.Context, _, uri string) artifact.Result {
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

func of(rule string, findings []rules.Finding) []rules.Finding {
	return slices.DeleteFunc(slices.Clone(findings), func(finding rules.Finding) bool { return finding.Rule != rule })
}
