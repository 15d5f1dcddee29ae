package plugin

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"

	"github.com/sluice-operator/sluice/internal/flink"
)

// logSource is one run of one container.
type logSource struct {
	pod, container string
	// previous is the run before the container's last restart.
	previous bool
	// crash is nil unless the run has failed.
	crash *corev1.ContainerStateTerminated
}

func (p *plugin) logsCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "logs NAME",
		Short: "Print the JobManager's log",
		Long: `Print the JobManager's log. If a container has crashed, its log comes first.
For a session job, it is the log of the session cluster. With several pods, each line begins with its pod's name.`,
	}
	taskManagers := command.Flags().Bool("taskmanagers", false, "print the TaskManagers' logs instead")
	follow := command.Flags().BoolP("follow", "f", false, "keep printing, until the containers that run now have ended")
	tail := command.Flags().Int("tail", -1, "number of last `lines` of each log, or -1 for all")
	return p.onTarget(command, func(ctx context.Context, t *target) error {
		if t.cluster == nil {
			return t.noCluster
		}
		role := flink.JobManager
		if *taskManagers {
			role = flink.TaskManager
		}
		pods, err := p.pods(ctx, t.cluster.Name, string(role))
		if err != nil {
			return err
		}
		pods = slices.DeleteFunc(pods, func(pod corev1.Pod) bool { return logSources(&pod) == nil })
		if len(pods) == 0 {
			return failed("%s has no %s that has started. %s", t, role, summarize(t.named).explanation())
		}
		return p.printLogs(ctx, pods, *tail, *follow)
	})
}

// logSources returns a pod's logs in the order in which to read them. Of the containers besides Flink's, only one that
// is down after a crash counts.
func logSources(pod *corev1.Pod) (sources []logSource) {
	for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		isMain := container.Name == flink.MainContainer
		now, last := container.State, container.LastTerminationState
		source := logSource{pod: pod.Name, container: container.Name}
		switch {
		case hasCrashed(now):
			source.crash = now.Terminated
			sources = append(sources, source)
			continue
		case now.Waiting != nil && last.Terminated != nil && (isMain || hasCrashed(last)), isMain && hasCrashed(last):
			sources = append(sources, logSource{pod.Name, container.Name, true, last.Terminated})
		}
		if isMain && now.Waiting == nil {
			sources = append(sources, source)
		}
	}
	return sources
}

func hasCrashed(state corev1.ContainerState) bool {
	return state.Terminated != nil && state.Terminated.ExitCode != 0
}

func (p *plugin) logRequest(source logSource, tail int) *rest.Request {
	request := p.on(p.core.Get(), "pods").Name(source.pod).SubResource("log").
		Param("container", source.container).
		Param("previous", strconv.FormatBool(source.previous))
	if tail >= 0 {
		request.Param("tailLines", strconv.Itoa(tail))
	}
	return request
}

// printLogs prints one pod after the other, or all at once if it follows them.
func (p *plugin) printLogs(ctx context.Context, pods []corev1.Pod, tail int, follow bool) error {
	var printing sync.Mutex
	var group sync.WaitGroup
	failures := make([]error, len(pods))
	for i, pod := range pods {
		prefix := ""
		if len(pods) > 1 {
			prefix = "[" + pod.Name + "] "
		}
		group.Go(func() {
			sources := logSources(&pod)
			for _, source := range sources {
				printing.Lock()
				if crash := source.crash; crash != nil {
					p.say("The container %s of %s ended %s ago with exit code %d (%s). Its log:",
						source.container, pod.Name, age(crash.FinishedAt.Time), crash.ExitCode, crash.Reason)
				} else if len(sources) > 1 {
					p.say("The present log of %s:", pod.Name)
				}
				printing.Unlock()
				request := p.logRequest(source, tail).Param("follow", strconv.FormatBool(follow && source.crash == nil))
				failures[i] = errors.Join(failures[i], eachLine(ctx, request, func(line string) {
					printing.Lock()
					defer printing.Unlock()
					fmt.Fprintln(p.stdout, prefix+line)
				}))
			}
		})
		if !follow {
			group.Wait()
		}
	}
	group.Wait()
	if follow && errors.Is(ctx.Err(), context.Canceled) {
		return nil // That is how a user ends it.
	}
	return errors.Join(failures...)
}

func eachLine(ctx context.Context, request *rest.Request, use func(string)) error {
	stream, err := request.Stream(ctx)
	if err != nil {
		return err
	}
	defer stream.Close()
	for reader := bufio.NewReader(stream); ; {
		line, err := reader.ReadString('\n')
		if line != "" {
			use(strings.TrimSuffix(line, "\n"))
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// readLog returns the last lines of a log.
func (p *plugin) readLog(ctx context.Context, source logSource, tail int) (string, error) {
	var log strings.Builder
	err := eachLine(ctx, p.logRequest(source, tail), func(line string) { log.WriteString(line + "\n") })
	return log.String(), err
}
