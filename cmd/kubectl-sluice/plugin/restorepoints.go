package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/render"
	"github.com/sluice-operator/sluice/internal/text"
	"github.com/sluice-operator/sluice/internal/toolbox"
	"github.com/sluice-operator/sluice/reconcile/storage"
)

// restorePoint is an item of `restore-points`. Scripts read its JSON.
type restorePoint struct {
	Type  v1beta1.RestoreSource `json:"type"`
	Path  string                `json:"path"`
	Time  time.Time             `json:"time"`
	Bytes int64                 `json:"bytes"`
	// MayBeForeign means that another job may have written the savepoint.
	MayBeForeign bool `json:"mayBeForeign"`
}

const (
	cleanupTimeout = 20 * time.Second
	// answerLines is enough of a log's end to hold the answer, whatever the JVM printed as it ended.
	answerLines = 100
)

func (p *plugin) restorePointsCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "restore-points NAME",
		Short: "List a job's savepoints and checkpoints in storage",
		Long: `List the complete savepoints and checkpoints of all runs of a job, the newest first.
It reads the job's storage from a short-lived pod, which has the image and the service account of the JobManager.`,
	}
	limit := p.addListFlags(command)
	p.addOutputFlag(command)
	p.addTimeoutFlag(command)
	return p.onTarget(command, func(ctx context.Context, t *target) error {
		points, err := p.restorePoints(ctx, t, *limit)
		if err != nil {
			return err
		}
		return p.print(map[string][]restorePoint{"items": points}, func(out io.Writer) { writePoints(out, points) })
	})
}

func (p *plugin) addListFlags(command *cobra.Command) (limit *int) {
	command.Flags().StringVar(&p.defaultsFile, "defaults", "",
		"`file` with the administrator's Flink configuration, if a suspended application needs it to reach its storage")
	return command.Flags().Int("limit", 20, "the most restore points to list")
}

func writePoints(out io.Writer, points []restorePoint) {
	for i, point := range points {
		if i == 0 {
			row(out, "#", "TYPE", "AGE", "SIZE", "PATH")
		}
		path := point.Path
		if point.MayBeForeign {
			path += " (may be another job's)"
		}
		row(out, i+1, point.Type, age(point.Time), size(point.Bytes), path)
	}
}

func (p *plugin) restorePoints(ctx context.Context, t *target, limit int) ([]restorePoint, error) {
	if err := cmp.Or(t.requireJob(), t.noCluster); err != nil {
		return nil, err
	}
	if limit < 1 {
		return nil, errors.New("--limit must be at least 1")
	}
	if t.Status.Sluice == nil {
		return nil, fmt.Errorf("Sluice has not acted on %s, so it does not know its runs", t)
	}
	task := storage.ListTask(t.Workload, limit)
	if task == nil {
		return nil, fmt.Errorf("%s sets neither %s nor %s. If the administrator's defaults do, give those with --defaults",
			t, flink.KeyCheckpointDir, flink.KeySavepointDir)
	}
	answer, err := p.askToolbox(ctx, t, task)
	if err != nil {
		return nil, err
	}
	points := []restorePoint{}
	for _, found := range answer.Points {
		point := restorePoint{
			Type: v1beta1.RestoreCheckpoint, Path: found.Path, Time: time.UnixMilli(found.Written).UTC(),
			Bytes: found.Bytes, MayBeForeign: found.MayBeForeign,
		}
		if found.Savepoint {
			point.Type = v1beta1.RestoreSavepoint
		}
		points = append(points, point)
	}
	switch len(points) {
	case 0:
		p.say("The job's directories hold no complete savepoint or checkpoint of it.")
	case limit:
		p.say("These are the newest %d. Raise --limit to see any older ones.", limit)
	}
	return points, nil
}

// askToolbox runs a toolbox pod, and deletes it afterwards. The pod owns its ConfigMap, and the cluster owns the pod.
func (p *plugin) askToolbox(ctx context.Context, t *target, task *storage.Task) (toolbox.Answer, error) {
	name := text.NamePrefix(t.deployment.Name, 40) + "-restore-points-" + rand.String(5)
	pod := render.LoggingToolboxPod(task.Cluster, name, task.Request)
	pod.Name = name
	pod.OwnerReferences = []metav1.OwnerReference{{
		APIVersion: v1beta1.GroupVersion.String(), Kind: v1beta1.KindDeployment, Name: t.deployment.Name, UID: t.deployment.UID,
	}}
	if err := p.on(p.core.Post(), "pods").Body(pod).Do(ctx).Into(pod); err != nil {
		return toolbox.Answer{}, err
	}
	defer p.deletePod(ctx, name)
	configMap := render.ToolboxConfigMap(task.Cluster, name, task.Request)
	configMap.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "Pod", Name: name, UID: pod.UID}}
	if err := p.on(p.core.Post(), "configmaps").Body(configMap).Do(ctx).Error(); err != nil {
		return toolbox.Answer{}, err
	}

	err := p.waitFor(ctx, func(ctx context.Context) (string, bool, error) {
		pod = &corev1.Pod{}
		if err := p.on(p.core.Get(), "pods").Name(name).Do(ctx).Into(pod); err != nil {
			return "", false, err
		}
		// A proxy that a service mesh has added would keep the pod running.
		if mainContainer(pod).State.Terminated != nil {
			return "", true, nil
		}
		if pod.Status.Phase == corev1.PodFailed {
			return "", false, failed("the pod %s has failed. %s", name, t.Redact(podProgress(pod)))
		}
		return fmt.Sprintf("Reading the storage in the pod %s. %s", name, t.Redact(podProgress(pod))), false, nil
	})
	if err != nil {
		return toolbox.Answer{}, err
	}
	log, err := p.readLog(ctx, logSource{pod: name, container: flink.MainContainer}, answerLines)
	if err != nil {
		return toolbox.Answer{}, err
	}
	answer := toolbox.ParseAnswers(log)[0]
	if !answer.Done {
		ended := mainContainer(pod).State.Terminated
		cause := fmt.Sprintf("the toolbox ended with exit code %d (%s). %s", ended.ExitCode, ended.Reason, ended.Message)
		return answer, failed("the storage cannot be read: %s", t.Redact(cmp.Or(answer.Failure, cause)))
	}
	return answer, nil
}

// deletePod also works after an interruption.
func (p *plugin) deletePod(ctx context.Context, name string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
	defer cancel()
	if err := p.on(p.core.Delete(), "pods").Name(name).Do(ctx).Error(); err != nil && !apierrors.IsNotFound(err) {
		p.say("Warning: the pod %s is left: %v", name, err)
	}
}

// podProgress says what keeps a pod from its work, or returns "".
func podProgress(pod *corev1.Pod) string {
	for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if state := container.State; hasCrashed(state) {
			return fmt.Sprintf("The container %s ended with exit code %d.", container.Name, state.Terminated.ExitCode)
		} else if state.Waiting != nil {
			return state.Waiting.Reason + " " + state.Waiting.Message
		}
	}
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse {
			return condition.Message
		}
	}
	return pod.Status.Message
}
