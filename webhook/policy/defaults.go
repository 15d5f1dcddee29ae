package policy

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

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

// setting is one default, by the current name of its key.
type setting struct {
	key, template string
	appliesTo     []v1alpha1.ResourceType
}

func (p *Policy) addDefaults(path *field.Path, source v1alpha1.Default) {
	oneOf(p, path.Child("appliesTo"), []v1alpha1.ResourceType{v1alpha1.Application, v1alpha1.SessionCluster, v1alpha1.SessionJob}, source.AppliesTo...)
	path = path.Child("flinkConfiguration")
	if len(source.FlinkConfiguration) == 0 {
		p.fault(field.Required(path, ""))
	}
	for _, key := range slices.Sorted(maps.Keys(source.FlinkConfiguration)) {
		template := source.FlinkConfiguration[key]
		p.require(path.Key(key), key)
		p.require(path.Key(key), template)
		if strings.Contains(expand(template, "", ""), "$(") {
			p.fault(field.Invalid(path.Key(key), field.OmitValueType{}, "the only variables are "+namespaceVariable+" and "+nameVariable))
		}
		if want := rules.WantedValue(flink.CurrentName(key), template); want != "" {
			p.fault(field.Invalid(path.Key(key), field.OmitValueType{}, "must be "+want))
		}
		p.defaults = append(p.defaults, setting{flink.CurrentName(key), template, source.AppliesTo})
	}
}

func expand(template, namespace, name string) string {
	return strings.NewReplacer(namespaceVariable, namespace, nameVariable, name).Replace(template)
}

// nameIn returns a name by which the release knows a key: that very one, if it does.
func nameIn(version flink.Version, key string) string {
	name := flink.KeyForVersion(version, key)
	if names := options.ForVersion(version).Names(name); !slices.Contains(names, name) {
		return names[0]
	}
	return name
}

// givenUnder returns the setting that someone has made for a key, under any name that the release reads.
func givenUnder(config flink.Config, version flink.Version, key string) (flink.Setting, bool) {
	for _, name := range append([]string{key}, namesOf(options.ForVersion(version), key)...) {
		if config.IsExplicit(flink.CurrentName(name)) {
			return config[flink.CurrentName(name)], true
		}
	}
	return flink.Setting{}, false
}

// Default returns the new object with the policies' defaults, or that very object if it gets none. It adds on
// create. On update it only restores what was added, whatever has become of the policies, since a setting that came
// or went would restart the job.
func (s Set) Default(in rules.Input, context Environment) v1beta1.Object {
	object := in.New.Object
	if v1beta1.IsCanary(object) || object.Undecodable() != nil || workloadOf(object) == v1alpha1.Snapshot {
		return object
	}
	d := newDraft(in)
	if in.Old != nil && !v1beta1.IsCanary(in.Old.Object) {
		d.restore(*in.Old)
		return d.result()
	}
	if in.New.Cluster == nil {
		return object // The cluster that is not known may set the keys.
	}
	for _, p := range s.inOrder() {
		if p.action != v1alpha1.ActionEnforce || len(p.Errors) > 0 || p.covers(in, context) != rules.Yes {
			continue
		}
		for _, setting := range p.defaults {
			// With generateName there is no name yet, and resources would share a directory.
			nameless := object.GetName() == "" && strings.Contains(setting.template, nameVariable)
			if applies(setting.appliesTo, object) && !nameless && d.lacks(setting.key) {
				value := expand(setting.template, object.GetNamespace(), object.GetName())
				d.add(nameIn(versionOf(in.New), setting.key), value)
			}
		}
	}
	return d.result()
}

// draft collects the settings to add to an object.
type draft struct {
	rules.Input
	// added holds the settings to write, and record those that the annotation is to list.
	added, record map[string]string
}

func newDraft(in rules.Input) *draft {
	return &draft{Input: in, added: map[string]string{}, record: recordOf(in.New.Object)}
}

func recordOf(object v1beta1.Object) (record map[string]string) {
	if json.Unmarshal([]byte(object.GetAnnotations()[v1alpha1.AnnotationDefaulted]), &record) != nil || record == nil {
		return map[string]string{}
	}
	return record
}

// lacks reports whether the key can be added without overriding or clashing with anything.
func (d *draft) lacks(key string) bool {
	effective, _ := configOf(d.New)
	_, given := givenUnder(effective, versionOf(d.New), key)
	if given || workloadOf(d.New.Object) == v1alpha1.SessionJob && flink.IsClusterKey(key) {
		return false
	}
	// The Apache operator cannot write a key below another for Flink 2.
	nests := d.GateOnly && !versionOf(d.New).Before(flink.V2_0)
	for other, setting := range effective {
		if strings.HasPrefix(other, key+".") || nests && strings.HasPrefix(key, setting.Written+".") {
			return false
		}
	}
	return true
}

func (d *draft) add(key, value string) {
	for added := range d.added {
		if options.CurrentName(added) == options.CurrentName(key) {
			return
		}
	}
	d.added[key], d.record[key] = value, value
}

// restore goes by the new object's record if it has one, so that an author can drop a default for good.
func (d *draft) restore(old rules.Subject) {
	record := d.record
	if _, has := d.New.Object.GetAnnotations()[v1alpha1.AnnotationDefaulted]; !has {
		record = recordOf(old.Object)
	}
	_, had := configOf(old)
	_, has := configOf(d.New)
	for key, value := range record {
		was, wasSet := had[flink.CurrentName(key)]
		now, given := givenUnder(has, versionOf(d.New), key)
		switch {
		case !wasSet || was.Value != value:
		case !given:
			d.added[key], d.record[key] = value, value
		case now.Value == value:
			d.record[key] = value
		}
	}
}

func (d *draft) result() v1beta1.Object {
	if len(d.added) == 0 && maps.Equal(d.record, recordOf(d.New.Object)) {
		return d.New.Object
	}
	object := d.New.Object.DeepCopyObject().(v1beta1.Object)
	spec := commonSpec(object)
	var settings map[string]json.RawMessage // Raw, to keep the author's spelling of each value.
	if raw := spec.FlinkConfiguration; raw != nil && len(raw.Raw) > 0 && json.Unmarshal(raw.Raw, &settings) != nil {
		return d.New.Object
	}
	if settings == nil {
		settings = map[string]json.RawMessage{}
	}
	for key, value := range d.added {
		if _, nested := settings[key]; nested {
			delete(d.record, key)
		} else {
			settings[key], _ = json.Marshal(value)
		}
	}
	if len(d.record) == 0 {
		return d.New.Object
	}
	raw, _ := json.Marshal(settings)
	record, _ := json.Marshal(d.record)
	annotations := map[string]string{}
	maps.Copy(annotations, object.GetAnnotations())
	annotations[v1alpha1.AnnotationDefaulted] = string(record)
	spec.FlinkConfiguration = &runtime.RawExtension{Raw: raw}
	object.SetAnnotations(annotations)
	return object
}

func commonSpec(object v1beta1.Object) *v1beta1.CommonSpec {
	if job, isJob := object.(*v1beta1.FlinkSessionJob); isJob {
		return &job.Spec.CommonSpec
	}
	return &object.(*v1beta1.FlinkDeployment).Spec.CommonSpec
}
