package webhook_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/cmd/sluice/cli"
	"github.com/sluice-operator/sluice/cmd/sluice/report"
	"github.com/sluice-operator/sluice/internal/testenv"
)

// TestCheckAndTheWebhookAgree compares every word of every finding. Web addresses are pointed at the jar server, the
// only entry of both allow-lists.
func TestCheckAndTheWebhookAgree(t *testing.T) {
	files := []string{
		"../examples/policy/production/tests/session.yaml", "../examples/policy/state-defaults/tests/defaults.yaml",
	}
	if root := os.Getenv("SLUICE_SHARED"); root == "" {
		t.Log("SKIPPED IN PART: SLUICE_SHARED does not name a folder with cases/")
	} else {
		cases := must(filepath.Glob(filepath.Join(root, "cases", "*.yaml")))
		require.NotEmpty(t, cases)
		files = append(files, cases...)
	}
	w := startTenant(t, testenv.New(t, testenv.CRDsAndWebhooks), false)
	unchecked := w.withoutValidation()
	artifacts := filepath.Join(t.TempDir(), "artifacts.yaml")
	require.NoError(t, os.WriteFile(artifacts, []byte("allow: ["+w.jars.URL+"]"), 0o600))
	example := func(name string) string { return filepath.Join("../examples/policy", name, "policy.yaml") }
	for _, name := range []string{"state-defaults", "production"} {
		w.install(must(runtimeObject(toJSON(string(must(os.ReadFile(example(name))))))))
	}
	w.awaitAnswer(cluster("unpinned"), true, "production/pinned-images")

	for _, policies := range [][]string{nil, {"production"}, {"production", "state-defaults"}} {
		for _, file := range files {
			w.run(fmt.Sprint(policies, filepath.Base(file)), func(w tenant) {
				args := []string{"check", "-", "--output=json", "--probe", "--artifacts", artifacts, "--namespace", w.namespace}
				for _, name := range policies {
					w.labelForPolicy(name)
					args = append(args, "--policy", example(name))
				}
				objects := objectsIn(remoteHost.ReplaceAllString(string(must(os.ReadFile(file))), w.jars.URL), w.namespace)
				unchecked.T = w.T
				unchecked.namespace = w.namespace
				assert.ElementsMatch(w, w.checkFindings(objects, args), w.webhookFindings(objects, unchecked))
			})
		}
	}
}

// objectsIn puts claims first, as Helm would.
func objectsIn(file, namespace string) (objects []*unstructured.Unstructured) {
	for document := range strings.SplitSeq(file, "\n---\n") {
		object := must(runtimeObject(toJSON(document)))
		object.SetNamespace(namespace)
		if object.GetKind() == "PersistentVolumeClaim" {
			objects = slices.Insert(objects, 0, object)
		} else {
			objects = append(objects, object)
		}
	}
	return objects
}

// asCompared leaves out a difference: to `check`, a cluster that its input lacks may exist elsewhere.
func asCompared(name, severity, text string) string {
	if strings.HasSuffix(text, "[deployment-missing]") {
		return name + ": its cluster is missing"
	}
	return name + ": " + severity + ": " + text
}

func (w tenant) checkFindings(objects []*unstructured.Unstructured, args []string) (findings []string) {
	var stdout, stderr strings.Builder
	input := must(json.Marshal(map[string]any{"apiVersion": "v1", "kind": "List", "items": objects}))
	require.Less(w, cli.Run(w.Context(), args, strings.NewReader(string(input)), &stdout, &stderr), 2, stderr.String())
	var output struct{ Findings []report.Finding }
	require.NoError(w, json.Unmarshal([]byte(stdout.String()), &output))
	for _, f := range output.Findings {
		findings = append(findings,
			asCompared(f.Name, f.Severity, fmt.Sprintf("%s: %s %s [%s]", f.Field, f.Message, f.Fix, f.Rule)))
	}
	return findings
}

// webhookFindings creates the objects. It stores a refused one without validation, because in `check` that one serves
// as a fact too.
func (w tenant) webhookFindings(objects []*unstructured.Unstructured, unchecked tenant) (findings []string) {
	for _, object := range objects {
		got := w.create(object)
		for _, warning := range got.warnings {
			if !strings.HasSuffix(warning, "[claim-missing]") { // To `check`, a claim that its input lacks is unknown.
				findings = append(findings, asCompared(object.GetName(), "warning", warning))
			}
		}
		if got.err == nil {
			continue
		}
		refusal, invalid := errors.AsType[*apierrors.StatusError](got.err)
		require.True(w, invalid && apierrors.IsInvalid(got.err), got.err)
		for _, cause := range refusal.ErrStatus.Details.Causes {
			findings = append(findings, asCompared(object.GetName(), "error", cause.Field+": "+cause.Message))
		}
		unchecked.create(object).admitted()
	}
	return findings
}

// withoutValidation acts as a user whose resources get their defaults, and are not validated.
func (w tenant) withoutValidation() tenant {
	const user = "past-validation"
	const patch = `[{"op": "add", "path": "/webhooks/0/matchConditions/-", "value": {"name": "exempt", ` +
		`"expression": "request.userInfo.username != '` + user + `'"}}]`
	configuration := &admissionregistrationv1.ValidatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: "sluice"}}
	require.NoError(w, w.env.Client.Patch(w.Context(), configuration, client.RawPatch(types.JSONPatchType, []byte(patch))))
	w = w.as(user, "system:masters")
	w.eventually("the exemption takes effect", func() bool {
		return w.create(cluster("unchecked", tinyMemory), client.DryRunAll).err == nil
	})
	return w
}
