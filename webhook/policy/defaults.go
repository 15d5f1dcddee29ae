package policy

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/flink/options"
	"github.com/sluice-operator/sluice/webhook/rules"
)

const (
	namespaceVariable = "$(namespace)"
	nameVariable      = "$(name)"
)

// defaultSetting is one default of a policy. Its key is the current name, and its template may hold the two variables.
type defaultSetting struct {
	key, template string
	appliesTo     []v1alpha1.ResourceType
}

func (p *Policy) addDefaults(path *field.Path, source v1alpha1.Default) {
	configurable := []v1alpha1.ResourceType{v1alpha1.Application, v1alpha1.SessionCluster, v1alpha1.SessionJob}
	oneOf(p, path.Child("appliesTo"), configurable, source.AppliesTo...)
	path = path.Child("flinkConfiguration")
	if len(source.FlinkConfiguration) == 0 {
		p.addError(field.Required(path, ""))
	}
	for _, key := range slices.Sorted(maps.Keys(source.FlinkConfiguration)) {
		template := source.FlinkConfiguration[key]
		p.require(path.Key(key), key)
		p.require(path.Key(key), template)
		if strings.Contains(expand(template, "", ""), "$(") {
			p.addError(field.Invalid(path.Key(key), field.OmitValueType{},
				"the only variables are "+namespaceVariable+" and "+nameVariable))
		}
		if want := rules.WantedValue(flink.CurrentName(key), template); want != "" {
			p.addError(field.Invalid(path.Key(key), field.OmitValueType{}, "must be "+want))
		}
		p.defaults = append(p.defaults, defaultSetting{flink.CurrentName(key), template, source.AppliesTo})
	}
}

func expand(template, namespace, name string) string {
	return strings.NewReplacer(namespaceVariable, namespace, nameVariable, name).Replace(template)
}

// nameIn returns the name under which to write a key, so that this version of Flink reads it.
func nameIn(version flink.Version, key string) string {
	name := flink.KeyForVersion(version, key)
	if names := options.ForVersion(version).Names(name); !slices.Contains(names, name) {
		return names[0]
	}
	return name
}

// findExplicit returns the setting that someone has written for a key, under any name that this version of Flink reads.
func findExplicit(config flink.Config, version flink.Version, key string) (flink.Setting, bool) {
	for _, name := range append([]string{key}, namesOf(options.ForVersion(version), key)...) {
		if config.IsExplicit(flink.CurrentName(name)) {
			return config[flink.CurrentName(name)], true
		}
	}
	return flink.Setting{}, false
}

// Default returns a copy of the new object with the policies' defaults, or the object itself if it gets none. It adds
// defaults only on create. On update it restores those that were added, even if the policies have changed since,
// because a setting that appears or disappears would restart the job.
func (s Set) Default(in rules.Input, env Environment) v1beta1.Object {
	object := in.New.Object
	if v1beta1.IsCanary(object) || object.Undecodable() != nil || resourceTypeOf(object) == v1alpha1.Snapshot {
		return object
	}
	d := &defaultedObject{Input: in, added: map[string]string{}, record: recordOf(object)}
	if in.Old != nil && !v1beta1.IsCanary(in.Old.Object) {
		d.restore(*in.Old)
		return d.result()
	}
	if in.New.Cluster == nil {
		return object // The job's cluster is not known, and may set the same keys.
	}
	for _, p := range s.inOrder() {
		if p.action != v1alpha1.ActionEnforce || len(p.Errors) > 0 || p.covers(in, env) != rules.Yes {
			continue
		}
		for _, setting := range p.defaults {
			// With generateName there is no name yet, and several resources would get the same directory.
			nameless := object.GetName() == "" && strings.Contains(setting.template, nameVariable)
			if applies(setting.appliesTo, object) && !nameless && d.canAdd(setting.key) {
				value := expand(setting.template, object.GetNamespace(), object.GetName())
				d.add(nameIn(in.New.Version(), setting.key), value)
			}
		}
	}
	return d.result()
}

// defaultedObject collects the settings to add to an object. The annotation AnnotationDefaulted lists those that
// policies have added, so that an update can restore them.
type defaultedObject struct {
	rules.Input
	// added holds the settings to write into the spec.
	added map[string]string
	// record holds the settings that the annotation is to list.
	record map[string]string
}

// recordOf reads the annotation that lists the defaults of an object.
func recordOf(object v1beta1.Object) (record map[string]string) {
	if json.Unmarshal([]byte(object.GetAnnotations()[v1alpha1.AnnotationDefaulted]), &record) != nil || record == nil {
		return map[string]string{}
	}
	return record
}

// canAdd reports whether a key can be added without overriding or clashing with any other.
func (d *defaultedObject) canAdd(key string) bool {
	effective := d.New.Config()
	_, given := findExplicit(effective, d.New.Version(), key)
	if given || d.New.IsSessionJob() && flink.IsClusterKey(key) {
		return false
	}
	// For Flink 2, the Apache operator cannot write a key that has another key as its prefix.
	forbidsPrefix := d.GateOnly && !d.New.Version().Before(flink.V2_0)
	for other, setting := range effective {
		if strings.HasPrefix(other, key+".") || forbidsPrefix && strings.HasPrefix(key, setting.Written+".") {
			return false
		}
	}
	return true
}

// add passes over a key that an earlier policy has already added, under any of its names.
func (d *defaultedObject) add(key, value string) {
	for added := range d.added {
		if options.CurrentName(added) == options.CurrentName(key) {
			return
		}
	}
	d.added[key] = value
	d.record[key] = value
}

// restore adds again the defaults that an update leaves out. If the new object has the annotation, that list counts and
// not the old one, so that an author can drop a default for good.
func (d *defaultedObject) restore(old rules.Subject) {
	record := d.record
	if _, has := d.New.Object.GetAnnotations()[v1alpha1.AnnotationDefaulted]; !has {
		record = recordOf(old.Object)
	}
	for key, value := range record {
		was, wasSet := old.OwnConfig()[flink.CurrentName(key)]
		now, given := findExplicit(d.New.OwnConfig(), d.New.Version(), key)
		switch {
		case !wasSet || was.Value != value: // The old object did not have this default.
		case !given:
			d.added[key] = value
			d.record[key] = value
		case now.Value == value:
			d.record[key] = value
		}
	}
}

// result returns the new object itself if nothing is to change, and otherwise a copy.
func (d *defaultedObject) result() v1beta1.Object {
	if len(d.added) == 0 && maps.Equal(d.record, recordOf(d.New.Object)) {
		return d.New.Object
	}
	object := d.New.Object.DeepCopyObject().(v1beta1.Object)
	spec := rules.CommonSpecOf(object)
	var settings map[string]json.RawMessage // Raw values keep the author's spelling.
	if raw := spec.FlinkConfiguration; raw != nil && len(raw.Raw) > 0 && json.Unmarshal(raw.Raw, &settings) != nil {
		return d.New.Object
	}
	if settings == nil {
		settings = map[string]json.RawMessage{}
	}
	for key, value := range d.added {
		if _, nested := settings[key]; nested {
			delete(d.record, key) // The author has written the key, with an empty list or mapping.
		} else {
			settings[key], _ = json.Marshal(value)
		}
	}
	if len(d.record) == 0 {
		return d.New.Object
	}
	raw, _ := json.Marshal(settings)
	record, _ := json.Marshal(d.record)
	spec.FlinkConfiguration = &runtime.RawExtension{Raw: raw}
	object.SetAnnotations(labels.Merge(object.GetAnnotations(), labels.Set{v1alpha1.AnnotationDefaulted: string(record)}))
	return object
}
