package webhook_test

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/yaml"

	"github.com/sluice-operator/sluice/cmd/sluice/serve"
	"github.com/sluice-operator/sluice/cmd/sluice/serve/servetest"
	"github.com/sluice-operator/sluice/internal/artifact"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/testenv"
)

var (
	shared    *testenv.Env
	serverLog lockedBuffer
)

func TestMain(m *testing.M) {
	handler := slog.NewJSONHandler(&serverLog, &slog.HandlerOptions{Level: slog.LevelDebug})
	log.SetLogger(logr.FromSlogHandler(handler))
	slog.SetDefault(slog.New(handler))
	testenv.Main(m, testenv.CRDsAndWebhooks, &shared)
}

type lockedBuffer struct {
	lock sync.Mutex
	text bytes.Buffer
}

func (b *lockedBuffer) Write(data []byte) (int, error) {
	b.lock.Lock()
	defer b.lock.Unlock()
	return b.text.Write(data)
}

func (b *lockedBuffer) String() string {
	b.lock.Lock()
	defer b.lock.Unlock()
	return b.text.String()
}

// A tenant is one user in a namespace that is ready for Flink, with a running Sluice and a jar server on its
// allow-list. It embeds the test, so it can be passed to assert and require.
type tenant struct {
	*testing.T
	env        *testenv.Env
	api        client.Client
	namespace  string
	jars       *jarServer
	stopSluice func()
}

func newTenant(t *testing.T) tenant { return startTenant(t, shared, false) }

func startTenant(t *testing.T, env *testenv.Env, gateOnly bool) tenant {
	w := tenant{T: t, env: env, jars: newJarServer(t)}
	settings := serve.Settings{WithoutReconciler: true}
	settings.Installation.GateOnly = gateOnly
	var err error
	// The jar servers have no TLS, and by default the Apache operator fetches only by https.
	defaults := map[string]string{flink.LegacyConfigFile: flink.KeyAllowedSchemes + ": http;https"}
	settings.Installation.Defaults, err = flink.ParseDefaults(defaults)
	require.NoError(t, err)
	settings.Installation.OwnerKinds = []schema.GroupKind{
		{Kind: "Pod"}, {Group: "batch", Kind: "Job"}, {Kind: "ConfigMap"},
	}
	settings.Artifacts.Settings.Allow = []artifact.AllowEntry{{Prefix: w.jars.URL}}
	w.stopSluice = servetest.Start(t, env, settings)
	return w.with(rest.CopyConfig(env.Config)).inNewNamespace()
}

// run runs a subtest in a namespace of its own.
func (w tenant) run(name string, test func(tenant)) {
	w.Run(name, func(t *testing.T) {
		w.T = t
		test(w.inNewNamespace())
	})
}

func (w tenant) inNewNamespace() tenant {
	w.namespace = w.env.Namespace(w)
	w.create(manifest("v1", "ServiceAccount", "flink")).admitted()
	w.grant(w.account("flink"), "*", "pods", "configmaps", "deployments.apps", "deployments/finalizers.apps")
	return w
}

func (w tenant) with(config *rest.Config) tenant {
	config.WarningHandlerWithContext = warningCollector{}
	var err error
	w.api, err = client.New(config, client.Options{Scheme: w.env.Client.Scheme(), Mapper: w.env.Client.RESTMapper()})
	require.NoError(w, err)
	return w
}

// warningCollector adds warnings to the response in the request's context.
type warningCollector struct{}

func (warningCollector) HandleWarningHeaderWithContext(ctx context.Context, _ int, _, text string) {
	if got, collecting := ctx.Value(warningCollector{}).(*response); collecting {
		got.warnings = append(got.warnings, text)
	}
}

// A response is the API server's answer to one request.
type response struct {
	t        *testing.T
	object   *unstructured.Unstructured
	err      error
	warnings []string
}

func (w tenant) write(
	object *unstructured.Unstructured, send func(context.Context, *unstructured.Unstructured) error,
) response {
	got := response{t: w.T, object: object.DeepCopy()}
	got.object.SetNamespace(w.namespace)
	got.err = send(context.WithValue(w.Context(), warningCollector{}, &got), got.object)
	return got
}

func (w tenant) create(object *unstructured.Unstructured, options ...client.CreateOption) response {
	return w.write(object, func(ctx context.Context, object *unstructured.Unstructured) error {
		return w.api.Create(ctx, object, options...)
	})
}

// edit sends YAML as a merge patch.
func (w tenant) edit(object *unstructured.Unstructured, patch string) response {
	return w.write(object, func(ctx context.Context, object *unstructured.Unstructured) error {
		return w.api.Patch(ctx, object, client.RawPatch(types.MergePatchType, toJSON(patch)))
	})
}

func (w tenant) delete(object *unstructured.Unstructured, options ...client.DeleteOption) {
	w.Helper()
	require.NoError(w, w.api.Delete(w.Context(), object.DeepCopy(), options...))
}

func (w tenant) get(object *unstructured.Unstructured) *unstructured.Unstructured {
	w.Helper()
	return w.read(object).admitted()
}

func (w tenant) read(object *unstructured.Unstructured) response {
	return w.write(object, func(ctx context.Context, object *unstructured.Unstructured) error {
		return w.api.Get(ctx, client.ObjectKeyFromObject(object), object)
	})
}

func (w tenant) exists(object *unstructured.Unstructured) bool {
	err := w.read(object).err
	assert.NoError(w, client.IgnoreNotFound(err))
	return err == nil
}

func (w tenant) eventually(what string, holds func() bool) {
	w.Helper()
	require.Eventually(w, holds, testenv.Patience, testenv.Poll, what)
}

// kubectl passes the objects, if any, as one file.
func (w tenant) kubectl(command string, objects ...*unstructured.Unstructured) (string, error) {
	args := append(strings.Fields(command), "--namespace", w.namespace)
	var file strings.Builder
	for _, object := range objects {
		fmt.Fprintf(&file, "---\n%s", must(yaml.Marshal(object.Object)))
	}
	if len(objects) > 0 {
		args = append(args, "--filename", "-")
	}
	return w.env.Kubectl(w.Context(), file.String(), args...)
}

func (w tenant) mustKubectl(command string, objects ...*unstructured.Unstructured) string {
	w.Helper()
	output, err := w.kubectl(command, objects...)
	require.NoError(w, err, output)
	return output
}

// admitted requires exactly these warnings, and returns the object as it was stored.
func (r response) admitted(warnings ...string) *unstructured.Unstructured {
	r.t.Helper()
	require.NoError(r.t, r.err)
	assert.ElementsMatch(r.t, warnings, rulesIn(strings.Join(r.warnings, "\n")), "%q", r.warnings)
	return r.object
}

// refused requires exactly these errors, and returns the message.
func (r response) refused(rules ...string) string {
	r.t.Helper()
	require.True(r.t, apierrors.IsInvalid(r.err), "got %v, with the warnings %q", r.err, r.warnings)
	assert.ElementsMatch(r.t, rules, rulesIn(r.err.Error()), r.err.Error())
	return r.err.Error()
}

func (r response) text() string { return fmt.Sprint(r.err, r.warnings) }

var ruleAtLineEnd = regexp.MustCompile(`(?m) \[([a-z/-]+)\]$`)

func rulesIn(text string) (rules []string) {
	for _, match := range ruleAtLineEnd.FindAllStringSubmatch(text, -1) {
		rules = append(rules, match[1])
	}
	return rules
}
