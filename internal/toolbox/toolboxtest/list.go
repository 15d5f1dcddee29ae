package toolboxtest

import (
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/toolbox"
)

func (f *Fake) list(request *toolbox.Request, points []Point) (listed []toolbox.Point) {
	searches := []*search{f.newSearch(request.Name, points)}
	for _, prefix := range request.Name.OtherPrefixes {
		other := request.Name
		other.JobIDPrefix = prefix
		searches = append(searches, f.newSearch(other, points))
	}
	newestFirst := func(a, b Point) int { return b.Written.Compare(a.Written) }
	for _, p := range slices.SortedFunc(slices.Values(searches[0].points), newestFirst) {
		for _, s := range searches {
			if own, mayBeForeign := s.owns(p, request.Job); own {
				listed = append(listed, toolbox.Point{
					Path: flink.WithoutUserInfo(p.Path), Savepoint: !isCheckpoint(p), Written: p.Written.UnixMilli(),
					Bytes: p.Bytes, MayBeForeign: mayBeForeign,
				})
				break
			}
		}
	}
	return listed[:min(len(listed), request.Limit)]
}

func (s *search) owns(p Point, job *toolbox.Job) (own, mayBeForeign bool) {
	runs := slices.Clone(s.own)
	if job != nil {
		runs = append(runs, link{Job: *job})
	}
	dir := parent(p.Path)
	if isCheckpoint(p) {
		hasID := func(l link) bool { return l.ID == path.Base(dir) }
		byPrefix := strings.HasPrefix(path.Base(dir), s.name.JobIDPrefix) && !slices.ContainsFunc(s.namesakes, hasID)
		inRoot := flink.SamePath(parent(dir), s.name.Root) && (byPrefix || slices.ContainsFunc(runs, hasID))
		return inRoot || job != nil && flink.SamePath(dir, job.CheckpointDir), false
	}
	namedAfter := func(id string) bool { return id != "" && strings.HasPrefix(path.Base(p.Path), "savepoint-"+id[:6]+"-") }
	byPrefix := namedAfter(s.name.JobIDPrefix)
	byID := slices.ContainsFunc(runs, func(l link) bool { return namedAfter(l.ID) })
	shared := slices.ContainsFunc(s.namesakes, func(l link) bool { return l.ID != "" }) ||
		s.otherNameBeginsLike(s.name.JobIDPrefix)
	return flink.SamePath(dir, s.name.SavepointDir) && (byPrefix || byID), shared || !byPrefix
}

// list leaves out the sizes, since the points of a real toolbox have those that Flink gives them.
func (b Bucket) list(job *toolbox.Job, limit int, otherPrefixes ...string) []toolbox.Point {
	request := b.Request(toolbox.List, job)
	request.Limit = limit
	request.Name.OtherPrefixes = otherPrefixes
	points := b.Ask(request, 0).Points
	for i := range points {
		points[i].Bytes = 0
	}
	return points
}

var listTests = map[string]func(*testing.T, Bucket){
	"a list has the complete points of all runs, the newest first": func(t *testing.T, b Bucket) {
		assert.Empty(t, b.list(nil, 10))
		all := []toolbox.Point{
			{Path: b.Checkpoint(Run2, 7, 9), Written: At(9).UnixMilli()},
			{Path: b.savepoint(Run1, 6, 6, true), Written: At(6).UnixMilli(), Savepoint: true},
			{Path: b.Checkpoint(Run1, 5, 5), Written: At(5).UnixMilli()},
		}
		b.Add(Point{Path: b.Job(Run2, 7).CheckpointDir + "/chk-8", ID: 8, Written: At(10), HalfWritten: true})
		b.Checkpoint(OtherJob, 3, 3)
		b.savepoint(OtherJob, 4, 4, false)
		assert.Equal(t, all, b.list(b.Job(Run2, 7), 10))
		assert.Equal(t, all[:2], b.list(nil, 2))
	},
	"a list has the points of the other colour": func(t *testing.T, b Bucket) {
		ofOther := toolbox.Point{Path: b.Checkpoint(OtherJob, 3, 3), Written: At(3).UnixMilli()}
		assert.Equal(t, []toolbox.Point{ofOther}, b.list(nil, 10, OtherJob[:len(Prefix)]))
	},
	"a list marks the savepoints of a fixed job ID": func(t *testing.T, b Bucket) {
		b.Link(b.Job(OtherJob, 1), 2)
		assert.Equal(t, []toolbox.Point{
			{Path: b.savepoint(OtherJob, 4, 4, false), Written: At(4).UnixMilli(), Savepoint: true, MayBeForeign: true},
			{Path: b.Checkpoint(OtherJob, 3, 3), Written: At(3).UnixMilli()},
		}, b.list(nil, 10))
	},
	"a list lacks the checkpoints of the namesake, and marks the savepoints": func(t *testing.T, b Bucket) {
		b.linkNamesake(b.Job(Run2, 1), 2)
		b.Checkpoint(Run2, 3, 3)
		assert.Equal(t, []toolbox.Point{
			{Path: b.savepoint(Run2, 4, 4, false), Written: At(4).UnixMilli(), Savepoint: true, MayBeForeign: true},
		}, b.list(nil, 10))
	},
}
