package plugin

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/utils/ptr"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
)

func (p *plugin) restoreCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "restore NAME",
		Short: "Start a job from a savepoint or a checkpoint",
		Long: `Start a job from a savepoint or a checkpoint, and give up its newer state. A suspended job is resumed.
Without --from, it lists the restore points and asks for one. Sluice checks the path before it stops the job.`,
	}
	from := command.Flags().String("from", "", "`path` of the savepoint or checkpoint")
	confirmed := command.Flags().BoolP("yes", "y", false, "do not ask for confirmation. It needs --from")
	limit := p.addListFlags(command)
	return p.editCommand(command, func(ctx context.Context, t *target) (*edit, error) {
		err := t.requireJob()
		path := strings.TrimSpace(*from)
		answers := bufio.NewReader(p.stdin)
		switch {
		case err != nil:
		case path == "" && (*confirmed || command.Flags().Changed("from")):
			err = errors.New("give the path of the restore point with --from")
		case path == "":
			path, err = p.choosePoint(ctx, t, *limit, answers)
		}
		if err != nil {
			return nil, err
		}
		if job := t.Status.JobStatus; job.State == v1beta1.StateRunning && flink.IsCheckpointOf(path, job.JobID) {
			return nil, errors.New("that is a checkpoint of the job that runs, which Flink may delete at any moment. " +
				"Choose a savepoint, or suspend the job first")
		}
		e := restoreEdit(t, path)
		if !*confirmed {
			e.confirm = func() error {
				answer := strings.ToLower(p.ask(ctx, answers, fmt.Sprintf("Restore %s in %s? [y/N]", t, p.namespace)))
				if answer != "y" && answer != "yes" {
					return errors.New("not confirmed, so nothing was changed. In a script, give --yes")
				}
				return nil
			}
		}
		return e, nil
	})
}

func restoreEdit(t *target, path string) *edit {
	nonce := newNonce(jobOf(specOf(t.named)).SavepointRedeployNonce)
	job := fields{"initialSavepointPath": path, "savepointRedeployNonce": nonce}
	e := &edit{
		effect: fmt.Sprintf("The job starts from %s. It gives up all newer state, and may repeat its output since then.",
			t.Redact(path)),
		field:    "job.initialSavepointPath or job.savepointRedeployNonce",
		spec:     fields{"job": job},
		restores: true,
		holds: func(spec *v1beta1.CommonSpec) bool {
			job := jobOf(spec)
			return job.InitialSavepointPath == path && ptr.Deref(job.SavepointRedeployNonce, 0) == nonce && !isSuspended(spec)
		},
	}
	if isSuspended(specOf(t.named)) {
		job["state"] = v1beta1.JobRunning
	}
	if summarize(t.named).Reason == v1beta1.ReasonStateSurvives {
		// Only with this does a resource that was created again start from its initialSavepointPath.
		e.annotations = fields{v1beta1.AnnotationRecover: v1beta1.RecoverFresh}
	}
	return e
}

func (p *plugin) choosePoint(ctx context.Context, t *target, limit int, answers *bufio.Reader) (string, error) {
	points, err := p.restorePoints(ctx, t, limit)
	if err != nil {
		return "", err
	}
	if len(points) == 0 {
		return "", failed("there is nothing to choose from. Give a path with --from")
	}
	if err := writeTable(p.stderr, func(out io.Writer) { writePoints(out, points) }); err != nil {
		return "", err
	}
	answer := p.ask(ctx, answers, fmt.Sprintf("Start from which one? [1-%d]", len(points)))
	number, err := strconv.Atoi(answer)
	if err != nil || number < 1 || number > len(points) {
		return "", fmt.Errorf("%q is no number of the list, so nothing was changed", answer)
	}
	return points[number-1].Path, nil
}

// ask returns "" at the end of the input, and after an interruption.
func (p *plugin) ask(ctx context.Context, answers *bufio.Reader, question string) string {
	fmt.Fprint(p.stderr, question+" ")
	answered := make(chan string, 1)
	go func() {
		line, _ := answers.ReadString('\n')
		answered <- line
	}()
	select {
	case line := <-answered:
		return strings.TrimSpace(line)
	case <-ctx.Done():
		return ""
	}
}
