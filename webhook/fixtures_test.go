package webhook_test

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	mergepatch "github.com/evanphx/json-patch/v5"
	"github.com/stretchr/testify/require"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/artifact/artifacttest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func toJSON(text string) []byte { return must(yaml.YAMLToJSON([]byte(text))) }

// manifest builds an object from YAML merge patches.
func manifest(apiVersion, kind, name string, patches ...string) *unstructured.Unstructured {
	data := fmt.Appendf(nil, `{"apiVersion": %q, "kind": %q, "metadata": {"name": %q}}`, apiVersion, kind, name)
	for _, patch := range patches {
		data = must(mergepatch.MergePatch(data, toJSON(patch)))
	}
	return must(runtimeObject(data))
}

func runtimeObject(data []byte) (*unstructured.Unstructured, error) {
	object := &unstructured.Unstructured{}
	return object, object.UnmarshalJSON(data)
}

func cluster(name string, patches ...string) *unstructured.Unstructured {
	const spec = `spec: {image: registry.invalid/flink, flinkVersion: v2_1, ` +
		`jobManager: {resource: {cpu: 1, memory: 2g}}, taskManager: {resource: {cpu: 1, memory: 2g}}}`
	return manifest(v1beta1.GroupVersion.String(), v1beta1.KindDeployment, name, append([]string{spec}, patches...)...)
}

// job is a session job on the cluster "shared" that needs no probe.
func job(name string, patches ...string) *unstructured.Unstructured {
	const spec = `spec: {deploymentName: shared, job: {entryClass: com.example.Orders}}`
	return manifest(v1beta1.GroupVersion.String(), v1beta1.KindSessionJob, name, append([]string{spec}, patches...)...)
}

func annotated(key, value string) string {
	return fmt.Sprintf(`metadata: {annotations: {%q: %q}}`, key, value)
}

func jarAt(uri string) string { return fmt.Sprintf(`spec: {job: {jarURI: %q}}`, uri) }

const (
	suspend     = `spec: {job: {state: suspended}}`
	resume      = `spec: {job: {state: running}}`
	relabel     = `metadata: {labels: {team: etl}}`
	hold        = `metadata: {finalizers: [example.com/hold]}`
	release     = `metadata: {finalizers: null}`
	disown      = `metadata: {ownerReferences: null}`
	application = `spec: {job: {jarURI: "local:///opt/flink/usrlib/orders.jar"}}`
	tinyMemory  = `spec: {taskManager: {resource: {memory: 100m}}}`
	bucketHA    = `spec: {flinkConfiguration: {high-availability.type: kubernetes, ` +
		`high-availability.storageDir: "s3://state/ha", execution.checkpointing.dir: "s3://state/cp"}}`
)

func field(object *unstructured.Unstructured, dotted string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(object.Object, strings.Split(dotted, ".")...)
	return value
}

// ownedBy returns the references that make the object the only owner.
func ownedBy(owner *unstructured.Unstructured) []metav1.OwnerReference {
	return []metav1.OwnerReference{
		{APIVersion: owner.GetAPIVersion(), Kind: owner.GetKind(), Name: owner.GetName(), UID: owner.GetUID()},
	}
}

// A jarServer has orders.jar in every folder, and files that are named after what goes wrong.
type jarServer struct {
	*httptest.Server
	requests atomic.Int64
}

func newJarServer(t *testing.T) *jarServer {
	jars := &jarServer{}
	jar := artifacttest.Jar("com.example.Orders")
	jars.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		jars.requests.Add(1)
		switch path.Base(request.URL.Path) {
		case "orders.jar":
			http.ServeContent(w, request, "", time.Time{}, bytes.NewReader(jar))
		case "login.jar":
			fmt.Fprint(w, "<html><body>Please sign in to continue.</body></html>")
		case "denied.jar":
			w.WriteHeader(http.StatusForbidden)
		case "silent.jar":
			<-request.Context().Done()
		default:
			http.NotFound(w, request)
		}
	}))
	t.Cleanup(jars.Close)
	return jars
}

func (w tenant) jar(name string) string { return jarAt(w.jars.URL + "/" + name) }

func (w tenant) account(name string) string {
	return "system:serviceaccount:" + w.namespace + ":" + name
}

// grant lets a user apply comma-separated verbs to each resource[/subresource][.group], and waits until that holds.
func (w tenant) grant(user, verbs string, resources ...string) {
	w.Helper()
	role := &rbacv1.Role{ObjectMeta: metav1.ObjectMeta{Namespace: w.namespace, GenerateName: "grant-"}}
	asked := authorizationv1.ResourceAttributes{Namespace: w.namespace, Verb: strings.Split(verbs, ",")[0]}
	for _, resource := range resources {
		asked.Resource, asked.Group, _ = strings.Cut(resource, ".")
		role.Rules = append(role.Rules, rbacv1.PolicyRule{
			Verbs: strings.Split(verbs, ","), APIGroups: []string{asked.Group}, Resources: []string{asked.Resource},
		})
	}
	asked.Resource, asked.Subresource, _ = strings.Cut(asked.Resource, "/")
	require.NoError(w, w.env.Client.Create(w.Context(), role))
	require.NoError(w, w.env.Client.Create(w.Context(), &rbacv1.RoleBinding{
		ObjectMeta: metav1.ObjectMeta{Namespace: w.namespace, Name: role.Name},
		RoleRef:    rbacv1.RoleRef{Kind: "Role", Name: role.Name},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: user}},
	}))
	w.eventually("the grant takes effect", func() bool {
		review := &authorizationv1.SubjectAccessReview{
			Spec: authorizationv1.SubjectAccessReviewSpec{User: user, ResourceAttributes: &asked},
		}
		return w.env.Client.Create(w.Context(), review) == nil && review.Status.Allowed
	})
}

// grantFlink lets a user write Flink resources, but not delete them.
func (w tenant) grantFlink(user string) {
	w.grant(user, "create,get,update,patch", "flinkdeployments.flink.apache.org", "flinksessionjobs.flink.apache.org")
}

func (w tenant) as(user string, groups ...string) tenant {
	config := rest.CopyConfig(w.env.Config)
	config.Impersonate = rest.ImpersonationConfig{UserName: user, Groups: groups}
	return w.with(config)
}

// asPod creates a pod of the account "flink", and acts with a token that is bound to it.
func (w tenant) asPod(name string, patches ...string) (tenant, *unstructured.Unstructured) {
	const spec = `spec: {serviceAccountName: flink, containers: [{name: main, image: registry.invalid/client}]}`
	pod := w.create(manifest("v1", "Pod", name, append(patches, spec)...)).admitted()
	token := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{
		BoundObjectRef: &authenticationv1.BoundObjectReference{APIVersion: "v1", Kind: "Pod", Name: name, UID: pod.GetUID()},
	}}
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: w.namespace, Name: "flink"}}
	require.NoError(w, w.env.Client.SubResource("token").Create(w.Context(), account, token))
	config := rest.AnonymousClientConfig(w.env.Config)
	config.BearerToken = token.Status.Token
	return w.with(config), pod
}

// beforeSluice acts as a user whom the webhooks of Flink resources are not called for.
func (w tenant) beforeSluice() tenant {
	const user = "before-sluice"
	exempt := func(configuration client.Object) {
		const patch = `[{"op": "add", "path": "/webhooks/0/matchConditions/-", "value": {"name": "exempt", ` +
			`"expression": "request.userInfo.username != '` + user + `'"}}]`
		configuration.SetName("sluice")
		require.NoError(w, w.env.Client.Get(w.Context(), client.ObjectKeyFromObject(configuration), configuration))
		if configuration.GetGeneration() == 1 {
			require.NoError(w,
				w.env.Client.Patch(w.Context(), configuration, client.RawPatch("application/json-patch+json", []byte(patch))))
		}
	}
	exempt(&admissionregistrationv1.MutatingWebhookConfiguration{})
	exempt(&admissionregistrationv1.ValidatingWebhookConfiguration{})
	w = w.as(user, "system:masters")
	w.eventually("the exemption takes effect", func() bool {
		got := w.create(cluster("unchecked", tinyMemory), client.DryRunAll)
		return got.err == nil && field(got.object, "spec.mode") == nil
	})
	return w
}
