package policy

import (
	"reflect"
	"sync"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"

	"github.com/sluice-operator/sluice/internal/flink/launch"
)

// observedMap is a CEL map that lets its activation see which keys an expression reads.
type observedMap struct {
	// whole builds the map, which most expressions never need.
	whole func() traits.Mapper
	// lookUp is called for one key, in place of a lookup in the whole map.
	lookUp func(key string) (value ref.Val, found bool)
	// onLoop is called when an expression reads the map as a whole.
	onLoop func()
}

func mapOf[V any](entries map[string]V) traits.Mapper {
	return types.DefaultTypeAdapter.NativeToValue(entries).(traits.Mapper)
}

func (m observedMap) Type() ref.Type                    { return types.MapType }
func (m observedMap) Value() any                        { return m.whole().Value() }
func (m observedMap) Size() ref.Val                     { return m.whole().Size() }
func (m observedMap) Equal(other ref.Val) ref.Val       { return m.whole().Equal(other) }
func (m observedMap) ConvertToType(to ref.Type) ref.Val { return m.whole().ConvertToType(to) }
func (m observedMap) ConvertToNative(to reflect.Type) (any, error) {
	return m.whole().ConvertToNative(to)
}

func (m observedMap) Find(key ref.Val) (ref.Val, bool) {
	if text, isText := key.(types.String); isText {
		return m.lookUp(string(text))
	}
	return m.whole().Find(key)
}

func (m observedMap) Get(key ref.Val) ref.Val {
	if value, found := m.Find(key); found {
		return value
	}
	return types.NewErr("no such key: %v", key)
}

func (m observedMap) Contains(key ref.Val) ref.Val {
	_, found := m.Find(key)
	return types.Bool(found)
}

func (m observedMap) Iterator() traits.Iterator {
	m.onLoop()
	return m.whole().Iterator()
}

func (m observedMap) Fold(folder traits.Folder) {
	m.onLoop()
	types.ToFoldableMap(m.whole()).Fold(folder)
}

// settingsMap returns a map that finds a key under any of its names.
func (a *activation) settingsMap(config processConfig) observedMap {
	results := map[string]lookupResult{} // Results are kept, because reading a map option scans all the keys.
	lookUp := func(key string) (ref.Val, bool) {
		read, known := results[key]
		if !known {
			read = config.read(key)
			results[key] = read
		}
		if !read.found {
			return nil, false
		}
		a.uncertainty = mostSerious(a.uncertainty, read.uncertainty)
		return types.String(read.value), true
	}
	whole := sync.OnceValue(func() traits.Mapper { return mapOf(config.all()) })
	return observedMap{whole: whole, lookUp: lookUp, onLoop: func() {}}
}

// config returns the value of the variable config. That stands for all that Flink gets, so reading a key that something
// else could set makes the rule uncertain.
func (a *activation) config(config processConfig) observedMap {
	written := a.settingsMap(config)
	lookUp := func(key string) (ref.Val, bool) {
		a.uncertainty = mostSerious(a.uncertainty, uncertaintyOfKey(a.startup(), key))
		return written.lookUp(key)
	}
	onLoop := func() {
		a.uncertainty = mostSerious(a.uncertainty, uncertaintyOfKey(a.startup(), ""), config.uncertaintyBelow(""))
	}
	return observedMap{whole: written.whole, lookUp: lookUp, onLoop: onLoop}
}

// job returns the value of the variable job. Only its parallelism can be uncertain.
func (a *activation) job(effective func([]launch.Override) processConfig) any {
	if a.subject.Job == nil {
		return types.NullValue
	}
	parallelism, unreadable := highestParallelism(a.subject, effective(nil))
	fields := toJSONMap(jobSpecOf(a.subject))
	fields["parallelism"] = parallelism
	job := mapOf(fields)
	readParallelism := func() { a.uncertainty = mostSerious(a.uncertainty, a.viewUncertainty(), unreadable) }
	lookUp := func(key string) (ref.Val, bool) {
		if key == "parallelism" {
			readParallelism()
		}
		return job.Find(types.String(key))
	}
	return observedMap{whole: func() traits.Mapper { return job }, lookUp: lookUp, onLoop: readParallelism}
}
