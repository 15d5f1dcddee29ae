package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/artifact"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/webhook/admission"
	"github.com/sluice-operator/sluice/webhook/rules"
)

// simProcess is one life of the controller. Its background work runs in coroutines that give way before each
// request, so that the seed decides what happens in between.
type simProcess struct {
	sim    *sim
	engine *engine
	ctx    context.Context
	dead   bool

	cache simStore
	// backlog holds the events that the cache has yet to see. Each kind's are in order, and the kinds are not.
	backlog []simChange
	queue   []simRequest
	timers  []simTimer
	tasks   []*simTask
	// current is nil during a pass.
	current *simTask
}

// simRequest asks a controller for a pass: that of a kind, "schedule" with a kind, "cascade" or "keeper".
type simRequest struct {
	controller, name string
	uid              types.UID
}

type simTimer struct {
	simRequest
	due time.Time
}

type simTask struct {
	resume       func() (struct{}, bool)
	stop         func()
	yield        func(struct{}) bool
	blockedUntil time.Time
}

func (s *sim) startProcess() {
	s.logf("the controller starts")
	p := &simProcess{sim: s, cache: simStore{}, ctx: log.IntoContext(context.Background(), logr.New(log.NullLogSink{}))}
	p.engine = &engine{
		client: simClient{process: p}, live: simClient{process: p, live: true}, flink: p, openJar: p.openJar, events: p,
		gatherer: admission.Validator{Installation: rules.Installation{Defaults: s.defaults}, Source: simFacts{(&admission.FileSet{}).SourceFor(""), s.api}},
		podLog:   func(context.Context, *corev1.Pod, string, bool) string { return "" },
		now:      s.flink.Now, nonce: func() string { return fmt.Sprintf("%016x%016x", s.random.Uint64(), s.random.Uint64()) },
		spawn: p.spawn, wake: func(id resourceID) { p.enqueue(simRequest{controller: id.kind, name: id.Name}) },
	}
	for _, kind := range simKinds {
		for _, object := range s.api.simStore[kind] {
			p.deliver(simChange{kind, object.GetName(), nil, object})
		}
	}
	s.process = p
}

func (p *simProcess) spawn(work func(context.Context)) {
	task := &simTask{}
	task.resume, task.stop = iter.Pull(func(yield func(struct{}) bool) {
		task.yield = yield
		work(p.ctx)
	})
	p.tasks = append(p.tasks, task)
}

// bury lets the coroutines of a dead process run out. None of their requests gets anywhere.
func (p *simProcess) bury() {
	p.dead, p.current = true, nil
	for i := 0; i < len(p.tasks); i++ {
		p.tasks[i].stop()
	}
}

func (p *simProcess) enqueue(request simRequest) {
	if !slices.Contains(p.queue, request) {
		p.queue = append(p.queue, request)
	}
}

// deliver updates the cache, and maps the event to passes as the controllers' watches do.
func (p *simProcess) deliver(change simChange) {
	object, comesOrGoes := cmp.Or(change.after, change.before), change.before == nil || change.after == nil
	if _, ours := object.(v1beta1.Object); !ours && !flinkObjects.Matches(labels.Set(object.GetLabels())) {
		return
	}
	p.cache.apply(change)
	if p.sim.snapshots {
		p.enqueueForSnapshots(object)
	}
	switch object := object.(type) {
	case *v1beta1.FlinkDeployment:
		p.enqueue(simRequest{controller: change.kind, name: change.name})
		p.enqueue(simRequest{controller: kindHealth, name: change.name})
		for _, job := range p.engine.jobsOn(p.ctx, object) {
			p.enqueue(simRequest{controller: v1beta1.KindSessionJob, name: job.Name})
		}
		p.enqueue(simRequest{"cascade", change.name, object.UID})
		if comesOrGoes {
			p.enqueue(simRequest{controller: "keeper", name: change.name})
		}
	case *v1beta1.FlinkSessionJob:
		p.enqueue(simRequest{controller: change.kind, name: change.name})
		p.enqueue(simRequest{controller: kindSessionJobHealth, name: change.name})
		for _, id := range p.cascade().clusterWithWork(p.ctx, object) {
			p.enqueue(simRequest{"cascade", id.Name, id.UID})
		}
	case *v1beta1.FlinkStateSnapshot:
	default:
		if comesOrGoes || change.kind == "Pod" || change.kind == "Deployment" {
			p.enqueue(simRequest{controller: v1beta1.KindDeployment, name: object.GetLabels()[flink.LabelApp]})
		}
		if comesOrGoes && change.kind == "ConfigMap" {
			p.enqueue(simRequest{controller: "keeper", name: object.GetLabels()[flink.LabelApp]})
		}
	}
}

func (p *simProcess) enqueueForSnapshots(object client.Object) {
	switch object := object.(type) {
	case *v1beta1.FlinkStateSnapshot:
		p.enqueue(simRequest{controller: v1beta1.KindSnapshot, name: object.Name})
		if target, named := targetOf(object); named {
			p.enqueue(simRequest{controller: "schedule " + target.kind, name: target.Name})
		}
	case v1beta1.Object:
		p.enqueue(simRequest{controller: "schedule " + simKindOf(object), name: object.GetName()})
	}
}

// step does one thing that the process could do next, and reports false if there is none.
func (p *simProcess) step() bool {
	s, now := p.sim, p.sim.flink.Now()
	if at := slices.IndexFunc(p.backlog, func(change simChange) bool { return !now.Before(s.staleUntil[change.kind]) }); at >= 0 && (!s.slowNode || s.random.IntN(4) > 0) {
		change := p.backlog[at]
		p.backlog = slices.Delete(p.backlog, at, at+1)
		p.deliver(change)
		return true
	}
	ready := slices.DeleteFunc(slices.Clone(p.tasks), func(task *simTask) bool { return now.Before(task.blockedUntil) })
	if len(ready)+len(p.queue) == 0 {
		return false
	}
	if choice := s.random.IntN(len(ready) + len(p.queue)); choice >= len(ready) {
		request := p.queue[choice-len(ready)]
		p.queue = slices.Delete(p.queue, choice-len(ready), choice-len(ready)+1)
		p.pass(request)
	} else {
		p.current = ready[choice]
		if _, more := p.current.resume(); !more {
			p.tasks = slices.DeleteFunc(p.tasks, func(task *simTask) bool { return task == p.current })
		}
		p.current = nil
	}
	return true
}

func (p *simProcess) cascade() cascade {
	return cascade{client: p.engine.client, live: p.engine.live, events: p.engine.events}
}

func (p *simProcess) pass(request simRequest) {
	var again time.Duration
	var err error
	switch key := (client.ObjectKey{Namespace: simNamespace, Name: request.name}); request.controller {
	case "cascade":
		result, failure := p.cascade().Reconcile(p.ctx, clusterID{key, request.uid})
		again, err = result.RequeueAfter, failure
	case "keeper":
		err = p.engine.dropKeepers(p.ctx, key)
	case kindHealth, kindSessionJobHealth:
		again, err = p.engine.healthPass(p.ctx, resourceID{request.controller, key})
	case v1beta1.KindSnapshot:
		again, err = p.engine.snapshotPass(p.ctx, resourceID{request.controller, key})
	case v1beta1.KindDeployment, v1beta1.KindSessionJob:
		again, err = p.engine.pass(p.ctx, resourceID{request.controller, key})
	default:
		again, err = p.engine.schedulePass(p.ctx, resourceID{strings.TrimPrefix(request.controller, "schedule "), key})
	}
	if err != nil {
		p.sim.logf("the pass over %s fails: %v", request.name, err)
		again = time.Second
	}
	if again > 0 {
		due := p.sim.flink.Now().Add(again)
		if at := slices.IndexFunc(p.timers, func(timer simTimer) bool { return timer.simRequest == request }); at < 0 {
			p.timers = append(p.timers, simTimer{request, due})
		} else if due.Before(p.timers[at].due) {
			p.timers[at].due = due
		}
	}
}

func (p *simProcess) fireTimers() {
	p.timers = slices.DeleteFunc(p.timers, func(timer simTimer) bool {
		due := !timer.due.After(p.sim.flink.Now())
		if due {
			p.enqueue(timer.simRequest)
		}
		return due
	})
}

// simCall is a kind of request.
type simCall int

const (
	simRead simCall = iota
	simWrite
	// simQuery asks Flink something, and simCommand tells it to do something.
	simQuery
	simCommand
)

// simFate is what becomes of a request.
type simFate int

const (
	simServed simFate = iota
	simCrashBefore
	simCrashAfter
	simRequestLost
	simReplyLost
)

var errSimLost = errors.New("the connection was lost")

// call is the gate through which every request goes.
func (p *simProcess) call(ctx context.Context, kind simCall, what string, do func() error) error {
	if p.current != nil && !p.dead {
		p.current.yield(struct{}{})
	}
	if p.dead || errors.Is(ctx.Err(), context.Canceled) {
		return context.Canceled
	}
	s := p.sim
	if p.current == nil && kind >= simQuery {
		s.failf("a pass waits for Flink: %s", what)
	}
	s.calls[kind]++
	fate, err := s.fate(kind, what), errSimLost
	if fate != simCrashBefore && fate != simRequestLost {
		if kind == simWrite || kind == simCommand {
			s.logf("  %s", what)
		}
		err = do()
	}
	if kind == simCommand {
		s.afterFlink()
	}
	switch fate {
	case simServed:
		return err
	case simCrashBefore, simCrashAfter:
		p.dead = true
	default:
	}
	s.logf("FAULT: %s %s", []string{"", "crash before", "crash after", "request lost:", "reply lost:"}[fate], what)
	return errSimLost
}

// RoundTrip reaches the JobManager in the pod that the request names.
func (p *simProcess) RoundTrip(request *http.Request) (response *http.Response, err error) {
	s, kind := p.sim, simCommand
	if request.Method == http.MethodGet {
		kind = simQuery
	}
	find := func() *simContainer {
		if at := slices.IndexFunc(s.containers, func(c *simContainer) bool { return c.ip == request.URL.Hostname() }); at >= 0 {
			return s.containers[at]
		}
		return &simContainer{}
	}
	hangs := s.hung != "" && find().cluster == s.hung
	if hangs && p.current != nil {
		p.current.blockedUntil = s.flink.Now().Add(pollTimeout)
	}
	err = p.call(request.Context(), kind, request.Method+" "+request.URL.Path, func() error {
		jobManager := find().flink
		switch {
		case hangs:
			return context.DeadlineExceeded
		case jobManager == nil:
			return errors.New("connection refused")
		}
		// Deadlines are on the wall clock, which a schedule must not depend on.
		response, err = jobManager.RoundTrip(request.WithContext(context.Background())) //nolint:bodyclose // The caller does.
		return err
	})
	if err != nil {
		return nil, err
	}
	return response, nil
}

func (p *simProcess) openJar(_ context.Context, request artifact.Request) (io.ReadCloser, error) {
	if p.sim.missingJars[request.URI] {
		return nil, artifact.StatusError(http.StatusNotFound)
	}
	return io.NopCloser(strings.NewReader(request.URI)), nil
}

// Eventf records an event.
func (p *simProcess) Eventf(object, _ runtime.Object, _, reason, _, note string, args ...any) {
	if !p.dead {
		p.sim.events = append(p.sim.events, object.(client.Object).GetName()+" "+reason+": "+fmt.Sprintf(note, args...))
	}
}
