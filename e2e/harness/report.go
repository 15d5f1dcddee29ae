package harness

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const reportedLogLines = 60

// Report prints what may explain a failure: the objects, events and logs of the scenario's namespace, and those of
// the namespace in which Sluice runs.
func (s *Scenario) Report(sluiceNamespace string) {
	var text strings.Builder
	s.describe(&text)
	if s.Namespace != sluiceNamespace {
		s.In(sluiceNamespace).describe(&text)
	}
	s.T.Log(text.String())
}

func (s *Scenario) describe(text *strings.Builder) {
	section := func(title, body string) {
		fmt.Fprintf(text, "\n=== %s: %s\n%s", s.Namespace, title, body)
	}
	get := func(title string, args ...string) {
		result := s.TryKubectl(append([]string{"get", "--ignore-not-found"}, args...)...)
		section(title, result.Stdout+result.Stderr)
	}
	get("objects", "deployments,jobs,pods,services,configmaps", "--output=wide")
	get("events", "events", "--sort-by=.lastTimestamp")

	// The test's own context has ended by the time it cleans up.
	ctx := context.Background()
	for _, object := range s.flinkObjects(ctx, client.InNamespace(s.Namespace)) {
		section(object.GetKind()+" "+object.GetName(), toYAML(&object))
	}
	var pods corev1.PodList
	if err := s.Client.List(ctx, &pods, client.InNamespace(s.Namespace)); err != nil {
		section("pods", err.Error())
	}
	for _, pod := range pods.Items {
		for _, container := range append(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses...) {
			for _, previous := range []bool{true, false} {
				if previous && container.RestartCount == 0 {
					continue
				}
				options := &corev1.PodLogOptions{
					Container: container.Name, Previous: previous, TailLines: ptr.To[int64](reportedLogLines),
				}
				logs, err := s.Clientset.CoreV1().Pods(s.Namespace).GetLogs(pod.Name, options).DoRaw(ctx)
				if err != nil {
					logs = []byte(err.Error())
				}
				section(fmt.Sprintf("log of %s/%s (previous run: %t)", pod.Name, container.Name, previous), string(logs))
			}
		}
	}
}
