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

// jobSpecOf returns spec.job, and fills each field that it leaves out from the Flink key of the same meaning.
func jobSpecOf(subject rules.Subject) v1beta1.JobSpec {
	spec := subject.Job.Spec
	config := subject.Job.Config
	if spec.AllowNonRestoredState == nil && config.Bool(flink.KeyIgnoreUnclaimed, false) {
		spec.AllowNonRestoredState = new(true)
	}
	if resourceTypeOf(subject.Object) != v1alpha1.Application {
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

// highestParallelism returns the highest parallelism that the manifests give any vertex of the job.
func highestParallelism(subject rules.Subject, config processConfig) (int, *uncertainty) {
	overrides := map[string]string{}
	if subject.Cluster != nil { // A session job's overrides replace its cluster's, vertex by vertex.
		maps.Copy(overrides, subject.Cluster.Config.Map(flink.KeyVertexParallelism))
	}
	if !subject.Version().Before(flink.V1_17) {
		maps.Copy(overrides, subject.Job.Config.Map(flink.KeyVertexParallelism))
	}
	values := slices.Collect(maps.Values(overrides))

	keys := []string{flink.KeyTableParallelism}
	if mode := config.values[flink.KeyRuntimeMode]; mode != "" && !strings.EqualFold(mode, "streaming") {
		const adaptive = "execution.batch.adaptive.auto-parallelism."
		keys = append(keys, adaptive+"max-parallelism", adaptive+"default-source-parallelism")
	}
	for _, key := range keys {
		if value, _ := config.valueOf(key); value != "" {
			values = append(values, value)
		}
	}

	highest := subject.Job.Parallelism
	var unreadable *uncertainty
	for _, value := range values {
		parallelism, err := flink.ParseInt(strings.TrimSpace(value))
		if err != nil {
			unreadable = &uncertainty{
				cause: "a parallelism in the configuration is not a whole number", fix: "Write it in the digits 0 to 9.",
			}
		}
		highest = max(highest, parallelism)
	}
	return highest, unreadable
}
