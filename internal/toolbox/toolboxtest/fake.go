// Package toolboxtest provides a fake toolbox, for tests that run no JVM. [Contract] is a suite of tests that both the
// fake and the real toolbox must pass, which keeps the two alike.
package toolboxtest

import (
	"cmp"
	"encoding/json"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/toolbox"
)

// Point is a checkpoint or a savepoint in storage.
type Point struct {
	Path    string
	ID      int64
	Written time.Time
	// Bytes is the size of its state. Only the fake reads it.
	Bytes int64
	// StoppedJob marks the savepoint of a stop.
	StoppedJob bool
	// HalfWritten means that its metadata is cut short.
	HalfWritten bool
}

// Fake holds the links that it has written. The zero value has none.
type Fake struct {
	// Leftovers is what it reports, since it knows no single files.
	Leftovers toolbox.Leftovers
	// Image is what a preflight checks.
	Image Image
	// ZooKeepers are those that answer, by their quorum.
	ZooKeepers map[string]ZooKeeper

	links []link
}

type link struct {
	toolbox.Job
	name    toolbox.Name
	written time.Time
}

// search answers one request.
type search struct {
	name   toolbox.Name
	points []Point
	// own and namesakes are sorted from the oldest link to the newest.
	own, namesakes []link
	// otherPrefixes are those of the other names that have links in the same directory.
	otherPrefixes []string
}

// Run returns what the toolbox would print, if storage held those points.
func (f *Fake) Run(request *toolbox.Request, points []Point, now time.Time) string {
	s := f.newSearch(request.Name, points)
	answer := toolbox.Answer{Done: true}
	switch request.Command {
	case toolbox.Start:
		return startOutput(s.newest(request.Job), request.Job)
	case toolbox.Newest:
		answer.Found = s.newest(request.Job)
	case toolbox.Earlier:
		answer.Found = s.earlier(request.NewerThan)
		for _, prefix := range request.Name.OtherPrefixes {
			other := request.Name
			other.JobIDPrefix = prefix
			answer.Found = newerOf(answer.Found, f.newSearch(other, points).earlier(request.NewerThan))
		}
	case toolbox.List:
		answer.Points = f.list(request, points)
	case toolbox.Link:
		answer.Leftovers = f.Leftovers
		if len(s.own) == 0 || s.own[len(s.own)-1].Job != *request.Link {
			f.links = append(f.links, link{*request.Link, request.Name, now})
		}
	case toolbox.Remove:
		answer.Leftovers = f.Leftovers
	case toolbox.Preflight:
		answer.Faults = f.Image.preflight(request)
		if request.Quorum != "" && f.ZooKeepers[request.Quorum] == nil && answer.Faults.Storage == "" {
			answer.Faults.Storage = noAnswerFrom(request.Quorum) + "."
		}
	case toolbox.DeleteZNodes:
		answer = f.deleteZNodes(request)
	case toolbox.Check, toolbox.Batch:
	}
	if request.Check != "" {
		answer.Unusable, answer.Nearest = s.check(request.Check, request.Job, points)
	}
	if answer.Found != nil {
		answer.Found.Path = flink.WithoutUserInfo(answer.Found.Path)
	}
	text, _ := json.Marshal(answer)
	return string(text)
}

func newerOf(own, other *toolbox.Found) *toolbox.Found {
	if own == nil || other != nil && (other.Written > own.Written || other.Written == own.Written && other.MayBePassed) {
		return other
	}
	return own
}

func startOutput(found *toolbox.Found, job *toolbox.Job) string {
	switch {
	case found != nil:
		return "restore " + found.Path
	case job.MinCheckpoint > 0:
		return "lost"
	default:
		return "none"
	}
}

func (f *Fake) newSearch(name toolbox.Name, points []Point) *search {
	s := &search{name: name, points: slices.DeleteFunc(slices.Clone(points), func(p Point) bool { return p.HalfWritten })}
	for _, l := range f.links {
		switch {
		case !flink.SamePath(l.name.Root, name.Root):
		case l.name.JobIDPrefix != name.JobIDPrefix:
			s.otherPrefixes = append(s.otherPrefixes, l.name.JobIDPrefix)
		case l.name.Kind == name.Kind:
			s.own = append(s.own, l)
		default:
			s.namesakes = append(s.namesakes, l)
		}
	}
	return s
}

func (s *search) newest(job *toolbox.Job) *toolbox.Found {
	start := time.UnixMilli(job.Since).Add(time.Second)
	checkpoint := s.checkpointIn(job.CheckpointDir, func(p Point) bool {
		return p.ID >= job.MinCheckpoint && (!job.SharedDir || job.Since != 0 && p.Written.After(start))
	})
	if checkpoint != nil {
		return found(s.orLaterStop(checkpoint, job.ID, job.SavepointDir), job.ID, false)
	}
	savepoint := s.savepointIn(job.SavepointDir, job.ID, func(p Point) bool {
		return p.Written.After(start) && (p.StoppedJob || job.MinCheckpoint == 0)
	})
	if job.Since == 0 || savepoint == nil || !savepoint.Written.After(s.writtenAt(job.From)) {
		return nil
	}
	hasFixedID := job.SharedDir && !strings.HasPrefix(job.ID, s.name.JobIDPrefix)
	if hasFixedID || s.otherNameBeginsLike(job.ID) {
		return nil
	}
	return found(savepoint, job.ID, !savepoint.StoppedJob)
}

func (s *search) otherNameBeginsLike(id string) bool {
	return slices.ContainsFunc(s.otherPrefixes, func(prefix string) bool { return prefix[:6] == id[:6] })
}

func (s *search) earlier(newerThan string) *toolbox.Found {
	best := s.linked()
	var linkedAt time.Time
	linkedIDs := map[string]bool{}
	for _, l := range slices.Concat(s.own, s.namesakes) {
		linkedIDs[l.ID] = true
		if l.written.After(linkedAt) {
			linkedAt = l.written
		}
	}
	for _, p := range s.points {
		dir := parent(p.Path)
		id := path.Base(dir)
		if !strings.HasPrefix(id, s.name.JobIDPrefix) || linkedIDs[id] || !flink.SamePath(parent(dir), s.name.Root) {
			continue
		}
		checkpoint := s.checkpointIn(dir, func(Point) bool { return true })
		if checkpoint.Written.After(linkedAt) && (best == nil || checkpoint.Written.UnixMilli() > best.Written) {
			best = found(s.orLaterStop(checkpoint, id, s.name.SavepointDir), id, false)
		}
	}
	if best == nil && len(s.namesakes) == 0 && !s.otherNameBeginsLike(s.name.JobIDPrefix) {
		isLaterStop := func(p Point) bool { return p.StoppedJob && p.Written.After(linkedAt) }
		best = found(s.savepointIn(s.name.SavepointDir, s.name.JobIDPrefix, isLaterStop), "", false)
	}
	if best == nil || !time.UnixMilli(best.Written).After(s.writtenAt(newerThan)) {
		return nil
	}
	return best
}

func (s *search) linked() *toolbox.Found {
	if len(s.own) == 0 {
		return nil
	}
	job := &s.own[len(s.own)-1].Job
	ran := job.ID != ""
	if ran && s.newest(job) != nil {
		return s.newest(job)
	}
	return found(s.at(job.From), job.ID, ran)
}

func (s *search) check(checked string, job *toolbox.Job, all []Point) (unusable, nearest string) {
	isAt := func(p Point) bool { return flink.SamePath(p.Path, checked) }
	isBelow := func(p Point) bool { return flink.SamePath(parent(p.Path), checked) }
	switch {
	case s.at(checked) != nil:
		return "", ""
	case slices.ContainsFunc(all, isAt):
		unusable = "has damaged or half-written metadata"
	case slices.ContainsFunc(all, isBelow):
		unusable = "holds no _metadata file"
	default:
		unusable = "does not exist"
	}
	anyPoint := func(Point) bool { return true }
	for _, dir := range []string{checked, parent(checked)} {
		if near := cmp.Or(s.checkpointIn(dir, anyPoint), s.savepointIn(dir, s.name.JobIDPrefix, anyPoint)); near != nil {
			return unusable, flink.WithoutUserInfo(near.Path)
		}
	}
	own := s.earlier("")
	if job != nil {
		own = s.newest(job)
	}
	return unusable, flink.WithoutUserInfo(cmp.Or(own, &toolbox.Found{}).Path)
}

func (s *search) orLaterStop(checkpoint *Point, jobID, savepointDir string) *Point {
	return cmp.Or(s.savepointIn(savepointDir, jobID, func(p Point) bool {
		return p.StoppedJob && p.ID > checkpoint.ID && !p.Written.Before(checkpoint.Written)
	}), checkpoint)
}

func (s *search) checkpointIn(dir string, counts func(Point) bool) (newest *Point) {
	for _, p := range s.points {
		if isCheckpoint(p) && flink.SamePath(parent(p.Path), dir) && counts(p) && (newest == nil || p.ID > newest.ID) {
			newest = &p
		}
	}
	return newest
}

func (s *search) savepointIn(dir, jobID string, counts func(Point) bool) (newest *Point) {
	for _, p := range s.points {
		name := path.Base(p.Path)
		ofNamesake := slices.ContainsFunc(s.namesakes, func(l link) bool { return path.Base(l.From) == name })
		if !strings.HasPrefix(name, "savepoint-"+jobID[:6]+"-") || ofNamesake || !flink.SamePath(parent(p.Path), dir) {
			continue
		}
		if counts(p) && (newest == nil || p.Written.After(newest.Written)) {
			newest = &p
		}
	}
	return newest
}

func (s *search) at(address string) *Point {
	if i := slices.IndexFunc(s.points, func(p Point) bool { return flink.SamePath(p.Path, address) }); i >= 0 {
		return &s.points[i]
	}
	return nil
}

func (s *search) writtenAt(address string) time.Time { return cmp.Or(s.at(address), &Point{}).Written }

func found(p *Point, jobID string, mayBePassed bool) *toolbox.Found {
	if p == nil {
		return nil
	}
	return &toolbox.Found{
		Path: p.Path, Savepoint: !isCheckpoint(*p), Written: p.Written.UnixMilli(), JobID: jobID, MayBePassed: mayBePassed,
	}
}

func isCheckpoint(p Point) bool { return path.Base(p.Path) == "chk-"+strconv.FormatInt(p.ID, 10) }

func parent(address string) string { return address[:max(strings.LastIndex(address, "/"), 0)] }
