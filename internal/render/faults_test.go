package render_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/render"
)

func assertOneFault(t *testing.T, field, cause string, spec ...string) {
	t.Helper()
	faults := render.Faults(view(t, spec...))
	require.Len(t, faults, 1)
	assert.Equal(t, field, faults[0].Field)
	assert.Contains(t, faults[0].Cause, cause)
	assert.NotEmpty(t, faults[0].Fix)
	assert.NotContains(t, faults[0].Cause+faults[0].Fix, "hunter2")
}

func TestFaultsInConfiguration(t *testing.T) {
	for _, test := range []struct{ key, value, cause string }{
		{"s3.secret-key", "hunter2#", "comment"},
		{"s3.secret-key", "hunter2\nrest.port: 1", "line break"},
		{"s3.secret-key", "hunter2 ", "blank"},
		{"a: b", "hunter2", "key"},
		{"rest.bind-port", "8081-8090", "cannot read"},
		{"blob.server.port", "6123", "the same"},
		{"kubernetes.hostnetwork.enabled", "hunter2", "cannot read"},
		{"kubernetes.rest-service.exposed.type", "hunter2", "does not know"},
		{"kubernetes.container.image.pull-policy", "hunter2", "does not know"},
		{"kubernetes.container.image.pull-secrets", "'hunter2", "cannot read"},
		{"kubernetes.taskmanager.labels", "hunter2", "cannot read"},
		{"kubernetes.taskmanager.labels", "a:hunter2!", "label"},
		{"kubernetes.jobmanager.annotations", "hunter2!:a", "annotations"},
		{"kubernetes.taskmanager.tolerations", "key:a,operator:Exists,value:hunter2", "toleration"},
		{"kubernetes.taskmanager.tolerations", "key:a,effect:NoSchedule,tolerationSeconds:1", "toleration"},
		{"kubernetes.taskmanager.tolerations", "key:a,efect:NoSchedule", "toleration"},
		{"kubernetes.env.secretKeyRef", "env:A,secret:hunter2", "does not name"},
		{"kubernetes.secrets", "hunter2.example:/a", "volume"},
		{"kubernetes.secrets", "a:/a,b:/a", "folder"},
		{"kubernetes.jobmanager.cpu", "500m", "sized"},
		{"kubernetes.taskmanager.memory.limit-factor", "0.5", "sized"},
		{"containerized.master.env.A=B", "hunter2", "variable"},
	} {
		t.Run(test.key+" "+test.value, func(t *testing.T) {
			assertOneFault(t, flink.ConfigField(test.key), test.cause,
				"flinkVersion: v1_18", fmt.Sprintf("flinkConfiguration: {%q: %q}", test.key, test.value))
		})
	}
}

func TestFaultsElsewhere(t *testing.T) {
	const (
		old       = "flinkVersion: v1_18\n"
		container = "podTemplate: {spec: {containers: [{name: flink-main-container, %s}]}}"
	)
	for _, test := range []struct{ field, cause, spec string }{
		{"spec.job.args", "comment", old + "job: {args: ['#hunter2']}"},
		{"spec.job.jarURI", "comment", old + "job: {jarURI: 'local:///hunter2#.jar'}"},
		{"spec.job.jarURI", "comma", standalone + "\njob: {jarURI: 'https://example.com/hunter2,.jar'}"},
		{"spec.job.args", "NUL", standalone + "\n" + `job: {args: ["hunter2\0"]}`},
		{"spec.job.args", "no value", standalone + "\njob: {args: [hunter2, -c]}"},
		{"spec.job.args", "key=value", standalone + "\njob: {args: [-c, a, -D, b=c, -D hunter2]}"},
		{"spec.flinkConfiguration", "too large", "job: {args: [" + strings.Repeat("hunter2", 20_000) + "]}"},
		{"spec.logConfiguration[config.yaml]", "name", "logConfiguration: {config.yaml: hunter2}"},
		{"spec.logConfiguration", "does not fit", "logConfiguration: {a: " + strings.Repeat("a", 1<<20) + "}"},
		{"spec.ingress.labels", "label", "ingress: {template: /a, labels: {a: hunter2!}}"},
		{"spec.podTemplate.metadata.labels", "label", "podTemplate: {metadata: {labels: {a: hunter2!}}}"},
		{
			"spec.taskManager.podTemplate", "volume name",
			"taskManager: {podTemplate: {spec: {volumes: [{name: flink-config-volume}]}}}",
		},
		{"spec.podTemplate", "mounted", fmt.Sprintf(container, "volumeMounts: [{name: a, mountPath: /opt/flink/conf/}]")},
		{
			"spec.podTemplate", "second time",
			fmt.Sprintf(container, "env: [{name: A, value: a}, {name: A, value: $(A)hunter2}]"),
		},
	} {
		t.Run(test.field+" "+test.cause, func(t *testing.T) { assertOneFault(t, test.field, test.cause, test.spec) })
	}
}

func TestIgnoredKeys(t *testing.T) {
	const keytab = "security.kerberos.login.keytab"
	for config, want := range map[string][]string{
		"rest.port: 80": nil,
		"kubernetes.pod-template-file: a, kubernetes.config.file: b": {
			"kubernetes.config.file", "kubernetes.pod-template-file",
		},
		"kubernetes.artifacts.local-upload-enabled: true": {
			"kubernetes.artifacts.local-upload-enabled",
		},
		keytab + ": /keys/a": {keytab},
		keytab + ": /keys/a, kubernetes.secrets: 'keys:/keys'":                   nil,
		keytab + ": /keys/a, kubernetes.decorator.kerberos-mount.enabled: false": nil,
	} {
		assert.Equal(t, want, render.IgnoredKeys(view(t, "flinkConfiguration: {"+config+"}")), config)
	}
}
