package simulation

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/sluice-operator/sluice/internal/artifact"
	"github.com/sluice-operator/sluice/reconcile/observe"
)

// requestKind says where a request goes, and whether it changes anything.
type requestKind int

const (
	kubeRead requestKind = iota
	kubeWrite
	// flinkQuery asks Flink something, and flinkCommand tells it to do something.
	flinkQuery
	flinkCommand
)

// requestFault is what goes wrong with a request.
type requestFault int

const (
	noFault requestFault = iota
	crashBefore
	crashAfter
	requestLost
	replyLost
)

// faultNames are the faults as the trace shows them.
var faultNames = map[requestFault]string{
	crashBefore: "crash before",
	crashAfter:  "crash after",
	requestLost: "request lost:",
	replyLost:   "reply lost:",
}

var errConnectionLost = errors.New("the connection was lost")

// call makes a request, with the fault that the schedule chooses for it. Every request of the controller comes here.
func (p *process) call(ctx context.Context, kind requestKind, what string, do func() error) error {
	if p.current != nil && !p.dead {
		p.current.yield(struct{}{})
	}
	if p.dead || errors.Is(ctx.Err(), context.Canceled) {
		return context.Canceled
	}
	w := p.world
	if p.current == nil && kind >= flinkQuery {
		w.failf("a reconcile waits for Flink: %s", what)
	}
	w.calls[kind]++
	if kind == flinkCommand {
		w.commands = append(w.commands, what)
	}
	fault := noFault
	if w.chooseFault != nil {
		fault = w.chooseFault(kind, what)
	}
	var err error
	if fault != crashBefore && fault != requestLost {
		if kind == kubeWrite || kind == flinkCommand {
			w.logf("  %s", what)
		}
		err = do()
	}
	if kind == flinkCommand {
		w.afterFlink()
	}
	switch fault {
	case noFault:
		return err
	case crashBefore, crashAfter:
		p.dead = true
	default:
	}
	w.logf("FAULT: %s %s", faultNames[fault], what)
	return errConnectionLost
}

// RoundTrip reaches the JobManager in the pod that the request names.
func (p *process) RoundTrip(request *http.Request) (response *http.Response, err error) {
	w := p.world
	kind := flinkCommand
	if request.Method == http.MethodGet {
		kind = flinkQuery
	}
	find := func() *flinkContainer {
		for _, container := range w.containers {
			if container.ip == request.URL.Hostname() {
				return container
			}
		}
		return &flinkContainer{}
	}
	hangs := w.hungCluster != "" && find().cluster == w.hungCluster
	if hangs && p.current != nil {
		p.current.blockedUntil = w.flink.Now().Add(observe.PollTimeout)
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
		request := request.WithContext(context.Background())
		response, err = jobManager.RoundTrip(request) //nolint:bodyclose // The caller closes it.
		return err
	})
	if err != nil {
		return nil, err
	}
	return response, nil
}

func (p *process) openJar(_ context.Context, request artifact.Request) (io.ReadCloser, error) {
	if p.world.missingJars[request.URI] {
		return nil, artifact.StatusError(http.StatusNotFound)
	}
	if p.world.checkDownload != nil {
		if err := p.world.checkDownload(request); err != nil {
			return nil, err
		}
	}
	return io.NopCloser(strings.NewReader(request.URI)), nil
}

// onRequest calls decide for the fault of the first request whose description holds that text.
func (w *world) onRequest(part string, decide func() requestFault) {
	w.chooseFault = func(_ requestKind, what string) requestFault {
		if !strings.Contains(what, part) {
			return noFault
		}
		w.chooseFault = nil
		return decide()
	}
}
