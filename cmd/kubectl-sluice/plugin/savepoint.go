package plugin

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/text"
)

func (p *plugin) savepointCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "savepoint NAME",
		Short: "Take a savepoint, and print its path",
		Long: `Take a savepoint of a running job, wait for it, and print its path.
It creates a FlinkStateSnapshot. Deleting that deletes the savepoint's files.`,
	}
	dir := command.Flags().String("dir", "", "`directory` to write into (default the job's savepoint directory)")
	format := command.Flags().String("format", "canonical", "canonical or native")
	formats := cobra.FixedCompletions([]string{"canonical", "native"}, cobra.ShellCompDirectiveNoFileComp)
	cobra.CheckErr(command.RegisterFlagCompletionFunc("format", formats))
	p.addOutputFlag(command)
	p.addTimeoutFlag(command)
	return p.onTarget(command, func(ctx context.Context, t *target) error {
		spec := &v1beta1.SavepointSpec{Path: *dir, FormatType: v1beta1.SavepointFormat(strings.ToUpper(*format))}
		if spec.FormatType != v1beta1.FormatCanonical && spec.FormatType != v1beta1.FormatNative {
			return fmt.Errorf("--format: %q is neither canonical nor native", *format)
		}
		return p.takeSavepoint(ctx, t, spec)
	})
}

func (p *plugin) takeSavepoint(ctx context.Context, t *target, spec *v1beta1.SavepointSpec) error {
	if err := t.requireJob(); err != nil {
		return err
	}
	// The snapshot would wait for the job, and be taken at a time that nobody expects.
	if t.Status.JobStatus.State != v1beta1.StateRunning {
		return failed("the job of %s does not run. %s", t, summarize(t.named).explanation())
	}
	snapshot := &v1beta1.FlinkStateSnapshot{
		ObjectMeta: metav1.ObjectMeta{GenerateName: t.runner.GetName() + "-savepoint-"},
		Spec: v1beta1.FlinkStateSnapshotSpec{
			JobReference: &v1beta1.JobReference{Kind: kindOf(t.runner), Name: t.runner.GetName()},
			Savepoint:    spec,
			BackoffLimit: new(int32(0)),
		},
	}
	if err := p.on(p.flink.Post(), resourceOf(v1beta1.KindSnapshot)).Body(snapshot).Do(ctx).Into(snapshot); err != nil {
		return err
	}
	p.say("Created flinkstatesnapshot/%s.", snapshot.Name)

	err := p.waitFor(ctx, func(ctx context.Context) (string, bool, error) {
		object, err := p.get(ctx, v1beta1.KindSnapshot, snapshot.Name)
		if err != nil {
			return "", false, err
		}
		snapshot = object.(*v1beta1.FlinkStateSnapshot)
		progress := summarize(snapshot).explanation()
		switch snapshot.Status.State {
		case v1beta1.SnapshotCompleted:
			return "", true, nil
		case v1beta1.SnapshotFailed, v1beta1.SnapshotAbandoned:
			if len(snapshot.Status.Conditions) == 0 {
				progress = cmp.Or(snapshot.Status.Error, string(snapshot.Status.State)) // The Apache operator sets none.
			}
			return "", false, failed("no savepoint was taken. %s", progress)
		default:
			return progress, false, nil
		}
	})
	if err != nil {
		return err
	}
	result := map[string]string{"snapshot": snapshot.Name, "path": snapshot.Status.Path}
	return p.print(result, func(out io.Writer) { fmt.Fprintln(out, text.Printable(snapshot.Status.Path)) })
}
