package lifecycle

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/sluice-operator/sluice/api/v1beta1"
)

// A resource may be deleted and created again, or come back from Git or a backup without its status. This file has
// what a deleted resource leaves for the next one of its name, and what a new one does about what it finds.

// Survivor is a snapshot that outlives its job's resource.
type Survivor struct {
	Kind SurvivorKind
	Path string
}

// SurvivorKind is what a snapshot proves about its job's state.
type SurvivorKind int

// The kinds of survivor.
const (
	// LastPoint is the job's last restore point, as far as Sluice ever knew.
	LastPoint SurvivorKind = iota
	// PassedPoint is one that the job has checkpointed past.
	PassedPoint
	// UnknownPoint only records that the job had state. Its path is the directory of the job's checkpoints.
	UnknownPoint
)

// noDirectory stands in an UnknownPoint for a directory that the configuration does not name.
const noDirectory = "unknown"

// survivorToLeave returns what must outlive a deleted resource, or nil.
func (p *pass) survivorToLeave() *Survivor {
	run, restore := p.ledger.Run, p.ledger.Restore
	if run != nil && run.End == nil && (run.WasRunning || p.job() != nil) {
		restore = p.unknownRestore() // The deletion is forced, and the job runs on.
	}
	switch {
	case !p.stateful(), restore.Source == v1beta1.RestoreInitial:
		return nil
	case restore.Path != "":
		return &Survivor{Kind: LastPoint, Path: restore.Path}
	case restore.JobID != "":
		return &Survivor{Kind: UnknownPoint, Path: cmp.Or(p.checkpointDir(restore.JobID), noDirectory)}
	default:
		return nil // It has no state, or it finished and Flink deleted its checkpoints.
	}
}

// firstStartingPoint guards a job that has never run under this resource.
func (p *pass) firstStartingPoint(initial v1beta1.Restore) (v1beta1.Restore, *Cause) {
	asked := p.Meta.Annotations[v1beta1.AnnotationRecover]
	resume := asked == v1beta1.RecoverResume || asked == v1beta1.RecoverSnapshot
	inHA, survivor := p.checkpointedJobs(), p.Details.Survivor
	switch {
	case asked == v1beta1.RecoverFresh:
		return initial, nil
	case len(inHA) > 1:
		return initial, nil // A session cluster left them, and none of its jobs is known to be this one.
	case len(inHA) == 1:
		// A job whose entry is still there never ended, so that is newer than any snapshot.
		from := v1beta1.Restore{Source: v1beta1.RestoreHA, JobID: inHA[0]}
		if resume {
			return from, p.haObstacle(from, p.Wanted)
		}
		return initial, stateSurvives(describe(from), toResume+", or "+toStartFresh(initial))
	case survivor == nil || !p.stateful():
		return initial, nil
	case survivor.Kind == LastPoint && survivor.Path == initial.Path:
		return initial, nil
	case survivor.Kind == UnknownPoint:
		return initial, survivor.unknown(initial)
	case survivor.Kind == LastPoint && resume, asked == v1beta1.RecoverSnapshot:
		return v1beta1.Restore{Source: v1beta1.RestoreSavepoint, Path: survivor.Path}, nil
	case survivor.Kind == LastPoint:
		return initial, stateSurvives(survivor.Path, toResume+", or "+toStartFresh(initial))
	default:
		return initial, survivor.passed(initial)
	}
}

func (s *Survivor) unknown(initial v1beta1.Restore) *Cause {
	what := "its last restore point is not known"
	if s.Path != noDirectory {
		what += ", and its checkpoints lie under " + s.Path
	}
	toGoOn := fmt.Sprintf("To go on with that state, set initialSavepointPath to its newest chk-N directory that holds a "+
		"_metadata file, and then annotate the resource %s=%s", v1beta1.AnnotationRecover, v1beta1.RecoverFresh)
	return stateSurvives(what, toGoOn+". As the spec stands now, that annotation would start the job from "+describe(initial))
}

func (s *Survivor) passed(initial v1beta1.Restore) *Cause {
	what := "its newest snapshot is " + s.Path + ", and it has checkpointed past that"
	toAccept := fmt.Sprintf("Annotate the resource %s=%s to go on from that snapshot all the same",
		v1beta1.AnnotationRecover, v1beta1.RecoverSnapshot)
	return stateSurvives(what, toAccept+". Or "+toStartFresh(initial)+", or from a newer checkpoint that you name in initialSavepointPath")
}

// survivingHAData keeps a new resource from deleting the jobs in the high-availability data of an earlier cluster.
func (p *pass) survivingHAData() *Cause {
	data, asked := p.Details.HA, p.Meta.Annotations[v1beta1.AnnotationRecover]
	holdsJobs := data.Graphs || len(p.checkpointedJobs()) > 0
	if !holdsJobs || asked == v1beta1.RecoverFresh {
		return nil
	}
	return NewCause(reasonStateSurvives, "An earlier cluster of this name left jobs in its high-availability ConfigMaps, "+
		"which this spec would delete. To keep them, give this resource another name. To delete them and start, "+
		"annotate the resource %s=%s.", v1beta1.AnnotationRecover, v1beta1.RecoverFresh)
}

// checkpointedJobs returns the IDs of the jobs that have a checkpoint in the high-availability data.
func (p *pass) checkpointedJobs() []string {
	checkpointed := p.Details.HA.Checkpointed
	return slices.DeleteFunc(slices.Sorted(maps.Keys(checkpointed)), func(id string) bool { return !checkpointed[id] })
}

const toResume = "Annotate the resource " + v1beta1.AnnotationRecover + "=" + v1beta1.RecoverResume + " to go on from it"

func toStartFresh(initial v1beta1.Restore) string {
	return fmt.Sprintf("annotate it %s=%s to start from %s", v1beta1.AnnotationRecover, v1beta1.RecoverFresh, describe(initial))
}

func stateSurvives(what, choices string) *Cause {
	return NewCause(reasonStateSurvives, "State of an earlier job of this name survives: %s. %s.", what, choices)
}
