package webhook_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWhatKubectlShows(t *testing.T) {
	w := newTenant(t)
	twoErrors := job("orders", w.jar("gone.jar"), `spec: {job: {parallelism: 0}}`)

	w.run("one refused object", func(w tenant) {
		w.create(cluster("shared")).admitted()
		output, err := w.kubectl("apply", twoErrors)
		require.Error(w, err)
		assert.Regexp(w, `^The FlinkSessionJob "orders" is invalid: ?\n`+
			`\* spec.job.jarURI: http://\S+/gone.jar answered 404\. .+ \[jar-unreachable\]\n`+
			`\* spec.job.parallelism: .+ \[parallelism-invalid\]\n$`, output)
	})
	w.run("several refused objects", func(w tenant) {
		output, err := w.kubectl("apply", cluster("shared"), cluster("small", tinyMemory), twoErrors)
		require.Error(w, err)
		assert.Contains(w, output, "flinkdeployment.flink.apache.org/shared created\n")
		assert.Contains(w, output, "FlinkDeployment \"small\" is invalid:\n* spec.taskManager")
		assert.Contains(w, output, "FlinkSessionJob \"orders\" is invalid:\n* spec.job.jarURI: ")
		assert.Equal(w, []string{"memory-too-small", "jar-unreachable", "parallelism-invalid"}, rulesIn(output))
	})
	w.run("a warning", func(w tenant) {
		assert.Regexp(w,
			`^Warning: spec.serviceAccount: .*"nobody".* `+
				`\[service-account-missing\]\nflinkdeployment.flink.apache.org/shared created\n$`,
			w.mustKubectl("apply", cluster("shared", `spec: {serviceAccount: nobody}`)))
	})
	w.run("more warnings than the API server passes on", func(w tenant) {
		var keys, volumes []string
		for i := range 16 {
			keys = append(keys, fmt.Sprintf("kubernetes.operator.setting-%d: x", i))
			volumes = append(volumes, fmt.Sprintf("{name: v%d, configMap: {name: absent-%[1]d}}", i))
		}
		output := w.mustKubectl("apply",
			cluster("shared", fmt.Sprintf(`spec: {flinkConfiguration: {%s}, podTemplate: {spec: {volumes: [%s]}}}`,
				strings.Join(keys, ", "), strings.Join(volumes, ", "))))
		assert.Contains(w, output, fmt.Sprintf("Warning: %d more warnings: ", 32-len(rulesIn(output))),
			"each is whole, or counted")
	})
	w.run("a dry run of a cluster with its job", func(w tenant) {
		output := w.mustKubectl("apply --dry-run=server", cluster("shared"), job("orders", w.jar("orders.jar")))
		assert.Equal(w, []string{"deployment-missing"}, rulesIn(output))
		assert.Equal(w, 2, strings.Count(output, "created (server dry run)"))
		assert.False(w, w.exists(cluster("shared")))
	})
	w.run("scale", func(w tenant) {
		standalone := w.create(cluster("shared", `spec: {mode: standalone, taskManager: {replicas: 1}}`)).admitted()
		w.mustKubectl("scale flinkdeployment shared --replicas=3")
		output, err := w.kubectl("scale flinkdeployment shared --replicas=0")
		require.Error(w, err, output)
		assert.Equal(w, []string{"replicas-invalid"}, rulesIn(output))
		assert.EqualValues(w, 3, field(w.get(standalone), "spec.taskManager.replicas"))

		w.create(cluster("unset", `spec: {mode: standalone}`)).admitted()
		output, err = w.kubectl("scale flinkdeployment unset --replicas=0")
		require.Error(w, err, output)
		assert.Equal(w, []string{"replicas-invalid"}, rulesIn(output))
	})
}

func TestSecretsStayOutOfAnswersAndTheLog(t *testing.T) {
	const secret = "hunter2"
	w := newTenant(t)
	w.create(cluster("shared")).admitted()
	signed := func(name string) string {
		return jarAt(strings.Replace(w.jars.URL, "//", "//ann:"+secret+"@", 1) + "/" + name + "?signature=" + secret)
	}
	configured := func(key, value string) string { return fmt.Sprintf(`spec: {flinkConfiguration: {%q: %q}}`, key, value) }
	for _, got := range []response{
		w.create(job("gone", signed("gone.jar"))),
		w.create(job("login", signed("login.jar"))),
		w.create(job("malformed", signed("a b.jar"))),
		w.create(job("scheme", jarAt("ftp://ann:"+secret+"@127.0.0.1/orders.jar"))),
		w.create(job("header", w.jar("denied.jar"),
			configured("kubernetes.operator.user.artifacts.http.header", "Authorization:Bearer "+secret))),
		w.create(cluster("application", signed("gone.jar"))),
		w.create(cluster("key", tinyMemory, configured("s3.secret-key", secret))),
		w.create(cluster("storage", bucketHA,
			configured("high-availability.storageDir", "http://ann:"+secret+"@127.0.0.1/ha"))),
		w.create(cluster("template",
			`spec: {podTemplate: {spec: {containers: [{name: flink-main-container, env: `+secret+`}]}}}`)),
	} {
		assert.NotEmpty(t, rulesIn(fmt.Sprint(got.err)), got.object.GetName())
		assert.NotContains(t, got.text(), secret)
	}
	assert.Contains(t, serverLog.String(), w.namespace, "refusals are logged")
	assert.NotContains(t, serverLog.String(), secret)
}
