package scale

import (
	"bytes"
	"fmt"
	"io"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/sluice-operator/sluice/cmd/sluice/cli"
	"github.com/sluice-operator/sluice/internal/flink/flinktest"
)

// manifests returns clusters, each followed by nine jobs.
func manifests(count int) (documents [][]byte) {
	for i := range count {
		const jar = "https://jars.example.com/job.jar"
		document := fmt.Appendf(nil, jobManifest, fmt.Sprint("job-", i), clusterName(i/10), jar, flinktest.CountClass)
		if i%10 == 0 {
			document = fmt.Appendf(nil, clusterManifest, clusterName(i/10), 8081)
		}
		documents = append(documents, document)
	}
	return documents
}

// Both get one core, since only the check would use more.
func BenchmarkCheck(b *testing.B) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	medians := map[int]float64{}
	for _, count := range []int{1000, 10_000} {
		documents := manifests(count)
		input := bytes.Join(documents, []byte("---\n"))
		var parse, check timings
		for range 5 {
			runtime.GC()
			parse = append(parse, timed(func() {
				parsed := make([]map[string]any, count)
				for i, document := range documents {
					require.NoError(b, yaml.Unmarshal(document, &parsed[i]))
				}
			}))
			runtime.GC()
			check = append(check, timed(func() {
				var output bytes.Buffer
				require.Zero(b, cli.Run(b.Context(), []string{"check", "-"}, bytes.NewReader(input), &output, io.Discard), &output)
			}))
		}
		medians[count] = check.percentile(50)
		printResult(b, "%d manifests: %.0f ms, parsing alone %.0f ms: %.2f",
			count, medians[count], parse.percentile(50), medians[count]/parse.percentile(50))
	}
	printResult(b, "growth: %.1f", medians[10_000]/medians[1000])
}
