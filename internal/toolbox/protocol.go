package toolbox

import (
	"encoding/json"
	"strings"
)

// Command says what a Request asks for.
type Command string

// The values of Command.
const (
	// Start finds the newest state of Job, for its JobManager.
	Start Command = "start"
	// Newest finds the newest state of Job.
	Newest Command = "newest"
	// Earlier finds the newest state that any resource of that Name has left.
	Earlier Command = "earlier"
	// List lists the newest Limit restore points of all runs of that Name. Its answer outgrows a termination message.
	List Command = "list"
	// Check does nothing but check a path.
	Check Command = "check"
	// Link records Link under that Name, and measures the leftovers.
	Link Command = "link"
	// Remove deletes the leftovers, unless Link is no longer the newest link.
	Remove Command = "remove"
	// DeleteZNodes deletes ZNodes from the ZooKeeper at Quorum. It fails for one that a JobManager is connected to.
	DeleteZNodes Command = "deleteZNodes"
	// Preflight checks FlinkVersion, Programs, StateDirs and Quorum. It is never part of a Batch.
	Preflight Command = "preflight"
	// Batch answers each of Requests. It ends early if some have their answer and the others take long.
	Batch Command = "batch"
)

// Request is one task for the toolbox.
//
// The ConfigMap of a running JobManager keeps the toolbox that it was deployed with, and gets newer requests. So the
// fields of a Start request must keep their names and their meaning.
type Request struct {
	Command Command `json:"command"`
	// TimeoutSeconds is when the toolbox gives up.
	TimeoutSeconds int `json:"timeoutSeconds"`
	// Requests are those of a Batch, which has no further fields.
	Requests []*Request `json:"requests,omitempty"`

	Name Name `json:"name,omitzero"`
	// Job is the current or the last run, if there is one.
	Job *Job `json:"job,omitempty"`

	// NewerThan is a restore path. Earlier finds only what is newer.
	NewerThan string `json:"newerThan,omitempty"`
	// Limit is the most points that List returns.
	Limit int `json:"limit,omitempty"`
	// Check is a restore path to check, with any command.
	Check string `json:"check,omitempty"`

	// Link is stored as it is, so it must hold no password. Later releases read it.
	Link *Job `json:"link,omitempty"`
	// KeepPaths are checkpoints, and KeepJobs are the checkpoint directories of jobs, whose files are no leftovers.
	KeepPaths []string `json:"keepPaths,omitempty"`
	KeepJobs  []string `json:"keepJobs,omitempty"`
	// HADir and JobResultDir hold an application's high-availability files.
	HADir        string `json:"haDir,omitempty"`
	JobResultDir string `json:"jobResultDir,omitempty"`

	// Quorum replaces the one in Flink's configuration, whose other client settings count.
	Quorum string  `json:"quorum,omitempty"`
	ZNodes []ZNode `json:"znodes,omitempty"`

	// FlinkVersion is the minor release that the image should hold, such as 1.20.
	FlinkVersion string `json:"flinkVersion,omitempty"`
	// Programs are loaded, and never initialized or run. A SQL script is planned.
	Programs []Program `json:"programs,omitempty"`
	// StateDirs each get a small file, which is read back and deleted.
	StateDirs []string `json:"stateDirs,omitempty"`
}

// ZNode is a path in ZooKeeper, with all that lies below it.
type ZNode struct {
	Path string `json:"path"`
	// JobID, if set, is the only job of its owner. A path that holds another job is kept.
	JobID string `json:"jobId,omitempty"`
}

// Program says where Flink finds a job's main(). Flink's lib and usrlib are always searched too.
type Program struct {
	// Job names a session job. It is empty for an application.
	Job string `json:"job,omitempty"`
	// Jar is the path of a file that must exist.
	Jar string `json:"jar,omitempty"`
	// Downloads take the place of Jar. They are the addresses of the job's jar and then of its further jars, which Flink
	// can fetch from 1.19 on.
	Downloads []string `json:"downloads,omitempty"`
	// EntryClass is needed if there is no jar.
	EntryClass string `json:"entryClass,omitempty"`
	// Classpath holds the URLs of further files, which need not exist.
	Classpath []string `json:"classpath,omitempty"`
	// SQL means that the job's jar is a SQLJar, whose script is planned.
	SQL bool `json:"sql,omitempty"`
}

// Name stands for a resource in storage.
type Name struct {
	// Root is the configured checkpoint directory, or else the savepoint directory. The links lie in it.
	Root         string `json:"root"`
	SavepointDir string `json:"savepointDir,omitempty"`
	// JobIDPrefix is a digest of the namespace and the name.
	JobIDPrefix string `json:"jobIdPrefix"`
	// OtherPrefixes are those of other names that the job may have had. Earlier finds the newest state of them all.
	OtherPrefixes []string `json:"otherPrefixes,omitempty"`
	// Kind is the resource's own, and NamesakeKind is the other kind that runs jobs.
	Kind         string `json:"kind"`
	NamesakeKind string `json:"namesakeKind"`
}

// Job is v1beta1.JobStorage as the toolbox reads it. The link of a job that does not run has only From, or no field
// at all if the job has no state.
type Job struct {
	ID            string `json:"id,omitempty"`
	CheckpointDir string `json:"checkpointDir,omitempty"`
	SharedDir     bool   `json:"sharedDir,omitempty"`
	SavepointDir  string `json:"savepointDir,omitempty"`
	// Since is in epoch milliseconds. Without it, no savepoint can be told from those of earlier runs.
	Since         int64  `json:"since,omitempty"`
	MinCheckpoint int64  `json:"minCheckpoint,omitempty"`
	From          string `json:"from,omitempty"`
}

// Answer is the answer to any command but Start. It has either Done or Failure, and holds no password.
type Answer struct {
	// Index is the place of the request in its Batch.
	Index int `json:"index"`
	// Done means that the toolbox could look. Only then does an absent field mean that nothing is there.
	Done    bool   `json:"done,omitempty"`
	Failure string `json:"failure,omitempty"`

	Found *Found `json:"found,omitempty"`
	// Points are those that List has found, the newest first.
	Points []Point `json:"points,omitempty"`
	// Unusable continues a sentence that begins with the checked path. Nearest is a good path, if there is one.
	Unusable string `json:"unusable,omitempty"`
	Nearest  string `json:"nearest,omitempty"`
	// Leftovers are those that Link has measured, or that Remove has deleted.
	Leftovers Leftovers `json:"leftovers,omitzero"`
	// Kept are the paths that DeleteZNodes has left, because they hold another job.
	Kept []string `json:"kept,omitempty"`
	// Faults are those that Preflight has found.
	Faults Faults `json:"faults,omitzero"`
}

// Faults has a sentence for each check that has failed.
type Faults struct {
	// Start means that Flink cannot load its configuration or its plugins. Program and Storage are not checked then.
	Start        string `json:"start,omitempty"`
	FlinkVersion string `json:"flinkVersion,omitempty"`
	Program      string `json:"program,omitempty"`
	Storage      string `json:"storage,omitempty"`
}

// Found is a complete checkpoint or savepoint.
type Found struct {
	Path      string `json:"path"`
	Savepoint bool   `json:"savepoint"`
	// Written is in epoch milliseconds.
	Written int64  `json:"written"`
	JobID   string `json:"jobId"`
	// MayBePassed means that the job went on running after this point. If it took checkpoints since, they are gone.
	MayBePassed bool `json:"mayBePassed"`
}

// Point is a complete checkpoint or savepoint in a list.
type Point struct {
	Path      string `json:"path"`
	Savepoint bool   `json:"savepoint"`
	// Written is in epoch milliseconds.
	Written int64 `json:"written"`
	// Bytes is the full size of the state, including the files that it shares with other checkpoints.
	Bytes int64 `json:"bytes"`
	// MayBeForeign means that the savepoints of another job in the same directory have such names too.
	MayBeForeign bool `json:"mayBeForeign"`
}

// Leftovers counts files.
type Leftovers struct {
	Files int64 `json:"files"`
	Bytes int64 `json:"bytes"`
	// Failure says why they could not be measured.
	Failure string `json:"failure,omitempty"`
}

// ParseAnswer reports false for any text that is not a whole answer, such as the log of a container that crashed.
func ParseAnswer(text string) (Answer, bool) {
	var answer Answer
	err := json.Unmarshal([]byte(text), &answer)
	return answer, err == nil && answer.Done == (answer.Failure == "")
}

// ParseAnswers reads the output of a Batch, which has a line for each answer. The kubelet cuts that output if it is
// long, so the index of any request may be missing.
func ParseAnswers(output string) map[int]Answer {
	answers := map[int]Answer{}
	for line := range strings.Lines(output) {
		if answer, whole := ParseAnswer(line); whole {
			answers[answer.Index] = answer
		}
	}
	return answers
}
