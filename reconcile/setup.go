package reconcile

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink/resttls"
	"github.com/sluice-operator/sluice/internal/panics"
	"github.com/sluice-operator/sluice/reconcile/controller"
	"github.com/sluice-operator/sluice/reconcile/controller/cascade"
	"github.com/sluice-operator/sluice/reconcile/controller/shard"
	"github.com/sluice-operator/sluice/reconcile/env"
	"github.com/sluice-operator/sluice/reconcile/monitor"
	"github.com/sluice-operator/sluice/reconcile/task"
)

const (
	// maxLiveReads bounds the load on the API server, and the memory, when thousands of resources change at once.
	maxLiveReads = 24
	// parallelRequests is how many requests one live read has under way. A JobManager has as many threads to answer.
	parallelRequests = 4
)

// AddCascade adds the one controller of gate-only mode. The manager's cache needs kube.IndexSessionJobs.
func AddCascade(mgr manager.Manager, options env.Options) error {
	api, err := leaderOnlyClient(mgr, options.IsLeader)
	if err != nil {
		return err
	}
	return newCascade(mgr, options, api).AddTo(mgr, options.Liveness)
}

func newCascade(mgr manager.Manager, options env.Options, api client.Client) controller.Controller[cascade.Request] {
	events := mgr.GetEventRecorder(reportingController)
	return cascade.New(&env.Env{Options: options, Client: api, Live: mgr.GetAPIReader(), Events: events})
}

// Add adds the controllers of full mode. They run on the leader, and all but the cascade wait until the installed CRDs
// can hold their statuses. The manager's cache needs kube.IndexSessionJobs.
func Add(mgr manager.Manager, options env.Options) error {
	clientset, err := kubernetes.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return err
	}
	api, err := leaderOnlyClient(mgr, options.IsLeader)
	if err != nil {
		return err
	}
	var queues controller.Queues
	events := eventRecorder{mgr.GetEventRecorder(reportingController), api}
	filter := shard.NewFilter(&env.Env{
		Options: options,
		Process: task.Process{Now: time.Now, Enqueue: queues.Enqueue},
		Client:  api,
		Live:    mgr.GetAPIReader(),
		Events:  events,
	})
	clusterOf := func(request cascade.Request) types.NamespacedName { return request.NamespacedName }
	if err := shard.ApplyTo(filter, newCascade(mgr, options, api), clusterOf).AddTo(mgr, options.Liveness); err != nil {
		return err
	}
	return mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
		if !waitForCRDs(ctx, mgr.GetAPIReader(), options.Shards.HasNamed()) {
			return nil
		}
		collector := &monitor.Collector{
			Cache:    api,
			Recorder: monitor.NewRecorder(),
			Holds:    filter.Holds,
			IsLeader: options.IsLeader,
		}
		controllers := Controllers(&env.Env{
			Options: options,
			Process: task.Process{
				Context:  ctx,
				Now:      time.Now,
				Go:       panics.Go,
				Parallel: parallel,
				Sleep:    time.Sleep, //nolint:forbidigo // Background work paces its requests with it.
				Enqueue:  queues.Enqueue,
			},
			Client:   api,
			Live:     mgr.GetAPIReader(),
			Events:   events,
			PodLog:   podLogReader(clientset),
			Flink:    leaderOnlyTransport{resttls.NewTransport(options.TLS), options.IsLeader},
			RandomID: randomID,
			Limiter:  task.NewLimiter(maxLiveReads),
			Metrics:  collector.Recorder,

			RecordExceptions: exceptionRecorder{api, mgr.GetAPIReader()}.recordInBackground,
		})
		for i, c := range controllers {
			controllers[i] = filter.Apply(c)
		}
		controllers = append(controllers, shard.New(filter, v1beta1.KindDeployment), shard.New(filter, v1beta1.KindBlueGreen))
		start := func(ofBlueGreen bool) (err error) {
			for _, c := range controllers {
				if (c.Kind == v1beta1.KindBlueGreen) == ofBlueGreen {
					err = errors.Join(err, c.AddTo(mgr, options.Liveness, queues.Source(c.Name)))
				}
			}
			return err
		}
		if err := start(false); err != nil {
			return err
		}
		// This fails only in tests, which run several servers in one process. The first of them has the metrics.
		if metrics.Registry.Register(collector) == nil {
			defer metrics.Registry.Unregister(collector)
		}
		if waitForBlueGreenCRD(ctx, mgr.GetAPIReader()) {
			if err := start(true); err != nil {
				return err
			}
			collector.HasBlueGreen.Store(true)
		}
		<-ctx.Done()
		return nil
	}))
}

func parallel(count int, work func(index int)) {
	workqueue.ParallelizeUntil(context.Background(), parallelRequests, count, work)
}

func randomID() string {
	id := make([]byte, 16)
	rand.Read(id)
	return hex.EncodeToString(id)
}

func podLogReader(clientset kubernetes.Interface) func(context.Context, *corev1.Pod, string, bool) string {
	return func(ctx context.Context, pod *corev1.Pod, container string, previous bool) string {
		ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
		defer cancel()
		log, err := clientset.CoreV1().Pods(pod.Namespace).GetLogs(pod.Name, &corev1.PodLogOptions{
			Container:  container,
			Previous:   previous,
			TailLines:  new(int64(300)),
			LimitBytes: new(int64(256 << 10)),
		}).DoRaw(ctx)
		if err != nil {
			return ""
		}
		return string(log)
	}
}
