package workload

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A job ID has 32 hexadecimal digits: 12 for the resource's name, 8 for its spec, 4 for the number of the run, and
// 8 random ones. So even a resource that has lost its status recognises its job in Flink's list.
const (
	nameEnd      = 12
	specEnd      = 20
	runNumberEnd = 24
)

// JobIDPrefix starts the ID of each of the resource's jobs. The names of its uploaded jars hold it too.
func JobIDPrefix(resource *metav1.ObjectMeta) string {
	return digest(resource.Namespace + "/" + resource.Name)[:nameEnd]
}

// NewJobID returns the ID for a run of the spec. It takes its last digits from the 32 random ones that it is given.
func (w *Workload) NewJobID(spec *ResolvedSpec, runNumber uint16, random string) string {
	return fmt.Sprintf("%s%s%04x%s", JobIDPrefix(w.Meta), spec.jobIDDigits(), runNumber, random[runNumberEnd:])
}

// RunNumber returns the number of the run that a job ID was made for, and whether it was made for this resource.
func (w *Workload) RunNumber(jobID string) (number uint16, own bool) {
	if !IsJobID(jobID) || !strings.HasPrefix(jobID, JobIDPrefix(w.Meta)) {
		return 0, false
	}
	parsed, _ := strconv.ParseUint(jobID[specEnd:runNumberEnd], 16, 16)
	return uint16(parsed), true
}

// MatchesJobID reports whether an ID from NewJobID was made for a spec that means the same as this one.
func (s *ResolvedSpec) MatchesJobID(jobID string) bool {
	return jobID[nameEnd:specEnd] == s.jobIDDigits()
}

// IsJobID reports whether Flink would accept the text as the ID of a job.
func IsJobID(text string) bool {
	id, err := hex.DecodeString(text)
	return err == nil && len(id) == 16
}

func (s *ResolvedSpec) jobIDDigits() string {
	text, _ := json.Marshal(s.comparable())
	return digest(string(text))[nameEnd:specEnd]
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:16])
}
