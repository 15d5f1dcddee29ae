package mutate_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"testing"

	mergepatch "github.com/evanphx/json-patch/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/webhook/mutate"
	"github.com/sluice-operator/sluice/webhook/rules"
)

// request holds objects as YAML in flow style, without the outer braces.
type request struct {
	kind, object, old string
	// cluster is the spec of the session cluster "shared".
	cluster, defaults           string
	argoCD, named, clusterKnown bool
}

func toJSON(t *testing.T, text string) []byte {
	t.Helper()
	data, err := yaml.YAMLToJSONStrict([]byte("{" + text + "}"))
	require.NoError(t, err, text)
	return data
}

func decode(t *testing.T, kind string, data []byte) v1beta1.Object {
	t.Helper()
	object := v1beta1.New(kind)
	require.NoError(t, json.Unmarshal(data, object))
	return object
}

func (r request) input(t *testing.T, raw []byte) rules.Input {
	defaults, err := flink.ParseDefaults(map[string]string{flink.ConfigFile: "{" + r.defaults + "}"})
	require.NoError(t, err)
	in := rules.Input{Installation: rules.Installation{Defaults: defaults}}
	if r.clusterKnown {
		cluster := decode(t, v1beta1.KindDeployment, toJSON(t, `metadata: {name: shared, uid: live}, spec: {`+r.cluster+`}`))
		in.Facts.Target = rules.Target{Exists: rules.Yes, Subject: rules.NewSubject(cluster, nil, defaults)}
	}
	if r.named {
		in.Facts.Owner = rules.Owner{
			State:     rules.OwnerFound,
			Reference: metav1.OwnerReference{APIVersion: "batch/v1", Kind: "Job", Name: "nightly", UID: "job"},
		}
	}
	in.New = rules.NewSubject(decode(t, r.kind, raw), in.Facts.Target.SessionCluster(), defaults)
	if r.old != "" {
		old := rules.NewSubject(decode(t, r.kind, toJSON(t, r.old)), in.Facts.Target.SessionCluster(), defaults)
		in.Old = &old
	}
	return in
}

// admit returns what the API server makes of the raw object, and the number of operations in the patch.
func (r request) admit(t *testing.T, raw []byte) ([]byte, int) {
	t.Helper()
	in := r.input(t, raw)
	operations, err := mutate.Patch(raw, in.New.Object, mutate.Apply(in, r.argoCD))
	require.NoError(t, err)
	require.Equal(t, decode(t, r.kind, raw), in.New.Object, "the input is left alone")
	if len(operations) == 0 {
		return raw, 0
	}
	encoded, err := json.Marshal(operations)
	require.NoError(t, err)
	patch, err := mergepatch.DecodePatch(encoded)
	require.NoError(t, err)
	patched, err := patch.Apply(raw)
	require.NoError(t, err)
	return patched, len(operations)
}

const (
	liveCluster  = `{apiVersion: flink.apache.org/v1beta1, kind: FlinkDeployment, name: shared, uid: live}`
	staleCluster = `{apiVersion: flink.apache.org/v1beta1, kind: FlinkDeployment, name: shared, uid: stale}`
	liveJob      = `{apiVersion: batch/v1, kind: Job, name: nightly, uid: job}`
	controller   = `{apiVersion: example.com/v1, kind: Pipeline, name: p, uid: p, controller: true}`
	noCascade    = `annotations: {sluice.dev/cascade: "false"}`
	marked       = `annotations: {sluice.dev/cascade-from: live}`
	canary       = `labels: {flink.apache.org/canary: "true"}`
	jobDefaults  = `state: running, upgradeMode: stateless`
)

func owned(owners string) string { return `ownerReferences: [` + owners + `]` }

// adds asserts that admission changes the object by that merge patch and no more.
func (r request) adds(t *testing.T, change string) {
	t.Helper()
	raw := toJSON(t, r.object)
	want, err := mergepatch.MergePatch(raw, toJSON(t, change))
	require.NoError(t, err)
	got, _ := r.admit(t, raw)
	assert.JSONEq(t, string(want), string(got))
}

func TestClusterDefaults(t *testing.T) {
	const constants = `mode: native, serviceAccount: flink`
	const defaulted = `spec: {` + constants + `, job: {` + jobDefaults + `, parallelism: 1}}`
	const noParallelism = `spec: {` + constants + `, job: {` + jobDefaults + `}}`
	for name, c := range map[string]struct{ object, old, defaults, adds string }{
		"application":     {object: `spec: {job: {}}`, adds: defaulted},
		"no spec":         {adds: `spec: {` + constants + `}`},
		"nothing derived": {object: `spec: {image: "flink:2.1"}`, adds: `spec: {` + constants + `}`},
		"all given": {
			object: `spec: {mode: standalone, serviceAccount: "", ` +
				`job: {state: suspended, upgradeMode: savepoint, parallelism: 0}}`,
		},
		"replicas": {object: `spec: {job: {}, taskManager: {replicas: 2}}`, adds: noParallelism},
		"configured parallelism": {
			object: `spec: {job: {}, flinkConfiguration: {parallelism: {default: 4}}}`, adds: noParallelism,
		},
		"default parallelism": {object: `spec: {job: {}}`, defaults: `parallelism.default: 4`, adds: noParallelism},
		"account in a template": {
			object: `spec: {mode: native, jobManager: {podTemplate: {spec: {serviceAccountName: own}}}}`,
		},
		"account in the defaults": {object: `spec: {mode: native}`, defaults: `kubernetes.service-account: own`},
		"canary":                  {object: `metadata: {` + canary + `}, spec: {}`},
		"no longer a canary":      {object: `spec: {job: {}}`, old: `metadata: {` + canary + `}`, adds: defaulted},
		"undecodable":             {object: `spec: {job: {parallelism: two}}`},
		"update of a bare object": {object: `spec: {job: {}, restartNonce: 1}`, old: `spec: {job: {}}`},
		"replace":                 {object: `spec: {job: {}}`, old: defaulted, adds: defaulted},
		"state removed":           {object: `spec: {job: {}}`, old: `spec: {job: {state: suspended, parallelism: 2}}`},
	} {
		t.Run(name, func(t *testing.T) {
			request{kind: v1beta1.KindDeployment, object: c.object, old: c.old, defaults: c.defaults}.adds(t, c.adds)
		})
	}
}

func TestSessionJobDefaults(t *testing.T) {
	const labelled = `metadata: {labels: {target.session: shared}}, spec: {job: {` + jobDefaults
	r := request{
		kind: v1beta1.KindSessionJob, object: `metadata: {` + noCascade + `}, spec: {deploymentName: shared, job: {}}`,
	}
	r.adds(t, labelled+`}}`) // A cluster that is not known may give the parallelism.
	r.clusterKnown = true
	r.adds(t, labelled+`, parallelism: 1}}`)
	r.cluster = `flinkConfiguration: {parallelism.default: 4}`
	r.adds(t, labelled+`}}`)
	request{kind: v1beta1.KindSessionJob, object: `spec: {deploymentName: "not a label"}`}.adds(t, ``)
	request{kind: v1beta1.KindSnapshot, object: `spec: {savepoint: {}}`, named: true}.adds(t, ``)
}

func TestOwnership(t *testing.T) {
	for name, c := range map[string]struct {
		metadata, old, adds string
		argoCD, named       bool
	}{
		"the cluster":               {adds: owned(liveCluster)},
		"opted out":                 {metadata: noCascade},
		"opted out, exported":       {metadata: noCascade + `, ` + owned(staleCluster), adds: `ownerReferences: null`},
		"stale UID":                 {metadata: owned(staleCluster), adds: owned(liveCluster)},
		"named owner":               {named: true, adds: owned(liveJob)},
		"named owner, exported":     {named: true, metadata: owned(liveCluster), adds: owned(liveJob)},
		"Argo CD":                   {argoCD: true, adds: marked},
		"Argo CD, exported":         {argoCD: true, metadata: owned(staleCluster), adds: marked + `, ownerReferences: null`},
		"Argo CD, opted out":        {argoCD: true, metadata: noCascade},
		"another controller":        {metadata: owned(controller), adds: marked},
		"no longer a canary":        {old: canary, adds: marked},
		"never on update":           {old: `name: orders`, named: true},
		"replace":                   {old: owned(liveCluster), adds: owned(liveCluster)},
		"replace, marked":           {old: marked, adds: marked},
		"replace, marked and owned": {old: marked + `, ` + owned(liveCluster), adds: marked},
		"replace, opting out":       {old: owned(liveCluster + `,` + liveJob), metadata: noCascade, adds: owned(liveJob)},
		"replace, deleted":          {old: owned(liveCluster) + `, deletionTimestamp: "2026-01-01T00:00:00Z"`},
		"marked in its place":       {old: owned(liveCluster), metadata: marked},
		"other owners":              {old: owned(liveCluster), metadata: owned(liveJob)},
	} {
		t.Run(name, func(t *testing.T) {
			const spec = `spec: {deploymentName: shared}`
			r := request{kind: v1beta1.KindSessionJob, clusterKnown: true, argoCD: c.argoCD, named: c.named}
			r.object = spec + `, metadata: {labels: {target.session: shared}, ` + c.metadata + `}`
			if c.old != "" {
				r.old = spec + `, metadata: {` + c.old + `}`
			}
			r.adds(t, `metadata: {`+c.adds+`}`)
		})
	}
	request{kind: v1beta1.KindDeployment, named: true, object: `spec: {mode: native, serviceAccount: a}`}.adds(t,
		`metadata: {`+owned(liveJob)+`}`)
}

func TestUnknownFieldsAndSpellingsSurvive(t *testing.T) {
	kept := []string{
		`"future":{"a":null}`,
		`"restartNonce":9007199254740993`,
		`"memory":"2048m"`,
		`"cpu":0.50`,
		`"args":[]`,
		`"big":12345678901234567890`,
	}
	raw := fmt.Sprintf(
		`{"spec":{%s,%s,"taskManager":{"resources":{"requests":{%s,%s}}},"job":{%s},"flinkConfiguration":{%s}}}`,
		kept[0], kept[1], kept[2], kept[3], kept[4], kept[5])
	patched, operations := request{kind: v1beta1.KindDeployment}.admit(t, []byte(raw))
	assert.Equal(t, 5, operations)
	for _, text := range kept {
		assert.Contains(t, string(patched), text)
	}
}

func randomObject(random *rand.Rand) string {
	maybe := func(choices ...string) string {
		if i := random.IntN(len(choices) + 1); i < len(choices) {
			return choices[i] + ", "
		}
		return ""
	}
	job := `job: {` + maybe(`state: running`, `state: suspended`) +
		maybe(`upgradeMode: stateless`, `upgradeMode: last-state`) +
		maybe(`parallelism: 1`, `parallelism: 3`) + `}`
	return `metadata: {` + maybe(noCascade, marked) + maybe(canary, `labels: {target.session: other}`, `labels: {}`) +
		maybe(owned(liveCluster), owned(staleCluster), owned(controller), owned(liveJob+`,`+staleCluster)) +
		`}, spec: {deploymentName: shared, ` +
		maybe(job, job, job) + maybe(`mode: native`, `mode: standalone`) +
		maybe(`serviceAccount: flink`, `serviceAccount: ""`) +
		maybe(`taskManager: {replicas: 2}`, `taskManager: {podTemplate: {spec: {serviceAccountName: workers}}}`) +
		maybe(`flinkConfiguration: {parallelism.default: 5}`, `flinkConfiguration: {kubernetes.service-account: own}`,
			`flinkConfiguration: {kubernetes.jobmanager.service-account: own}`) + `}`
}

// effective is what a subject runs.
func effective(subject rules.Subject) (view []string) {
	if cluster := subject.Cluster; cluster != nil {
		view = append(view,
			fmt.Sprint(cluster.Mode, cluster.Version, cluster.JobManager.ServiceAccount, cluster.TaskManager.ServiceAccount,
				cluster.TaskManagers()))
	}
	if job := subject.Job; job != nil {
		view = append(view,
			fmt.Sprint(job.Spec.State, job.Spec.UpgradeMode, job.Parallelism, job.Config.Text(flink.KeyCheckpointInterval)))
	}
	return view
}

// omitsAStatefulMode reports the one edit whose job is to run as the old object says.
func (r request) omitsAStatefulMode(t *testing.T) bool {
	in := r.input(t, toJSON(t, r.object))
	job := rules.CommonSpecOf(in.New.Object).Job
	return job != nil && job.UpgradeMode == "" && in.Old != nil && in.Old.Job != nil &&
		in.Old.Job.Spec.UpgradeMode.Stateful()
}

func TestMutationIsIdempotentAndKeepsTheEffectiveSpec(t *testing.T) {
	changed := 0
	for seed := range uint64(1000) {
		random := rand.New(rand.NewPCG(seed, 1))
		coinFlip := func() bool { return random.IntN(2) == 0 }
		r := request{kind: v1beta1.KindDeployment, object: randomObject(random), argoCD: coinFlip(), named: coinFlip()}
		if coinFlip() {
			r.kind = v1beta1.KindSessionJob
			r.clusterKnown = random.IntN(4) > 0
			r.cluster = []string{``, `flinkConfiguration: {parallelism.default: 7}`}[random.IntN(2)]
		}
		if coinFlip() {
			r.old = randomObject(random)
		}
		r.defaults = []string{``, ``, `parallelism.default: 2`, `kubernetes.service-account: site`}[random.IntN(4)]

		raw := toJSON(t, r.object)
		once, operations := r.admit(t, raw)
		changed += min(operations, 1)
		_, again := r.admit(t, once)
		require.Zero(t, again, "seed %d: %+v", seed, r)
		if !r.omitsAStatefulMode(t) {
			require.Equal(t, effective(r.input(t, raw).New), effective(r.input(t, once).New), "seed %d: %+v", seed, r)
		}

		r.old = r.object
		kept, _ := r.admit(t, raw)
		require.Equal(t, specOf(t, raw), specOf(t, kept), "seed %d: an update adds nothing to the spec", seed)
	}
	assert.Greater(t, changed, 400)
}

func specOf(t *testing.T, raw []byte) any {
	var object map[string]any
	require.NoError(t, json.Unmarshal(raw, &object))
	return object["spec"]
}
