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

// A world is a running Sluice, a jar server on its allow-list, and one user in a namespace that is ready for Flink.
type world struct {
	*testing.T
	env        *testenv.Env
	api        client.Client
	namespace  string
	jars       *jarServer
	stopSluice func()
}

func newWorld(t *testing.T) world { return startWorld(t, shared, false) }

func startWorld(t *testing.T, env *testenv.Env, gateOnly bool) world {
	w := world{T: t, env: env, jars: newJarServer(t)}
	settings := serve.Settings{WithoutReconciler: true}
	settings.Installation.GateOnly = gateOnly
	settings.Installation.OwnerKinds = []schema.GroupKind{{Kind: "Pod"}, {Group: "batch", Kind: "Job"}, {Kind: "ConfigMap"}}
	settings.Artifacts.Settings.Allow = []artifact.AllowEntry{{Prefix: w.jars.URL}}
	w.stopSluice = servetest.Start(t, env, settings)
	return w.with(rest.CopyConfig(env.Config)).inNewNamespace()
}

// run runs a subtest in a namespace of its own.
func (w world) run(name string, test func(world)) {
	w.Run(name, func(t *testing.T) {
		w.T = t
		test(w.inNewNamespace())
	})
}

func (w world) inNewNamespace() world {
	w.namespace = w.env.Namespace(w)
	w.create(manifest("v1", "ServiceAccount", "flink")).admitted()
	w.grant(w.account("flink"), "*", "pods", "configmaps", "deployments.apps", "deployments/finalizers.apps")
	return w
}

func (w world) with(config *rest.Config) world {
	config.WarningHandlerWithContext = warningCollector{}
	var err error
	w.api, err = client.New(config, client.Options{Scheme: w.env.Client.Scheme(), Mapper: w.env.Client.RESTMapper()})
	require.NoError(w, err)
	return w
}

// warningCollector adds warnings to the verdict in the request's context.
type warningCollector struct{}

func (warningCollector) HandleWarningHeaderWithContext(ctx context.Context, _ int, _, text string) {
	if v, collecting := ctx.Value(warningCollector{}).(*result); collecting {
		v.warnings = append(v.warnings, text)
	}
}

// A verdict is the API server's answer to one write.
type result struct {
	t        *testing.T
	object   *unstructured.Unstructured
	err      error
	warnings []string
}

func (w world) write(object *unstructured.Unstructured, send func(context.Context, *unstructured.Unstructured) error) result {
	v := result{t: w.T, object: object.DeepCopy()}
	v.object.SetNamespace(w.namespace)
	v.err = send(context.WithValue(w.Context(), warningCollector{}, &v), v.object)
	return v
}

func (w world) create(object *unstructured.Unstructured, options ...client.CreateOption) result {
	return w.write(object, func(ctx context.Context, object *unstructured.Unstructured) error {
		return w.api.Create(ctx, object, options...)
	})
}

// edit sends YAML as a merge patch.
func (w world) edit(object *unstructured.Unstructured, patch string) result {
	return w.write(object, func(ctx context.Context, object *unstructured.Unstructured) error {
		return w.api.Patch(ctx, object, client.RawPatch(types.MergePatchType, toJSON(patch)))
	})
}

func (w world) delete(object *unstructured.Unstructured, options ...client.DeleteOption) {
	w.Helper()
	require.NoError(w, w.api.Delete(w.Context(), object.DeepCopy(), options...))
}

func (w world) get(object *unstructured.Unstructured) *unstructured.Unstructured {
	w.Helper()
	return w.read(object).admitted()
}

func (w world) read(object *unstructured.Unstructured) result {
	return w.write(object, func(ctx context.Context, object *unstructured.Unstructured) error {
		return w.api.Get(ctx, client.ObjectKeyFromObject(object), object)
	})
}

func (w world) exists(object *unstructured.Unstructured) bool {
	return !apierrors.IsNotFound(w.read(object).err)
}

func (w world) eventually(what string, holds func() bool) {
	w.Helper()
	require.Eventually(w, holds, testenv.Patience, testenv.Poll, what)
}

// kubectl passes the objects, if any, as one file.
func (w world) kubectl(command string, objects ...*unstructured.Unstructured) (string, error) {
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

func (w world) mustKubectl(command string, objects ...*unstructured.Unstructured) string {
	w.Helper()
	output, err := w.kubectl(command, objects...)
	require.NoError(w, err, output)
	return output
}

// admitted requires exactly these warnings, and returns the object as it was stored.
func (v result) admitted(warnings ...string) *unstructured.Unstructured {
	v.t.Helper()
	require.NoError(v.t, v.err)
	assert.ElementsMatch(v.t, warnings, rulesIn(strings.Join(v.warnings, "\n")), "%q", v.warnings)
	return v.object
}

// refused requires exactly these errors, and returns the message.
func (v result) refused(rules ...string) string {
	v.t.Helper()
	require.True(v.t, apierrors.IsInvalid(v.err), "got %v, with the warnings %q", v.err, v.warnings)
	assert.ElementsMatch(v.t, rules, rulesIn(v.err.Error()), v.err.Error())
	return v.err.Error()
}

func (v result) text() string { return fmt.Sprint(v.err, v.warnings) }

var ruleAtLineEnd = regexp.MustCompile(`(?m) \[([a-z/-]+)\]$`)

func rulesIn(text string) (rules []string) {
	for _, match := range ruleAtLineEnd.FindAllStringSubmatch(text, -1) {
		rules = append(rules, match[1])
	}
	return rules
}
