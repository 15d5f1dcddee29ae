package rules_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/webhook/admission"
	"github.com/sluice-operator/sluice/webhook/rules"
)

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// eachMixture runs a test on fixtures that each have the layers of a few rows.
func eachMixture(t *testing.T, count int, test func(s *fixture, random *rand.Rand)) {
	for seed := range uint64(count) {
		random := rand.New(rand.NewPCG(seed, 1))
		first := pick(random, rows...)
		layers := []string{first.given, first.bad}
		for len(layers) < 6 {
			if r := pick(random, rows...); r.on.kind == first.on.kind && r.rule != "config-unreadable" {
				layers = append(layers, r.given, pick(random, r.bad, r.good))
			}
		}
		if first.rule != "config-unreadable" {
			test(newFixture(t, first.on, seed%2 == 0, layers...), random)
		}
		require.False(t, t.Failed(), "seed %d: %q", seed, layers)
	}
}

// flat writes every key with dots.
func flat(config tree) tree {
	result := tree{}
	for _, key := range slices.Sorted(maps.Keys(config)) {
		below, nested := config[key].(tree)
		if !nested {
			result[key] = config[key]
		}
		for name, value := range flat(below) {
			result[key+"."+name] = value
		}
	}
	return result
}

// nest splits keys at random dots, where no value is in the way.
func nest(config tree, random *rand.Rand) tree {
	result := tree{}
	for _, key := range slices.Sorted(maps.Keys(config)) {
		node := result
		start := 0
		for end := range len(key) {
			if _, taken := config[key[:end]]; key[end] == '.' && !taken && random.IntN(3) > 0 {
				if node[key[start:end]] == nil {
					node[key[start:end]] = tree{}
				}
				node = node[key[start:end]].(tree)
				start = end + 1
			}
		}
		node[key[start:]] = config[key]
	}
	return result
}

func TestNestedAndFlatConfigurationGetTheSameFindings(t *testing.T) {
	eachMixture(t, 300, func(s *fixture, random *rand.Rand) {
		s.respell = flat
		want := s.validate()
		s.respell = func(config tree) tree { return nest(flat(config), random) }
		assert.Equal(t, want, s.validate())
	})
}

// scramble replaces some of the values below the node.
func scramble(node any, random *rand.Rand) any {
	if random.IntN(25) == 0 {
		return pick[any](random, nil, "", 0, -1, 1<<31-1, 1e300, true, tree{}, []any{}, []any{nil}, []any{tree{}})
	}
	switch node := node.(type) {
	case tree:
		for _, key := range slices.Sorted(maps.Keys(node)) {
			node[key] = scramble(node[key], random)
		}
	case []any:
		for i := range node {
			node[i] = scramble(node[i], random)
		}
	case string:
		if random.IntN(6) == 0 {
			return pick(random, "", " ", "\x00\n", "://", "[", "{a: [", "%", "'", "../..", "é\u202e", "9999999999999999999g",
				"1e999999",
				strings.Repeat(node, 200), node[:len(node)/2])
		}
	}
	return node
}

func TestNoInputPanicsOrBreaksALine(t *testing.T) {
	eachMixture(t, 800, func(s *fixture, random *rand.Rand) {
		scrambled := func() v1beta1.Object {
			manifest := s.manifest(s.on, s.edits...)
			object := v1beta1.New(s.on.kind)
			manifest["spec"] = scramble(manifest["spec"], random)
			require.NoError(t, json.Unmarshal(s.json(manifest), object))
			return object
		}
		request := admission.Request{New: scrambled()}
		if random.IntN(2) == 0 {
			request.Old = scrambled()
		}
		assert.NotPanics(t, func() {
			for _, finding := range s.validateRequest(request) {
				assert.Less(t, len(finding.Message), 1100)
				assert.False(t, strings.ContainsFunc(finding.String(), unicode.IsControl), finding)
			}
		})
	})
}

const secret = "hunter2"

// shownKeys have values that are names or addresses, which findings show.
var shownKeys = []string{
	flink.KeyImage, "kubernetes.container.image", flink.KeyHAStorageDir, flink.KeyCheckpointDir, flink.KeySavepointDir,
	"state.checkpoints.dir", "state.savepoints.dir",
}

func TestSecretsNeverShow(t *testing.T) {
	findings := 0
	eachMixture(t, 600, func(s *fixture, random *rand.Rand) {
		address := func() string {
			return pick(random, "https://", "http://", "s3://", "file://", "local://", "ftp://", "abfss://") + pick(random,
				"me:"+secret+"@host/a", "me:"+secret+"/#?@host/a", "me:p@"+secret+"@host/a", "host/a?sig="+secret,
				"host/a b?sig="+secret,
				"/a?sig="+secret+"&at=a@b", "host:port/a#"+secret)
		}
		s.respell = func(config tree) tree {
			config = flat(config)
			for _, key := range slices.Sorted(maps.Keys(config)) {
				switch {
				case random.IntN(2) == 0:
				case slices.Contains(shownKeys, key):
					config[key] = address()
				default:
					config[key] = pick(random, secret, " "+secret+"#\n", "'"+secret, "a:b:"+secret)
				}
			}
			return config
		}
		planted := edit{
			Config: tree{"s3.secret-key": secret, flink.KeyDownloadHeaders: secret, flink.KeyImagePullPolicy: secret},
		}
		if s.on != session {
			planted.Job = tree{"jarURI": address(), "initialSavepointPath": address(), "args": []any{secret + "#\x00"}}
		}
		planted.Spec = tree{"ingress": tree{"template": address()}}
		s.edits = append(s.edits, planted)
		s.facts.Probe = pick(random, "not_found", "denied", "not_zip", "not_allowed", "inconclusive")
		for _, finding := range s.validate() {
			assert.NotContains(t, strings.ToLower(finding.String()), secret)
			findings++
		}
	})
	assert.Greater(t, findings, 1000)
}

func numbered(count int, format string) string {
	items := make([]string, count)
	for i := range items {
		items[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(items, ",")
}

func TestTheLimitOnFindingsHidesNoNewError(t *testing.T) {
	mounts := func(names string) string { return `pod: {` + mainContainer(`volumeMounts: [`+names+`]`) + `}` }
	many := numbered(30, "{name: v%d, mountPath: /v%[1]d}")
	assert.Len(t, newFixture(t, app, true, mounts(many)).validate(), 20)

	more := mounts(many + ",{name: new, mountPath: /new}")
	added := rules.Errors(newFixture(t, app, true, `old: {`+mounts(many)+`}`, more).validate())
	require.NotEmpty(t, added)
	assert.Contains(t, added[0].Message, `"new"`)
	earlier := mounts("{name: gone, mountPath: /gone}," + many)
	assert.Empty(t, rules.Errors(newFixture(t, app, true, `old: {`+earlier+`}`, mounts(many)).validate()))
}

func TestAnOldErrorStaysOldWhenItIsRespelt(t *testing.T) {
	old := `old: {spec: {flinkVersion: v1_19}, ` + config(`state.checkpoints.dir: "file:///state/checkpoints"`) + `}`
	findings := newFixture(t, app, false, lastState, old, config(checkpointsOnDisk)).validate()
	assert.Empty(t, rules.Errors(findings))
	assert.NotEmpty(t, ofRule("storage-not-durable", findings))
}

func TestAnOldErrorDoesNotExcuseASimilarOne(t *testing.T) {
	findings := rules.Errors(newFixture(t, app, false, config(`rest.port: any`), `old: {}`,
		config(`blob.server.port: any`)).validate())
	require.Len(t, findings, 1)
	assert.Equal(t, "spec.flinkConfiguration[blob.server.port]", findings[0].Field)
}

func TestAStatusThatDoesNotDecodeLeavesTheRulesOn(t *testing.T) {
	const badStatus = `status: {observedGeneration: soon}`
	findings := newFixture(t, app, true, badStatus, `old: {}`, jobManager(`replicas: 0`)).validate()
	assert.Equal(t, []string{"replicas-invalid"}, refusing(findings))
}

// Each input is within the size limits, so the rules read all of it.
func TestLargeInputGetsAShortAnswer(t *testing.T) {
	pod := func(text string) string { return `"podTemplate": {"spec": {` + text + `}}` }
	for name, spec := range map[string]string{
		"unnamed containers": pod(`"containers": [` + numbered(1_000, `{"image": "a%d"}`) + `]`),
		"mounts": pod(`"volumes": [` + numbered(4_000, `{"name": "volume-%d"}`) +
			`], "containers": [{"name": "flink-main-container", "volumeMounts": [` +
			numbered(4_000, `{"name": "volumes-%d"}`) + `]}]`),
		"dots": `"flinkConfiguration": {"` + strings.Repeat("a.", 1<<18) + `": 1,` + numbered(100, `"k%d": 1`) + `}`,
		"keys": `"flinkConfiguration": {` + numbered(30_000, `"kubernetes.operator.k%d": 1`) + `}`,
	} {
		t.Run(name, func(t *testing.T) {
			var object v1beta1.FlinkDeployment
			require.NoError(t,
				json.Unmarshal([]byte(`{"metadata": {"name": "large"}, "spec": {"flinkVersion": "v2_1", `+spec+`}}`), &object))
			inModes(t, func(t *testing.T, gateOnly bool) {
				findings := newFixture(t, session, gateOnly).validateRequest(admission.Request{New: &object, Old: &object})
				assert.NotEmpty(t, findings)
				assert.Less(t, len(findings), 50)
				assert.Empty(t, ofRule("pod-template-past-limit", findings))
			})
		})
	}
}
