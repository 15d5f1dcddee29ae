package toolboxtest

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-operator/sluice/internal/toolbox"
)

// Subject is a toolbox with a storage of its own.
type Subject interface {
	// Dir is the address under which the storage lies, spelled as Flink does.
	Dir() string
	Add(Point)
	// AddJar returns the path of a jar with the EntryClass.
	AddJar() string
	// FlinkVersion is the minor release that it runs with.
	FlinkVersion() string
	// Run returns what the toolbox prints. A link that it writes gets that time.
	Run(request *toolbox.Request, now time.Time) string
}

// The IDs of three runs of one name, and of a job of another name.
const (
	Prefix   = "a1b2c3d4e5f6"
	Run1     = Prefix + "00000000000100000001"
	Run2     = Prefix + "00000000000200000002"
	Run3     = Prefix + "00000000000300000003"
	OtherJob = "ffffffffffff00000000000100000001"
)

// Bucket is a subject, with short ways to fill it and to ask it. Times are minutes after an arbitrary start.
type Bucket struct {
	Subject
	T *testing.T
}

// At returns the time of a minute.
func At(minute int) time.Time { return time.Date(2026, 1, 1, 0, minute, 0, 0, time.UTC) }

// Checkpoint adds one, and returns its path.
func (b Bucket) Checkpoint(jobID string, id int64, minute int) string {
	path := fmt.Sprintf("%s/checkpoints/%s/chk-%d", b.Dir(), jobID, id)
	b.Add(Point{Path: path, ID: id, Written: At(minute)})
	return path
}

func (b Bucket) savepoint(jobID string, id int64, minute int, stopped bool) string {
	path := fmt.Sprintf("%s/savepoints/savepoint-%.6s-%012x", b.Dir(), jobID, minute)
	b.Add(Point{Path: path, ID: id, Written: At(minute), StoppedJob: stopped})
	return path
}

// Job describes a run that began at that minute.
func (b Bucket) Job(id string, minute int) *toolbox.Job {
	return &toolbox.Job{
		ID:            id,
		CheckpointDir: b.Dir() + "/checkpoints/" + id,
		SavepointDir:  b.Dir() + "/savepoints",
		Since:         At(minute).UnixMilli(),
	}
}

// Request returns a request of the application whose job IDs have the Prefix.
func (b Bucket) Request(command toolbox.Command, job *toolbox.Job) *toolbox.Request {
	return &toolbox.Request{Command: command, TimeoutSeconds: 60, Job: job, Name: toolbox.Name{
		Root:         b.Dir() + "/checkpoints",
		SavepointDir: b.Dir() + "/savepoints",
		JobIDPrefix:  Prefix,
		Kind:         "application",
		NamesakeKind: "sessionjob",
	}}
}

// Ask runs a request at a minute, and requires that the toolbox could look.
func (b Bucket) Ask(request *toolbox.Request, minute int) toolbox.Answer {
	b.T.Helper()
	output := b.Run(request, At(minute))
	answer, whole := toolbox.ParseAnswer(output)
	require.True(b.T, whole && answer.Done, output)
	return answer
}

// Link links the application to a job.
func (b Bucket) Link(job *toolbox.Job, minute int) {
	request := b.Request(toolbox.Link, nil)
	request.Link = job
	b.Ask(request, minute)
}

func (b Bucket) linkNamesake(job *toolbox.Job, minute int) {
	request := b.Request(toolbox.Link, nil)
	request.Name.Kind, request.Name.NamesakeKind = request.Name.NamesakeKind, request.Name.Kind
	request.Link = job
	b.Ask(request, minute)
}

func (b Bucket) start(job *toolbox.Job) string { return b.Run(b.Request(toolbox.Start, job), At(0)) }

func (b Bucket) earlier() *toolbox.Found { return b.Ask(b.Request(toolbox.Earlier, nil), 0).Found }

func (b Bucket) check(path string, job *toolbox.Job) [2]string {
	request := b.Request(toolbox.Check, job)
	request.Check = path
	answer := b.Ask(request, 0)
	return [2]string{answer.Unusable, answer.Nearest}
}

// Contract runs each test on a new subject.
func Contract(t *testing.T, newSubject func(*testing.T) Subject) {
	for _, tests := range []map[string]func(*testing.T, Bucket){runTests, nameTests, checkTests, listTests, preflightTests} {
		for name, test := range tests {
			t.Run(name, func(t *testing.T) { test(t, Bucket{newSubject(t), t}) })
		}
	}
}

var runTests = map[string]func(*testing.T, Bucket){
	"a run that has written nothing starts as it was deployed": func(t *testing.T, b Bucket) {
		b.Checkpoint(Run1, 9, 5)
		b.Checkpoint(OtherJob, 50, 20)
		assert.Equal(t, "none", b.start(b.Job(Run2, 10)))
		assert.Nil(t, b.Ask(b.Request(toolbox.Newest, b.Job(Run2, 10)), 0).Found)
	},
	"the highest number wins, whatever the times of the files": func(t *testing.T, b Bucket) {
		b.Checkpoint(Run1, 9, 30)
		newest := b.Checkpoint(Run1, 10, 20)
		assert.Equal(t, "restore "+newest, b.start(b.Job(Run1, 1)))
		assert.Equal(t, &toolbox.Found{Path: newest, Written: At(20).UnixMilli(), JobID: Run1},
			b.Ask(b.Request(toolbox.Newest, b.Job(Run1, 1)), 0).Found)
	},
	"a half-written checkpoint is passed over": func(t *testing.T, b Bucket) {
		complete := b.Checkpoint(Run1, 7, 5)
		b.Add(Point{Path: b.Job(Run1, 1).CheckpointDir + "/chk-8", ID: 8, Written: At(6), HalfWritten: true})
		assert.Equal(t, "restore "+complete, b.start(b.Job(Run1, 1)))
	},
	"a checkpoint that the job has passed does not count": func(t *testing.T, b Bucket) {
		b.Checkpoint(Run1, 5, 5)
		b.savepoint(Run1, 8, 8, false)
		job := b.Job(Run1, 1)
		job.MinCheckpoint = 6
		assert.Equal(t, "lost", b.start(job))
	},
	"the savepoint of a stop wins over the last checkpoint": func(t *testing.T, b Bucket) {
		b.Checkpoint(Run1, 5, 5)
		stop := b.savepoint(Run1, 6, 6, true)
		assert.Equal(t, "restore "+stop, b.start(b.Job(Run1, 1)))
	},
	"the savepoint of a stop is found once the checkpoints are gone": func(t *testing.T, b Bucket) {
		stop := b.savepoint(Run1, 6, 6, true)
		b.savepoint(OtherJob, 9, 9, true)
		job := b.Job(Run1, 1)
		job.MinCheckpoint = 2
		assert.Equal(t, &toolbox.Found{Path: stop, Savepoint: true, Written: At(6).UnixMilli(), JobID: Run1},
			b.Ask(b.Request(toolbox.Newest, job), 0).Found)
	},
	"any other savepoint counts only if there is no checkpoint": func(t *testing.T, b Bucket) {
		periodic := b.savepoint(Run1, 6, 6, false)
		assert.Equal(t, "restore "+periodic, b.start(b.Job(Run1, 1)))
		checkpoint := b.Checkpoint(Run1, 5, 5)
		assert.Equal(t, "restore "+checkpoint, b.start(b.Job(Run1, 1)))
	},
	"the savepoints of earlier runs do not count": func(t *testing.T, b Bucket) {
		b.savepoint(Run1, 6, 6, true)
		assert.Equal(t, "none", b.start(b.Job(Run2, 7)))
	},
	"they do not count if the clock of the storage is ahead": func(t *testing.T, b Bucket) {
		b.savepoint(Run1, 6, 11, true)
		job := b.Job(Run3, 7)
		job.From = b.savepoint(Run2, 9, 12, true)
		assert.Equal(t, "none", b.start(job))
	},
	"a run with a fixed job ID does not take up the state that was dropped before it": func(t *testing.T, b Bucket) {
		b.Checkpoint(OtherJob, 900, 5)
		job := b.Job(OtherJob, 10)
		job.SharedDir = true
		assert.Equal(t, "none", b.start(job))
		own := b.Checkpoint(OtherJob, 3, 12)
		assert.Equal(t, "restore "+own, b.start(job))
	},
	"a savepoint does not count if another fixed job ID may have written it": func(t *testing.T, b Bucket) {
		b.savepoint(OtherJob, 6, 6, true)
		job := b.Job(OtherJob, 1)
		job.SharedDir = true
		assert.Equal(t, "none", b.start(job))
	},
	"nor if the job IDs of another name begin with the same six digits": func(t *testing.T, b Bucket) {
		b.savepoint(Run1, 6, 6, true)
		other := b.Request(toolbox.Link, nil)
		other.Name.JobIDPrefix = Prefix[:6] + "000000"
		other.Link = &toolbox.Job{}
		b.Ask(other, 2)
		assert.Equal(t, "none", b.start(b.Job(Run1, 1)))
	},
	"the savepoints of the namesake do not count": func(t *testing.T, b Bucket) {
		namesake := b.Job(Run3, 7)
		namesake.From = b.savepoint(Run2, 6, 6, true)
		b.linkNamesake(namesake, 8)
		assert.Equal(t, "none", b.start(b.Job(Run1, 1)))
	},
}

var nameTests = map[string]func(*testing.T, Bucket){
	"a blue/green child finds the newest state of either colour": func(t *testing.T, b Bucket) {
		request := b.Request(toolbox.Earlier, nil)
		request.Name.OtherPrefixes = []string{OtherJob[:len(Prefix)], "0123456789abcdef"[:len(Prefix)]}
		ofOther := b.Checkpoint(OtherJob, 5, 5)
		assert.Equal(t, ofOther, b.Ask(request, 0).Found.Path)
		b.Checkpoint(Run1, 9, 4)
		assert.Equal(t, ofOther, b.Ask(request, 0).Found.Path)
		own := b.Checkpoint(Run2, 6, 6)
		assert.Equal(t, own, b.Ask(request, 0).Found.Path)
	},
	"a new name has no state": func(t *testing.T, b Bucket) {
		assert.Nil(t, b.earlier())
		b.Checkpoint(OtherJob, 5, 5)
		assert.Nil(t, b.earlier())
	},
	"a link leads to a job of any ID": func(t *testing.T, b Bucket) {
		b.Link(b.Job(OtherJob, 1), 2)
		checkpoint := b.Checkpoint(OtherJob, 5, 5)
		assert.Equal(t, &toolbox.Found{Path: checkpoint, Written: At(5).UnixMilli(), JobID: OtherJob}, b.earlier())
	},
	"a run without a checkpoint leads to where it began": func(t *testing.T, b Bucket) {
		b.Link(b.Job(Run1, 1), 2)
		job := b.Job(Run2, 6)
		job.From = b.Checkpoint(Run1, 5, 5)
		b.Link(job, 7)
		assert.Equal(t, &toolbox.Found{Path: job.From, Written: At(5).UnixMilli(), JobID: Run2, MayBePassed: true},
			b.earlier())
	},
	"a suspended job leads to its restore point": func(t *testing.T, b Bucket) {
		stop := b.savepoint(Run1, 6, 6, true)
		b.Link(&toolbox.Job{From: stop}, 7)
		assert.Equal(t, &toolbox.Found{Path: stop, Savepoint: true, Written: At(6).UnixMilli()}, b.earlier())
	},
	"state that was dropped is not offered": func(t *testing.T, b Bucket) {
		b.Checkpoint(Run1, 5, 5)
		b.Link(b.Job(Run2, 6), 7)
		assert.Nil(t, b.earlier())
		b.Checkpoint(Run2, 1, 8)
		b.Link(&toolbox.Job{}, 9)
		assert.Nil(t, b.earlier())
	},
	"a run that was never linked is found by its ID": func(t *testing.T, b Bucket) {
		b.Checkpoint(Run1, 900, 5)
		assert.Equal(t, b.Checkpoint(Run2, 3, 8), b.earlier().Path)
		b.Link(b.Job(Run2, 6), 9)
		assert.Equal(t, b.Checkpoint(Run3, 4, 12), b.earlier().Path)
	},
	"so is the savepoint that stopped it": func(t *testing.T, b Bucket) {
		stop := b.savepoint(Run1, 6, 6, true)
		assert.Equal(t, &toolbox.Found{Path: stop, Savepoint: true, Written: At(6).UnixMilli()}, b.earlier())
		b.Link(&toolbox.Job{}, 7)
		assert.Nil(t, b.earlier())
	},
	"the state of the namesake is not offered": func(t *testing.T, b Bucket) {
		b.Checkpoint(Run1, 5, 5)
		b.linkNamesake(b.Job(Run2, 6), 7)
		b.Checkpoint(Run2, 9, 9)
		assert.Nil(t, b.earlier())
	},
	"only what is newer than a snapshot is offered": func(t *testing.T, b Bucket) {
		request := b.Request(toolbox.Earlier, nil)
		request.NewerThan = b.Checkpoint(Run1, 5, 5)
		assert.Nil(t, b.Ask(request, 0).Found)
		newer := b.Checkpoint(Run1, 6, 6)
		assert.Equal(t, newer, b.Ask(request, 0).Found.Path)
	},
}

var checkTests = map[string]func(*testing.T, Bucket){
	"a good path passes in each spelling": func(t *testing.T, b Bucket) {
		path := b.Checkpoint(Run1, 5, 5)
		for _, spelling := range []string{path, path + "/", path + "/_metadata"} {
			assert.Zero(t, b.check(spelling, nil))
		}
	},
	"a checkpoint that was replaced leads to the newest beside it": func(t *testing.T, b Bucket) {
		newest := b.Checkpoint(OtherJob, 9, 9)
		assert.Equal(t, [2]string{"does not exist", newest}, b.check(b.Job(OtherJob, 1).CheckpointDir+"/chk-8", nil))
	},
	"the directory of a job leads to the newest in it": func(t *testing.T, b Bucket) {
		newest := b.Checkpoint(OtherJob, 9, 9)
		assert.Equal(t, [2]string{"holds no _metadata file", newest}, b.check(b.Job(OtherJob, 1).CheckpointDir, nil))
	},
	"a mistyped savepoint leads to the job's own, and never to another job's": func(t *testing.T, b Bucket) {
		b.savepoint(OtherJob, 9, 9, true)
		assert.Equal(t, [2]string{"does not exist", ""}, b.check(b.Dir()+"/savepoints/typo", nil))
		own := b.savepoint(Run1, 5, 5, true)
		assert.Equal(t, [2]string{"does not exist", own}, b.check(b.Dir()+"/savepoints/typo", nil))
	},
	"a half-written path leads to the running job's checkpoint": func(t *testing.T, b Bucket) {
		path := b.Dir() + "/copies/savepoint"
		b.Add(Point{Path: path, ID: 1, Written: At(1), HalfWritten: true})
		own := b.Checkpoint(Run1, 5, 5)
		assert.Equal(t, [2]string{"has damaged or half-written metadata", own}, b.check(path, b.Job(Run1, 1)))
	},
}
