package policy

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/flink/launch"
	"github.com/sluice-operator/sluice/internal/flink/options"
	"github.com/sluice-operator/sluice/internal/render"
	"github.com/sluice-operator/sluice/webhook/rules"
)

// settings is configuration as a Flink process gets it, in which one option may stand under several names.
type settings struct {
	version  flink.Version
	release  options.Release
	gateOnly bool
	values   map[string]string
	// unknown holds the overrides whose values are only filled in when the pod starts.
	unknown map[string]launch.Override
}

func newSettings(version flink.Version, gateOnly bool) settings {
	return settings{
		version: version, release: options.ForVersion(version), gateOnly: gateOnly,
		values: map[string]string{}, unknown: map[string]launch.Override{},
	}
}

// clusterSettings returns what the configuration file of a cluster holds. The cluster is nil if it is not known.
func clusterSettings(cluster *flink.Cluster, gateOnly bool) settings {
	if cluster == nil {
		return newSettings(flink.Version{}, gateOnly)
	}
	s := newSettings(cluster.Version, gateOnly)
	s.addShadowed(cluster.Own)
	for key, setting := range cluster.Config {
		s.add(key, setting)
	}
	for key, value := range derivedSizes(cluster) {
		s.addDerived(key, value)
	}
	return s
}

// effectiveSettings returns what a process of the subject's cluster goes by, given the overrides that reach it.
func effectiveSettings(subject rules.Subject, ofCluster settings, overrides []launch.Override) settings {
	s := ofCluster
	s.values, s.unknown = maps.Clone(s.values), maps.Clone(s.unknown)
	// An application's settings are in the file, and a session job's are in the request that starts it.
	if workloadOf(subject.Object) == v1alpha1.SessionJob {
		s.override(overrides)
		s.addSessionJob(subject.Job, subject.Cluster != nil)
		s.addJobFields(subject.Job)
	} else {
		s.addJobFields(subject.Job)
		s.override(overrides)
	}
	return s
}

func (s settings) add(key string, setting flink.Setting) {
	name := flink.KeyForVersion(s.version, key)
	if s.gateOnly && setting.Origin != flink.FromField && !flink.IsControllerKey(key) {
		name = setting.Written // The Apache operator hands on each key as it is written.
	}
	s.values[name] = strings.TrimSpace(setting.Value)
}

func (s settings) addDerived(key, value string) {
	s.values[flink.KeyForVersion(s.version, key)] = value
}

// addShadowed adds the spellings that lost to another. Sluice drops them, and the Apache operator does not.
func (s settings) addShadowed(layer flink.Layer) {
	for _, shadowed := range layer.Shadowed {
		if s.gateOnly && !flink.IsControllerKey(shadowed.Written) {
			s.add(shadowed.Written, shadowed)
		}
	}
}

func (s settings) addSessionJob(job *flink.Job, clusterKnown bool) {
	// Before Flink 1.17, a job is submitted without configuration.
	submitted := !s.version.Before(flink.V1_17)
	if submitted {
		s.addShadowed(job.Own)
	}
	for key, setting := range job.Config {
		own := setting.Origin == flink.FromSessionJob || setting.Origin == flink.FromFallback
		if !clusterKnown || own && (submitted || flink.IsControllerKey(key)) {
			s.add(key, setting)
		}
	}
}

func (s settings) addJobFields(job *flink.Job) {
	if job == nil {
		return
	}
	if !job.ParallelismDefaulted {
		s.addDerived(flink.KeyParallelism, strconv.Itoa(job.Parallelism))
	}
	if allow := job.Spec.AllowNonRestoredState; allow != nil {
		s.addDerived(flink.KeyIgnoreUnclaimed, strconv.FormatBool(*allow))
	}
}

// ownSettings returns what the resource itself sets, whether or not its version of Flink knows the names.
func ownSettings(own flink.Config, overrides []launch.Override) settings {
	s := newSettings(flink.Version{}, false)
	for key := range own {
		s.values[key] = own.Text(key)
	}
	s.override(slices.DeleteFunc(slices.Clone(overrides), func(o launch.Override) bool { return o.FromDefaults }))
	return s
}

func (s settings) override(overrides []launch.Override) {
	for _, override := range overrides {
		s.values[override.Key] = strings.TrimSpace(override.Value)
		delete(s.unknown, override.Key)
		if override.Unknown {
			s.unknown[override.Key] = override
		}
	}
}

// namesOf returns the names under which Flink looks for a key, in its order.
func namesOf(release options.Release, key string) []string {
	if key == flink.JobManager.KubernetesKey("service-account") || key == flink.TaskManager.KubernetesKey("service-account") {
		// These fall back on the common account, which nearly every cluster has. A rule asks for the role's own.
		return []string{key}
	}
	return release.Names(key)
}

// nameOf returns the name from which Flink takes the value of a key. An empty value hides no other.
func (s settings) nameOf(key string) (name string, found bool) {
	for _, candidate := range namesOf(s.release, key) {
		value, set := s.values[candidate]
		if _, unknown := s.unknown[candidate]; value != "" || unknown {
			return candidate, true
		}
		if set {
			name, found = candidate, true
		}
	}
	return name, found
}

// reading is the answer to the look-up of a key.
type reading struct {
	value string
	found bool
	doubt *doubt
}

// read finds a value as Flink does: under each name in turn, and for a map also in the keys below that name.
func (s settings) read(key string) reading {
	var result reading
	for _, name := range namesOf(s.release, key) {
		value, set := s.values[name]
		if override, unknown := s.unknown[name]; unknown {
			return reading{value, true, doubtOfValue(override)}
		}
		if value != "" {
			return reading{value: value, found: true}
		}
		if s.release.IsMap(name) || name == flink.KeyDownloadHeaders {
			if entries := s.readEntries(name); entries.found {
				return entries
			}
		}
		result.found = result.found || set
	}
	return result
}

func (s settings) readEntries(name string) reading {
	prefix, pairs := name+".", map[string]string{}
	for key, value := range s.values {
		if entry, below := strings.CutPrefix(key, prefix); below {
			pairs[entry] = value
		}
	}
	result := reading{value: render.FormatMap(pairs), found: len(pairs) > 0}
	if override, found := s.firstUnknown(prefix); found {
		result.doubt = doubtOfValue(override)
	}
	return result
}

// listed returns the keys that a loop sees. Each has its current name. One that Sluice does not rename keeps the
// name that it was written by as well, so that a rule which lists either finds it.
func (s settings) listed() map[string]string {
	flat := make(map[string]string, len(s.values))
	for key := range s.values {
		if name, found := s.nameOf(key); found {
			flat[options.CurrentName(key)], flat[flink.CurrentName(key)] = s.values[name], s.values[name]
		}
	}
	return flat
}

// firstUnknown looks among the keys with a prefix. It returns the same override each time, so that a message stays
// the same.
func (s settings) firstUnknown(prefix string) (launch.Override, bool) {
	for _, key := range slices.Sorted(maps.Keys(s.unknown)) {
		if strings.HasPrefix(key, prefix) {
			return s.unknown[key], true
		}
	}
	return launch.Override{}, false
}
