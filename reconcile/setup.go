package reconcile

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/sluice-operator/sluice/internal/artifact"
	"github.com/sluice-operator/sluice/internal/flink/rest"
	"github.com/sluice-operator/sluice/webhook/admission"
)

// Options configure the reconciler.
type Options struct {
	// Validator checks a spec again before it is acted on. Its Source should read live, and it needs no Prober.
	Validator admission.Validator
	Artifacts *artifact.Client
	// TakeoverNamespaces are those in which resources that another operator has run are adopted without a label.
	TakeoverNamespaces []string
	// Leads reports whether this replica's lease still runs. It is nil without leader election.
	Leads func() bool
}

// Add runs the controllers of the Flink kinds on the leader, as soon as the installed CRDs can hold their status.
func Add(mgr manager.Manager, options Options) error {
	pods, err := kubernetes.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return err
	}
	api, err := fencedClient(mgr, options.Leads)
	if err != nil {
		return err
	}
	return mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
		if !awaitCRDs(ctx, mgr.GetAPIReader()) {
			return nil
		}
		var queues queues
		e := &engine{
			client: api, live: mgr.GetAPIReader(), gatherer: options.Validator, flink: fence{rest.NewTransport(), options.Leads},
			openJar: options.Artifacts.Open, podLog: logReader(pods), events: mgr.GetEventRecorder("sluice"),
			takeoverNamespaces: options.TakeoverNamespaces, turns: &turns{free: inspectionsAtOnce},
			now: time.Now, nonce: randomID, spawn: inBackground(ctx), wake: queues.wake,
		}
		defer countResources(mgr.GetClient())()
		if err := e.addControllers(mgr, &queues); err != nil {
			return err
		}
		<-ctx.Done()
		return nil
	}))
}

func randomID() string {
	id := make([]byte, 16)
	rand.Read(id)
	return hex.EncodeToString(id)
}

// logReader returns the end of a container's log, or "" if that cannot be read.
func logReader(pods kubernetes.Interface) func(context.Context, *corev1.Pod, string, bool) string {
	return func(ctx context.Context, pod *corev1.Pod, container string, previous bool) string {
		ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
		defer cancel()
		log, err := pods.CoreV1().Pods(pod.Namespace).GetLogs(pod.Name, &corev1.PodLogOptions{
			Container: container, Previous: previous, TailLines: ptr.To[int64](300), LimitBytes: ptr.To[int64](256 << 10),
		}).DoRaw(ctx)
		if err != nil {
			return ""
		}
		return string(log)
	}
}
