package policy_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/api/v1beta1"
)

const (
	directory = `defaults: [{flinkConfiguration: {execution.checkpointing.dir: "s3://state/$(namespace)/$(name)"}}]`
	storage   = `defaults: [{flinkConfiguration: {high-availability.storageDir: "s3://ha"}}]`
	jobName   = `defaults: [{flinkConfiguration: {pipeline.name: $(namespace)-$(name)}}]`
	added     = `{"execution.checkpointing.dir": "s3://state/etl/orders"}`
)

func with(settings string) string { return "spec: {flinkConfiguration: " + settings + "}" }

func settingsOf(object v1beta1.Object) string {
	var spec v1beta1.CommonSpec
	switch object := object.(type) {
	case *v1beta1.FlinkDeployment:
		spec = object.Spec.CommonSpec
	case *v1beta1.FlinkSessionJob:
		spec = object.Spec.CommonSpec
	}
	if spec.FlinkConfiguration == nil {
		return "{}"
	}
	return string(spec.FlinkConfiguration.Raw)
}

func TestDefaultsOnCreate(t *testing.T) {
	const unchanged = ""
	for name, row := range map[string]struct {
		policies []string
		request  request
		want     string
	}{
		"a key that is lacking": {[]string{directory}, request{object: app()}, added},
		"as the version spells it": {
			[]string{directory},
			request{object: app("spec: {flinkVersion: v1_18}")},
			`{"state.checkpoints.dir": "s3://state/etl/orders"}`,
		},
		"beside nested keys": {
			[]string{storage},
			request{object: app(with("{high-availability: {type: kubernetes}}"))},
			`{"high-availability": {"type": "kubernetes"}, "high-availability.storageDir": "s3://ha"}`,
		},
		"the first policy by name": {
			[]string{directory, `defaults: [{flinkConfiguration: {state.checkpoints.dir: other}}]`},
			request{object: app()},
			added,
		},
		"a session job": {
			[]string{directory, storage}, request{object: sessionJob(), cluster: cluster()}, added,
		},
		"over Sluice's own fallback": {[]string{jobName}, request{object: app()}, `{"pipeline.name": "etl-orders"}`},
		"set by an old nested name": {
			[]string{directory}, request{object: app(with("{state: {checkpoints: {dir: mine}}}"))}, unchanged,
		},
		"set by a field": {
			[]string{`defaults: [{flinkConfiguration: {kubernetes.container.image: other}}]`}, request{object: app()}, unchanged,
		},
		"set by the cluster": {
			[]string{directory}, request{object: sessionJob(), cluster: cluster(with(added))}, unchanged,
		},
		"with the cluster not known": {[]string{directory}, request{object: sessionJob()}, unchanged},
		"with keys below it": {
			[]string{`defaults: [{flinkConfiguration: {a.labels: "x:y"}}]`},
			request{object: app(with("{a.labels: {team: etl}}"))},
			unchanged,
		},
		"over an empty mapping": {
			[]string{storage}, request{object: app(with("{high-availability.storageDir: []}"))}, unchanged,
		},
		"below a key, for Apache": {
			[]string{storage}, request{object: app(with("{high-availability: kubernetes}")), gateOnly: true}, unchanged,
		},
		"without a name": {[]string{directory}, request{object: app("metadata: {name: null, generateName: a-}")}, unchanged},
		"a canary": {
			[]string{directory}, request{object: app(`metadata: {labels: {flink.apache.org/canary: "true"}}`)}, unchanged,
		},
		"not enforced": {[]string{warn + directory, audit + directory}, request{object: app()}, unchanged},
		"not selected": {[]string{onlyGold + directory, onlyProd + directory}, request{object: app()}, unchanged},
		"an update":    {[]string{directory}, request{object: app(restart), old: app()}, unchanged},
	} {
		t.Run(name, func(t *testing.T) {
			policies := set(t, row.policies...)
			r := row.request
			before := r.object.DeepCopyObject()
			got := policies.Default(r.input())
			assert.Equal(t, before, r.object)
			if row.want == unchanged {
				assert.Same(t, r.object, got)
				return
			}
			assert.JSONEq(t, row.want, settingsOf(got))
			r.object = got
			assert.Same(t, got, policies.Default(r.input()), "a second pass adds nothing")
		})
	}
}

func TestAnUpdateKeepsWhatWasAdded(t *testing.T) {
	stored := set(t, directory).Default(request{object: app()}.input())
	for name, policies := range map[string][]string{
		"the same policy": {directory},
		"none":            nil,
		"a changed one":   {storage, `defaults: [{flinkConfiguration: {state.checkpoints.dir: other}}]`},
	} {
		assert.Equal(t, stored, set(t, policies...).Default(request{object: app(), old: stored}.input()), name)
	}

	named := set(t, jobName).Default(request{object: app()}.input())
	assert.Equal(t, named, set(t).Default(request{object: app(), old: named}.input()),
		"a key for which Sluice has a fallback")

	for name, r := range map[string]request{
		"the author's value wins": {object: app(with("{state.checkpoints.dir: mine}")), old: stored},
		"the author drops it": {
			object: app(`metadata: {annotations: {` + v1alpha1.AnnotationDefaulted + `: "{}"}}`), old: stored,
		},
		"the author had written it": {object: app(), old: app(with(added))},
		"the record names another value": {
			object: app(`metadata: {annotations: {` + v1alpha1.AnnotationDefaulted + `: '` + added + `'}}`), old: app(),
		},
	} {
		assert.Same(t, r.object, set(t, directory).Default(r.input()), name)
	}
}
