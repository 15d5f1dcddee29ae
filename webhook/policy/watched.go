package policy

import (
	"reflect"
	"sync"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"

	"github.com/sluice-operator/sluice/internal/flink/launch"
)

// watchedMap is a CEL map that tells its owner what an expression reads of it.
type watchedMap struct {
	// whole builds the map, which most expressions never need.
	whole func() traits.Mapper
	// lookUp answers for one key, in place of the map.
	lookUp func(key string) (value ref.Val, found bool)
	// onLoop is called when an expression reads the map as a whole.
	onLoop func()
}

func mapOf[V any](entries map[string]V) traits.Mapper {
	return types.DefaultTypeAdapter.NativeToValue(entries).(traits.Mapper)
}

func (m watchedMap) Type() ref.Type                    { return types.MapType }
func (m watchedMap) Value() any                        { return m.whole().Value() }
func (m watchedMap) Size() ref.Val                     { return m.whole().Size() }
func (m watchedMap) Equal(other ref.Val) ref.Val       { return m.whole().Equal(other) }
func (m watchedMap) ConvertToType(to ref.Type) ref.Val { return m.whole().ConvertToType(to) }
func (m watchedMap) ConvertToNative(to reflect.Type) (any, error) {
	return m.whole().ConvertToNative(to)
}

func (m watchedMap) Find(key ref.Val) (ref.Val, bool) {
	if text, isText := key.(types.String); isText {
		return m.lookUp(string(text))
	}
	return m.whole().Find(key)
}

func (m watchedMap) Get(key ref.Val) ref.Val {
	if value, found := m.Find(key); found {
		return value
	}
	return types.NewErr("no such key: %v", key)
}

func (m watchedMap) Contains(key ref.Val) ref.Val {
	_, found := m.Find(key)
	return types.Bool(found)
}

func (m watchedMap) Iterator() traits.Iterator {
	m.onLoop()
	return m.whole().Iterator()
}

func (m watchedMap) Fold(folder traits.Folder) {
	m.onLoop()
	types.ToFoldableMap(m.whole()).Fold(folder)
}

// settingsMap answers for a key under any of its names.
func (s *scene) settingsMap(config settings) watchedMap {
	readings := map[string]reading{} // That of a map takes a pass over all the keys.
	lookUp := func(key string) (ref.Val, bool) {
		read, known := readings[key]
		if !known {
			read = config.read(key)
			readings[key] = read
		}
		if !read.found {
			return nil, false
		}
		s.doubt = gravest(s.doubt, read.doubt)
		return types.String(read.value), true
	}
	whole := sync.OnceValue(func() traits.Mapper { return mapOf(config.listed()) })
	return watchedMap{whole: whole, lookUp: lookUp, onLoop: func() {}}
}

// config is a settingsMap that claims to be whole, and so must own up to the keys that it may lack.
func (s *scene) config(config settings) watchedMap {
	written := s.settingsMap(config)
	lookUp := func(key string) (ref.Val, bool) {
		s.doubt = gravest(s.doubt, doubtOfKey(s.started(), key))
		return written.lookUp(key)
	}
	onLoop := func() {
		s.doubt = gravest(s.doubt, doubtOfKey(s.started(), ""))
		if override, found := config.firstUnknown(""); found {
			s.doubt = gravest(s.doubt, doubtOfValue(override))
		}
	}
	return watchedMap{whole: written.whole, lookUp: lookUp, onLoop: onLoop}
}

func (s *scene) job(effective func([]launch.Override) settings) any {
	if s.subject.Job == nil {
		return types.NullValue
	}
	parallelism, unread := widestParallelism(s.subject, effective(nil))
	fields := tree(jobSpecOf(s.subject))
	fields["parallelism"] = parallelism
	job := mapOf(fields)
	readParallelism := func() { s.doubt = gravest(s.doubt, s.viewDoubt(), unread) }
	lookUp := func(key string) (ref.Val, bool) {
		if key == "parallelism" {
			readParallelism()
		}
		return job.Find(types.String(key))
	}
	return watchedMap{whole: func() traits.Mapper { return job }, lookUp: lookUp, onLoop: readParallelism}
}
