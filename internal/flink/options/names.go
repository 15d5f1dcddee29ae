package options

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/sluice-operator/sluice/internal/flink"
)

// currentNames maps each older name of an option to the name that the newest release gives it.
var currentNames = sync.OnceValue(func() map[string]string {
	current := map[string]string{}
	for _, c := range slices.Backward(catalogues()) {
		options := c.sorted()
		for _, option := range options {
			if name := option.names[0]; current[name] == "" {
				current[name] = name
			}
		}
		// Several options may fall back on one old name. Take it for the old name of the option that tries it first.
		for place := 1; len(options) > 0; place++ {
			options = slices.DeleteFunc(options, func(o *option) bool { return len(o.names) <= place })
			for _, option := range options {
				if name := option.names[place]; current[name] == "" {
					current[name] = current[option.names[0]]
				}
			}
		}
	}
	return current
})

// sorted returns each option once, by name.
func (c catalogue) sorted() []*option {
	var options []*option
	for _, name := range slices.Sorted(maps.Keys(c.options)) {
		if option := c.options[name]; option.names[0] == name {
			options = append(options, option)
		}
	}
	return options
}

// namesRead holds, for each release and each current name, the names that the release tries, in its order.
var namesRead = sync.OnceValue(func() map[flink.Version]map[string][]string {
	all := map[flink.Version]map[string][]string{}
	for _, c := range catalogues() {
		names := map[string][]string{}
		for _, option := range c.sorted() {
			// A release may still declare an older name as an option of its own, beside the one that it reads.
			if current := CurrentName(option.names[0]); len(option.names) > len(names[current]) {
				names[current] = option.names
			}
		}
		all[c.version] = names
	}
	return all
})

// CurrentName returns the name that a key has in the newest release. A key that Flink lacks keeps its name.
func CurrentName(key string) string { return cmp.Or(currentNames()[key], key) }

// Names returns the names under which the release looks a key up, in the order in which it tries them. The key may be
// given by any name that it ever had. If the release lacks the key, Names returns those of other releases.
func (r Release) Names(key string) []string {
	current := CurrentName(key)
	for _, among := range [][]catalogue{r.around, catalogues()} {
		var names []string
		for _, c := range slices.Backward(among) {
			for _, name := range namesRead()[c.version][current] {
				if !slices.Contains(names, name) {
					names = append(names, name)
				}
			}
		}
		if names != nil {
			return names
		}
	}
	return []string{key}
}
