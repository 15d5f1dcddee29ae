package policy

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/flink/launch"
	"github.com/sluice-operator/sluice/internal/flink/options"
	"github.com/sluice-operator/sluice/internal/render"
	"github.com/sluice-operator/sluice/webhook/rules"
)

// processConfig is the configuration as a Flink process gets it. One option may be in it under several names.
type processConfig struct {
	version  flink.Version
	release  options.Release
	gateOnly bool
	values   map[string]string
	// unknown holds the overrides whose values are filled in only when the pod starts.
	unknown map[string]launch.Override
}

func newProcessConfig(version flink.Version, gateOnly bool) processConfig {
	return processConfig{
		version:  version,
		release:  options.ForVersion(version),
		gateOnly: gateOnly,
		values:   map[string]string{},
		unknown:  map[string]launch.Override{},
	}
}

// clusterSettings returns what the configuration file of a cluster holds. The cluster is nil if it is not known.
func clusterSettings(cluster *flink.Cluster, gateOnly bool) processConfig {
	if cluster == nil {
		return newProcessConfig(flink.Version{}, gateOnly)
	}
	c := newProcessConfig(cluster.Version, gateOnly)
	c.addShadowed(cluster.Own)
	for key, setting := range cluster.Config {
		c.add(key, setting)
	}
	for key, value := range derivedSizes(cluster) {
		c.addDerived(key, value)
	}
	return c
}

// effectiveSettings returns the configuration that a process of the subject's cluster uses, given the overrides on its
// command line.
func effectiveSettings(subject rules.Subject, ofCluster processConfig, overrides []launch.Override) processConfig {
	c := ofCluster
	c.values = maps.Clone(c.values)
	c.unknown = maps.Clone(c.unknown)
	// The command line overrides the file, which holds an application's settings. A session job's settings come later,
	// in the request that starts it.
	if subject.IsSessionJob() {
		c.override(overrides)
		c.addSessionJob(subject.Job, subject.Cluster != nil)
		c.addJobFields(subject.Job)
	} else {
		c.addJobFields(subject.Job)
		c.override(overrides)
	}
	return c
}

func (c processConfig) add(key string, setting flink.Setting) {
	name := flink.KeyForVersion(c.version, key)
	if c.gateOnly && setting.Origin != flink.FromField && !flink.IsControllerKey(key) {
		name = setting.Written // The Apache operator hands on each key as it is written.
	}
	c.values[name] = strings.TrimSpace(setting.Value)
}

func (c processConfig) addDerived(key, value string) {
	c.values[flink.KeyForVersion(c.version, key)] = value
}

// addShadowed adds the keys that are also set under another name, which wins. Sluice drops them, but the Apache
// operator passes them on.
func (c processConfig) addShadowed(layer flink.Layer) {
	for _, shadowed := range layer.Shadowed {
		if c.gateOnly && !flink.IsControllerKey(shadowed.Written) {
			c.add(shadowed.Written, shadowed)
		}
	}
}

func (c processConfig) addSessionJob(job *flink.Job, clusterKnown bool) {
	// Before Flink 1.17, a job is submitted without configuration.
	submitted := !c.version.Before(flink.V1_17)
	if submitted {
		c.addShadowed(job.Own)
	}
	for key, setting := range job.Config {
		own := setting.Origin == flink.FromSessionJob || setting.Origin == flink.FromFallback
		if !clusterKnown || own && (submitted || flink.IsControllerKey(key)) {
			c.add(key, setting)
		}
	}
}

func (c processConfig) addJobFields(job *flink.Job) {
	if job == nil {
		return
	}
	if !job.ParallelismDefaulted {
		c.addDerived(flink.KeyParallelism, strconv.Itoa(job.Parallelism))
	}
	if allow := job.Spec.AllowNonRestoredState; allow != nil {
		c.addDerived(flink.KeyIgnoreUnclaimed, strconv.FormatBool(*allow))
	}
}

// ownSettings returns what the resource itself sets, whether or not its version of Flink knows the names.
func ownSettings(own flink.Config, overrides []launch.Override) processConfig {
	c := newProcessConfig(flink.Version{}, false)
	for key := range own {
		c.values[key] = own.Text(key)
	}
	c.override(slices.DeleteFunc(slices.Clone(overrides), func(o launch.Override) bool { return o.FromDefaults }))
	return c
}

func (c processConfig) override(overrides []launch.Override) {
	for _, override := range overrides {
		c.values[override.Key] = strings.TrimSpace(override.Value)
		delete(c.unknown, override.Key)
		if override.Unknown {
			c.unknown[override.Key] = override
		}
	}
}

// namesOf returns the names under which Flink looks for a key, in its order.
func namesOf(release options.Release, key string) []string {
	if key == flink.JobManager.KubernetesKey("service-account") ||
		key == flink.TaskManager.KubernetesKey("service-account") {
		// Flink falls back from these to the common account, which nearly every cluster has. A rule that reads one of
		// them asks about the role's own.
		return []string{key}
	}
	return release.Names(key)
}

// valueOf returns the value that Flink takes for a key. It prefers a name whose value is not empty. Unlike read, it
// does not look at the keys below a map.
func (c processConfig) valueOf(key string) (value string, found bool) {
	for _, name := range namesOf(c.release, key) {
		value, set := c.values[name]
		if _, unknown := c.unknown[name]; value != "" || unknown {
			return value, true
		}
		found = found || set
	}
	return "", found
}

// lookupResult is what a rule gets for one key.
type lookupResult struct {
	value       string
	found       bool
	uncertainty *uncertainty
}

// read finds a value as Flink does: under each name in turn, and for a map also in the keys below that name.
func (c processConfig) read(key string) lookupResult {
	var result lookupResult
	for _, name := range namesOf(c.release, key) {
		value, set := c.values[name]
		if override, unknown := c.unknown[name]; unknown {
			return lookupResult{value, true, uncertaintyOfValue(override)}
		}
		if value != "" {
			return lookupResult{value: value, found: true}
		}
		if c.release.IsMap(name) || name == flink.KeyDownloadHeaders {
			if entries := c.readEntries(name); entries.found {
				return entries
			}
		}
		result.found = result.found || set
	}
	return result
}

func (c processConfig) readEntries(name string) lookupResult {
	prefix := name + "."
	pairs := map[string]string{}
	for key, value := range c.values {
		if entry, below := strings.CutPrefix(key, prefix); below {
			pairs[entry] = value
		}
	}
	return lookupResult{value: render.FormatMap(pairs), found: len(pairs) > 0, uncertainty: c.uncertaintyBelow(prefix)}
}

// all returns the keys that a loop over the map sees, each under its current name. A key that Sluice does not rename is
// also there under the name that it was written with, so that a rule which lists either name finds it.
func (c processConfig) all() map[string]string {
	flat := make(map[string]string, len(c.values))
	for key := range c.values {
		if value, found := c.valueOf(key); found {
			flat[options.CurrentName(key)] = value
			flat[flink.CurrentName(key)] = value
		}
	}
	return flat
}

// uncertaintyBelow describes the first unknown override among the keys with a prefix, or returns nil. The keys are
// sorted, so that a message is the same each time.
func (c processConfig) uncertaintyBelow(prefix string) *uncertainty {
	for _, key := range slices.Sorted(maps.Keys(c.unknown)) {
		if strings.HasPrefix(key, prefix) {
			return uncertaintyOfValue(c.unknown[key])
		}
	}
	return nil
}
