package simulation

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
	"github.com/sluice-operator/sluice/reconcile"
	"github.com/sluice-operator/sluice/reconcile/controller"
	"github.com/sluice-operator/sluice/reconcile/controller/cascade"
	"github.com/sluice-operator/sluice/reconcile/observe"
	"github.com/sluice-operator/sluice/reconcile/task"
	"github.com/sluice-operator/sluice/webhook/admission"
	"github.com/sluice-operator/sluice/webhook/rules"
)

// simProcess is one life of the controller. Its background work runs in coroutines that give way before each
// request, so that the seed decides what happens in between.
type simProcess struct {
	sim  *sim
	ctx  context.Context
	dead bool

	watches     []func(simChange)
	reconcilers map[string]func(simRequest) (time.Duration, error)

	cache simStore
	// backlog holds the events that the cache has yet to see. Each kind's are in order, and the kinds are not.
	backlog []simChange
	queue   []simRequest
	timers  []simTimer
	tasks   []*simTask
	// current is nil during a pass.
	current *simTask
}

// simRequest is an item in the work queue of a controller.
type simRequest struct {
	controller string
	// request is a controller.Request, or a cascade.Request.
	request any
	name    string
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
	p.reconcilers = map[string]func(simRequest) (time.Duration, error){}
	cached := simClient{process: p}
	live := simClient{process: p, live: true}
	controllers := reconcile.Controllers(reconcile.Dependencies{
		Process: task.Process{
			Context: p.ctx,
			Now:     s.flink.Now,
			Go:      p.spawn,
			Enqueue: func(name string, resource types.NamespacedName) {
				p.enqueue(simRequest{name, controller.Request{NamespacedName: resource}, resource.Name})
			},
		},
		Client:  cached,
		Live:    live,
		Events:  p,
		PodLog:  func(context.Context, *corev1.Pod, string, bool) string { return "" },
		Flink:   p,
		OpenJar: p.openJar,
		Validator: admission.Validator{
			Installation: rules.Installation{Defaults: s.defaults},
			Source:       simFacts{(&admission.FileSet{}).SourceFor(""), s.api},
		},
		RandomID:           func() string { return fmt.Sprintf("%016x%016x", s.random.Uint64(), s.random.Uint64()) },
		Defaults:           s.defaults,
		TakeoverNamespaces: s.takeoverNamespaces,
	})
	cascading := &cascade.Reconciler{Client: cached, Live: live, Events: p}
	for _, c := range controllers {
		if c.Name == observe.DeletionGuardComponent { // TEMPORARY ORDER
			addController(p, cascading.Controller(), func(request cascade.Request) string { return request.Name })
		}
		addController(p, c, func(request controller.Request) string { return request.Name })
	}
	for _, kind := range simKinds {
		for _, object := range s.api.simStore[kind] {
			p.deliver(simChange{kind, object.GetName(), nil, object})
		}
	}
	s.process = p
}

// addController runs a controller from the same description as the manager does.
func addController[R comparable](p *simProcess, c controller.Controller[R], nameOf func(R) string) {
	p.reconcilers[c.Name] = func(item simRequest) (time.Duration, error) {
		return c.Reconciler.Reconcile(p.ctx, item.request.(R))
	}
	ofSnapshots := strings.Contains(c.Name, "snapshot")
	for _, watch := range c.Watches {
		kind := simKindOf(watch.Object)
		p.watches = append(p.watches, func(change simChange) {
			isUpdate := change.before != nil && change.after != nil
			if change.kind != kind || isUpdate && watch.IgnoreUpdates || ofSnapshots && !p.sim.snapshots {
				return
			}
			for _, request := range watch.Requests(p.ctx, cmp.Or(change.after, change.before)) {
				p.enqueue(simRequest{c.Name, request, nameOf(request)})
			}
		})
	}
}

// spawn survives only the panics that a test brings about. Any other ends the schedule.
func (p *simProcess) spawn(work func()) {
	coroutine := &simTask{}
	coroutine.resume, coroutine.stop = iter.Pull(func(yield func(struct{}) bool) {
		defer func() {
			if value := recover(); value != nil && value != (simBug{}) {
				panic(value)
			}
		}()
		coroutine.yield = yield
		work()
	})
	p.tasks = append(p.tasks, coroutine)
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

// deliver updates the cache, and hands the event to the controllers' watches.
func (p *simProcess) deliver(change simChange) {
	object := cmp.Or(change.after, change.before)
	if _, ours := object.(v1beta1.Object); !ours && !observe.FlinkLabels.Matches(labels.Set(object.GetLabels())) {
		return
	}
	p.cache.apply(change)
	for _, watch := range p.watches {
		watch(change)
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

func (p *simProcess) pass(request simRequest) {
	again, err := p.reconcilers[request.controller](request)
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
		p.current.blockedUntil = s.flink.Now().Add(observe.PollTimeout)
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
	if p.sim.checkDownload != nil {
		if err := p.sim.checkDownload(request); err != nil {
			return nil, err
		}
	}
	return io.NopCloser(strings.NewReader(request.URI)), nil
}

// Eventf records an event.
func (p *simProcess) Eventf(object, _ runtime.Object, _, reason, _, note string, args ...any) {
	if !p.dead {
		p.sim.events = append(p.sim.events, object.(client.Object).GetName()+" "+reason+": "+fmt.Sprintf(note, args...))
	}
}
