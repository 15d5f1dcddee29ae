package memory

// Settings is a Flink configuration, under the current names of its keys.
type Settings interface {
	Get(key string) (string, bool)
}

// ForRelease adapts settings to one release of Flink. Without it the model is
// that of Flink 1.17 to 1.20.
func ForRelease(settings Settings, major, minor int) Settings {
	if major >= 2 {
		return overridden{Settings: settings, key: networkBuffers}
	}
	if minor < 17 && !has(settings, network.maxKey) && !countsBuffers(settings) {
		return overridden{settings, network.maxKey, "1g"}
	}
	return settings
}

// overridden replaces the value of one key. An empty value unsets the key.
type overridden struct {
	Settings
	key, value string
}

func (o overridden) Get(key string) (string, bool) {
	if key == o.key {
		return o.value, o.value != ""
	}
	return o.Settings.Get(key)
}

func has(settings Settings, key string) bool {
	_, set := settings.Get(key)
	return set
}
