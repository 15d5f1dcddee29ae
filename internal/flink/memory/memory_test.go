package memory

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	jm = "jobmanager.memory."
	tm = "taskmanager.memory."
)

func TestParseSize(t *testing.T) {
	for text, want := range map[string]Size{
		"0":                   0,
		"17":                  17,
		"17 bytes":            17,
		"2048m":               2 * gibibyte,
		" 1 GB\t":             gibibyte,
		"3kibibytes":          3072,
		"007t":                7 * tebibyte,
		"9223372036854775807": unlimited,
	} {
		got, err := ParseSize(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, got, text)
	}
	for text, want := range map[string]error{
		"": errNotSize, "m": errNotSize, "1.5g": errNotSize, "2Gi": errNotSize, "-1": errNotSize, "1\u00a0g": errNotSize,
		"8388608t": errOverflow, "9223372036854775808": errOverflow,
	} {
		_, err := ParseSize(text)
		assert.ErrorIs(t, err, want, text)
	}
}

func TestSizeString(t *testing.T) {
	for size, want := range map[Size]string{
		0: "0b", 1025: "1025b", 32 * kibibyte: "32k", 982 * Mebibyte: "982m", 2 * gibibyte: "2g", 1024 * tebibyte: "1024t",
	} {
		assert.Equal(t, want, size.String())
	}
}

func TestProcessSize(t *testing.T) {
	for name, c := range map[string]struct {
		derive func(Settings) (Size, *Fault)
		config config
		want   Size
	}{
		"least TaskManager": {TaskManager, config{tm + "process.size": "982m"}, 982 * Mebibyte},
		"least JobManager":  {JobManager, config{jm + "process.size": "577m"}, 577 * Mebibyte},
		"no managed memory": {
			TaskManager, config{tm + "process.size": "768m", tm + "managed.fraction": "0"}, 768 * Mebibyte,
		},
		"from Flink memory":     {TaskManager, config{tm + "flink.size": "1280m"}, 1728 * Mebibyte},
		"from the heap":         {JobManager, config{jm + "heap.size": "1g"}, 1600 * Mebibyte},
		"from heap and managed": {TaskManager, config{taskHeap: "128m", managedSize: "0"}, 896 * Mebibyte},
		"an unused bad value": {
			TaskManager, config{tm + "process.size": "2g", managedSize: "0", tm + "managed.fraction": "x"}, 2 * gibibyte,
		},
	} {
		got, fault := c.derive(c.config)
		assert.Nil(t, fault, name)
		assert.Equal(t, c.want, got, name)
	}
}

func TestFaults(t *testing.T) {
	for _, c := range []struct {
		derive     func(Settings) (Size, *Fault)
		config     config
		key, cause string
		smallest   Size
	}{
		{TaskManager, config{tm + "process.size": "981m"}, tm + "process.size",
			"leaves no room for the task heap after 256m of JVM metaspace, 192m of JVM overhead, 128m of framework heap, " +
				"128m of framework off-heap memory, 213.2m of managed memory and 64m of network memory", 982},
		{TaskManager, config{tm + "process.size": "100m"}, tm + "process.size", "no room for Flink itself", 982},
		{TaskManager, config{}, tm + "process.size", "is not set", 982},
		{JobManager, config{jm + "process.size": "576m"}, jm + "process.size", "no room for the heap", 577},
		{JobManager, config{jm + "flink.size": "128m"}, jm + "flink.size", "no room for the heap", 129},
		{
			JobManager,
			config{jm + "process.size": "4g", jm + "heap.size": "1g"},
			jm + "process.size",
			"more than " + jm + "jvm-overhead.max",
			1600,
		},
		{
			JobManager,
			config{jm + "flink.size": "1g", jm + "heap.size": "1g", jm + "off-heap.size": "1m"},
			jm + "flink.size",
			"less than the sum",
			1025,
		},
		{TaskManager, config{tm + "process.size": "2g", tm + "managed.fraction": "0.95"}, tm + "process.size", "no room", 0},
		{TaskManager, config{tm + "process.size": "2Gi"}, tm + "process.size", "not a Flink memory size", 0},
		{
			TaskManager,
			config{tm + "process.size": "2g", tm + "managed.fraction": "1"},
			tm + "managed.fraction",
			"not a fraction",
			0,
		},
		{
			TaskManager,
			config{tm + "process.size": "2g", tm + "jvm-overhead.min": "2g"},
			tm + "jvm-overhead.min",
			"is above",
			0,
		},
		{TaskManager, config{tm + "process.size": "2g", tm + "network.max": "32m"}, tm + "network.max", "is below", 0},
		{JobManager, config{jm + "heap.size": "9223372036854775807"}, jm + "heap.size", "64-bit", 0},
	} {
		_, fault := c.derive(c.config)
		require.NotNil(t, fault, c.config)
		assert.Equal(t, c.key, fault.Key, c.config)
		assert.Contains(t, fault.Cause, c.cause, c.config)
		assert.Equal(t, c.smallest*Mebibyte, fault.Smallest, c.config)
	}
}

func TestForRelease(t *testing.T) {
	works := func(c config, major, minor int) bool {
		_, fault := TaskManager(ForRelease(c, major, minor))
		return fault == nil
	}
	largeNetwork := config{tm + "process.size": "8g", tm + "network.min": "2g"}
	assert.False(t, works(largeNetwork, 1, 16))
	assert.True(t, works(largeNetwork, 1, 17))

	manyBuffers := config{tm + "process.size": "2g", networkBuffers: "100000"}
	assert.False(t, works(manyBuffers, 1, 15))
	assert.False(t, works(manyBuffers, 1, 20))
	assert.True(t, works(manyBuffers, 2, 0))
}

func TestSmallestMatchesAScan(t *testing.T) {
	found := 0
	for _, s := range samples(300) {
		d := &derivation{settings: s.config}
		s.role.derive(d)
		if d.problem == notAboutSize {
			continue
		}
		_, fault := s.role.processSize(s.config)
		works := func(size Size) bool {
			d := &derivation{settings: overridden{s.config, fault.Key, size.String()}}
			s.role.derive(d)
			return d.fault == nil
		}
		end := 8 * gibibyte
		if fault.Smallest > 0 {
			found++
			require.True(t, works(fault.Smallest), s.config)
			require.False(t, works(fault.Smallest-Mebibyte), s.config)
			end = min(end, fault.Smallest)
		}
		for size := Mebibyte; size < end; size += 13 * Mebibyte {
			require.False(t, works(size), "%s works for %v", size, s.config)
		}
	}
	assert.Greater(t, found, 50)
}

func FuzzProcessSize(f *testing.F) {
	for i, size := range oddSizes {
		f.Add(uint8(i), size, oddFractions[i])
	}
	bases := samples(256)
	f.Fuzz(func(t *testing.T, base uint8, size, fraction string) {
		s := bases[base]
		for _, key := range []string{s.role.processKey, s.role.flinkKey, s.role.metaspaceKey, s.role.partKeys[0]} {
			total, fault := s.role.processSize(overridden{
				overridden{s.config, key, size}, s.role.overhead.fractionKey, fraction,
			})
			assert.GreaterOrEqual(t, total, Size(0))
			if fault != nil {
				assert.NotEmpty(t, fault.Key)
			}
		}
	})
}

func BenchmarkTaskManager(b *testing.B) {
	settings := config{tm + "process.size": "2g"}
	for b.Loop() {
		TaskManager(settings)
	}
}
