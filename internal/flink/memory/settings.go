package memory

// Settings is a Flink configuration, under the current names of its keys.
type Settings interface {
	Get(key string) (string, bool)
}

// ForRelease adapts settings to one release of Flink. Without it the model is
// that of Flink 1.17 to 1.20.
func ForRelease(settings Settings, major, minor int) Settings {
	if major >= 2 {
		return withoutSetting{settings, networkBuffers}
	}
	if _, set := settings.Get(network.maxKey); minor < 17 && !set && !countsBuffers(settings) {
		return withSetting{settings, network.maxKey, "1g"}
	}
	return settings
}

type withSetting struct {
	Settings
	key, value string
}

func (w withSetting) Get(key string) (string, bool) {
	if key == w.key {
		return w.value, true
	}
	return w.Settings.Get(key)
}

type withoutSetting struct {
	Settings
	key string
}

func (w withoutSetting) Get(key string) (string, bool) {
	if key == w.key {
		return "", false
	}
	return w.Settings.Get(key)
}

func has(settings Settings, key string) bool {
	_, set := settings.Get(key)
	return set
}
