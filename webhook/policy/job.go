package policy

import (
	"maps"
	"slices"
	"strings"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/webhook/rules"
)

// jobSpecOf returns spec.job, with the keys that stand in for the fields that it leaves out.
func jobSpecOf(subject rules.Subject) v1beta1.JobSpec {
	spec, config := subject.Job.Spec, subject.Job.Config
	if spec.AllowNonRestoredState == nil && config.Bool(flink.KeyIgnoreUnclaimed, false) {
		spec.AllowNonRestoredState = new(true)
	}
	if workloadOf(subject.Object) != v1alpha1.Application {
		return spec
	}
	if spec.JarURI == "" {
		jars, _ := flink.ParseList(config.Text(flink.KeyJars))
		spec.JarURI = strings.Join(jars, ";") // Flink refuses more than one.
	}
	if spec.EntryClass == "" {
		spec.EntryClass = config.Text(flink.KeyMainClass)
	}
	if len(spec.Args) == 0 {
		spec.Args, _ = flink.ParseList(config.Text(flink.KeyProgramArguments))
	}
	return spec
}

// widestParallelism returns the highest parallelism that the manifests give any vertex of the job.
func widestParallelism(subject rules.Subject, config settings) (int, *doubt) {
	overrides := map[string]string{}
	if subject.Cluster != nil { // Flink lays a session job's overrides over its cluster's, vertex by vertex.
		maps.Copy(overrides, subject.Cluster.Config.Map(flink.KeyVertexParallelism))
	}
	if !versionOf(subject).Before(flink.V1_17) {
		maps.Copy(overrides, subject.Job.Config.Map(flink.KeyVertexParallelism))
	}
	texts := slices.Collect(maps.Values(overrides))

	keys := []string{flink.KeyTableParallelism}
	if mode := config.values[flink.KeyRuntimeMode]; mode != "" && !strings.EqualFold(mode, "streaming") {
		const adaptive = "execution.batch.adaptive.auto-parallelism."
		keys = append(keys, adaptive+"max-parallelism", adaptive+"default-source-parallelism")
	}
	for _, key := range keys {
		if name, _ := config.nameOf(key); config.values[name] != "" {
			texts = append(texts, config.values[name])
		}
	}

	widest := subject.Job.Parallelism
	var unread *doubt
	for _, text := range texts {
		parallelism, err := flink.ParseInt(strings.TrimSpace(text))
		if err != nil {
			unread = &doubt{cause: "a parallelism in the configuration is not a whole number", fix: "Write it in the digits 0 to 9."}
		}
		widest = max(widest, parallelism)
	}
	return widest, unread
}
