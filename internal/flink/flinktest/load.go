package flinktest

import (
	"time"
)

// sourceCost is the time that the source spends on a record.
const sourceCost = 100 * time.Microsecond

// load is what the arguments of a [LoadClass] job say.
type load struct {
	input     *input
	cost      time.Duration
	hidesLag  bool
	failsFrom int32
}

// input is the records that arrive for a job, whether it runs or not.
type input struct {
	perSecond float64
	// before is how many had arrived when the rate last changed.
	before  float64
	changed time.Time
}

func (in *input) arrived(now time.Time) float64 {
	return in.before + in.perSecond*now.Sub(in.changed).Seconds()
}

// SetRate sets how many records arrive each second, from now on, for the jobs that were or will be given
// "--rates FILE".
func (w *World) SetRate(file string, perSecond float64) {
	defer w.lock()()
	in := w.input(file)
	*in = input{perSecond: perSecond, before: in.arrived(w.now), changed: w.now}
}

func (w *World) input(file string) *input {
	if w.inputs[file] == nil {
		w.inputs[file] = &input{}
	}
	return w.inputs[file]
}

// counters are what the tasks of a job have done since they started.
type counters struct {
	// attempt tells one start of the tasks from another.
	attempt time.Time
	until   time.Time
	records float64
	lag     float64
	// backPressured is how long the source had more records than the next vertex could take.
	backPressured time.Duration
}

// process works on the input for the time since the last step. Each subtask of the counter gets the same share.
func (j *job) process() {
	now := j.jm.world.now
	elapsed := now.Sub(j.counters.until)
	j.counters.until = now
	load := j.program.load
	if load == nil {
		return
	}
	waiting := load.input.arrived(now) - j.read
	capacity := elapsed.Seconds() / max(sourceCost, load.cost/time.Duration(j.Parallelism.Counter)).Seconds()
	records := min(waiting, capacity)
	j.read += records
	j.counters.records += records
	j.counters.lag = waiting - records
	if waiting > capacity {
		j.counters.backPressured += elapsed - time.Duration(records*float64(sourceCost))
	}
}

func (j *job) isTooWide() bool {
	load := j.program.load
	return load != nil && load.failsFrom > 0 && j.Parallelism.Counter >= load.failsFrom
}
