package memory

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

type config map[string]string

func (c config) Get(key string) (string, bool) {
	value, set := c[key]
	return value, set
}

// sample is a configuration for one role.
type sample struct {
	role   *role
	config config
}

var (
	oddSizes = []string{
		"", " ", "0", "1.5g", "2Gi", "-1m", "+1g", "1 G", "\t2048 MB ", "1gibibytes", "1mebibyte", "m", "1e3m", "1_024m",
		"0001g", "1\u00a0g", "1t", "8388607t", "8388608t", "9223372036854775807", "9223372036854775808",
	}
	oddFractions = []string{
		"", "0", "-0", "1", "1.0", "-0.1", ".25", "0.", "+0.2f", "0.3D", " 0.2 ", "2e-1", "0x1p-2", "0x.8", "0,2", "20%",
		"NaN", "Infinity", "inf", "0.99999999", "0.9999999", "1e-60", "-1e-60", "1e60", "0.1_0", "0.2ff",
	}
)

// samples mixes all the ways to size a role, at sizes where verdicts change.
func samples(count int) []sample {
	random := rand.New(rand.NewPCG(2, 982))
	pick := func(values ...string) string { return values[random.IntN(len(values))] }
	size := func(mostMebibytes int) string {
		switch random.IntN(20) {
		case 0:
			return pick(oddSizes...)
		case 1, 2:
			return fmt.Sprint(random.IntN(mostMebibytes << 20))
		case 3, 4:
			return fmt.Sprintf("%dg", 1+random.IntN(1+mostMebibytes/256))
		case 5, 6, 7, 8:
			return fmt.Sprintf("%dm", 128*random.IntN(1+mostMebibytes/128))
		}
		return fmt.Sprintf("%dm", random.IntN(mostMebibytes))
	}
	fraction := func() string {
		if random.IntN(4) == 0 {
			return pick(oddFractions...)
		}
		return fmt.Sprintf("0.%02d", random.IntN(70))
	}

	all := make([]sample, count)
	for i := range all {
		s := sample{&taskManager, config{}}
		prefix := "taskmanager.memory."
		if i%3 == 0 {
			s.role = &jobManager
			prefix = "jobmanager.memory."
		}
		set := func(percent int, key, value string) {
			if random.IntN(100) < percent {
				if !strings.HasPrefix(key, "taskmanager.") {
					key = prefix + key
				}
				s.config[key] = value
			}
		}
		set(65, "process.size", size(5000))
		set(30, "flink.size", size(3500))
		set(15, "jvm-metaspace.size", size(512))
		set(15, "jvm-overhead.min", size(512))
		set(15, "jvm-overhead.max", size(2048))
		set(20, "jvm-overhead.fraction", fraction())
		if s.role == &jobManager {
			set(35, "heap.size", size(2048))
			set(30, "off-heap.size", size(512))
		} else {
			set(35, "task.heap.size", size(1500))
			set(40, "managed.size", size(1024))
			set(25, "managed.fraction", fraction())
			set(10, "task.off-heap.size", size(256))
			set(10, "framework.heap.size", size(256))
			set(10, "framework.off-heap.size", size(256))
			set(15, "network.min", size(256))
			set(15, "network.max", size(1024))
			set(15, "network.fraction", fraction())
			set(12, networkBuffers, pick("0", "2048", "4096", "+8192", "-1", "many", " 1", "2147483648"))
			set(20, "segment-size", pick("4k", "64kb", "1g", "2g", "48k", "1k", "big"))
		}
		all[i] = s
	}
	return all
}
