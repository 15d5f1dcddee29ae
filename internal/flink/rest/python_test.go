package rest_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sluice-operator/sluice/internal/flink/rest"
)

// failedFunction is the trace of a job whose Python function raised the exception.
func failedFunction(exception string) string {
	const runtime = `  File "/usr/lib/python3/site-packages/apache_beam/runners/worker/sdk_worker.py", ` +
		`line 311, in _execute
    response = task()
  File "pyflink/fn_execution/beam/beam_operations_fast.pyx", line 202, ` +
		`in pyflink.fn_execution.beam.beam_operations_fast.FunctionOperation.process
`
	return "org.apache.flink.runtime.JobException: Recovery is suppressed" + causedBy +
		"java.lang.RuntimeException: Error received from SDK harness for instruction 1: " +
		"Traceback (most recent call last):\n" +
		strings.Repeat(runtime, 40) + `  File "/opt/job/orders.py", line 30, in <lambda>
    stream.map(lambda row: parse(row, "a literal"))
  File "/opt/job/orders.py", line 12, in parse
    return int(row)
           ^^^^^^^^
` + exception + "\n" + frames
}

func TestTheCauseOfAPythonFunctionsFailure(t *testing.T) {
	const places = " (Python, at /opt/job/orders.py:12 in parse, called from /opt/job/orders.py:30 in <lambda>)"
	const chained = `KeyError: 'a'

During handling of the above exception, another exception occurred:

Traceback (most recent call last):
  File "/opt/job/orders.py", line 14, in parse
    raise BadRow
orders.BadRow`
	for exception, want := range map[string]string{
		"ValueError: invalid literal: 'x'":               "ValueError: invalid literal: 'x'" + places,
		"OSError: postgres://app:hunter2@db/a token=abc": "OSError: postgres://***@db/a token=***" + places,
		"ValueError: " + strings.Repeat("x", 9000):       "ValueError: " + strings.Repeat("x", 285) + "..." + places,
		chained: "orders.BadRow (Python, at /opt/job/orders.py:14 in parse)",
	} {
		assert.Equal(t, want, rest.Cause(runError(t, 500, failedFunction(exception))))
	}
}
