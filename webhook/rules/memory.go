package rules

import (
	"fmt"

	"github.com/sluice-operator/sluice/internal/flink/memory"
)

var (
	memoryTooSmall = define("memory-too-small", Error,
		"Flink's memory model does not fit into the size given. The fix names the smallest that works.")
	memoryInvalid = define("memory-invalid", Error, "A role's memory settings do not parse or contradict each other.")
)

// checkMemory works out the memory of each role as Flink does, and reports what would keep Flink from starting.
func checkMemory(v *validation) {
	for _, role := range v.cluster.Roles() {
		_, problem := v.cluster.ProcessSize(role.Name)
		if problem == nil {
			continue
		}
		field := v.config.Field(problem.Key)
		if role.MemoryDefaulted && problem.Key == role.Name.MemoryKey("process.size") {
			field = role.Name.Field() + ".resource.memory"
		}
		if v.fieldsWithErrors[field] {
			continue
		}
		if size, err := memory.ParseSize(v.config.Text(problem.Key)); err == nil && problem.Smallest > size {
			v.report(memoryTooSmall, field,
				fmt.Sprintf("%s of memory for the %s %s.", size, role.Name.Title(), problem.Cause),
				fmt.Sprintf("Give it at least %s.", problem.Smallest))
			continue
		}
		v.report(memoryInvalid, field,
			fmt.Sprintf("%s %s.", problem.Key, problem.Cause),
			fmt.Sprintf("Correct %s, or set only the total and let Flink derive the parts.", problem.Key))
	}
}
