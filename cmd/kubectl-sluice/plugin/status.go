package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/text"
	"github.com/sluice-operator/sluice/internal/workload"
)

// status is the result of `status NAME`. Scripts read its JSON.
type status struct {
	summary
	// Deployment is a session job's cluster, or a blue/green deployment's active colour.
	Deployment string `json:"deployment,omitempty"`
	// Restarts is Flink's count, or else the number of recent restarts that the resource records.
	Restarts     int64               `json:"restarts"`
	RestartCause string              `json:"restartCause,omitempty"`
	Autoscaler   *autoscalerDecision `json:"autoscaler,omitempty"`
	Flink        *flinkStatus        `json:"flink,omitempty"`
	// FlinkError says why Flink is absent or incomplete.
	FlinkError string `json:"flinkError,omitempty"`
}

type autoscalerDecision struct {
	Time    time.Time `json:"time,omitzero"`
	Message string    `json:"message"`
}

const maxVertexName = 60

func (p *plugin) statusCommand() *cobra.Command {
	command := p.onTarget(&cobra.Command{
		Use:   "status [NAME]",
		Short: "Show how a job is doing, or a table of all",
		Long: `Show how a job or a session cluster is doing, and exit with 1 unless it is Ready. With no name, list them all.
If Flink cannot be asked, it shows what the resource says.`,
	}, p.showStatus)
	everywhere := command.Flags().BoolP("all-namespaces", "A", false, "list those of all namespaces")
	p.addOutputFlag(command)
	p.addTLSFlags(command)

	showOne := command.RunE
	command.Args = cobra.MaximumNArgs(1)
	command.RunE = func(command *cobra.Command, args []string) error {
		switch {
		case len(args) == 0:
			return p.showAll(command.Context(), *everywhere)
		case *everywhere:
			return errors.New("a name and --all-namespaces exclude each other")
		default:
			return showOne(command, args)
		}
	}
	return command
}

func (p *plugin) showAll(ctx context.Context, everywhere bool) error {
	namespace := p.namespace
	if everywhere {
		namespace = ""
	}
	objects, refusals, err := p.listAll(ctx, namespace)
	if err != nil {
		return err
	}
	for _, refusal := range refusals {
		p.say("Warning: %v", refusal)
	}
	all := []summary{}
	for _, object := range objects {
		all = append(all, summarize(object))
	}
	slices.SortStableFunc(all, func(a, b summary) int {
		return cmp.Or(strings.Compare(a.Namespace, b.Namespace), strings.Compare(a.Name, b.Name))
	})
	return p.print(map[string][]summary{"items": all}, func(out io.Writer) {
		if len(all) == 0 {
			p.say("No Flink resources found.")
			return
		}
		first := 1
		if everywhere {
			first = 0
		}
		row(out, []any{"NAMESPACE", "NAME", "KIND", "STATUS", "REASON", "JOB", "UPTIME"}[first:]...)
		for _, s := range all {
			cells := []any{s.Namespace, s.Name, s.Kind, s.readiness(), s.Reason, cmp.Or(s.JobState, unknown), age(s.StartTime)}
			row(out, cells[first:]...)
		}
	})
}

func (p *plugin) showStatus(ctx context.Context, t *target) error {
	s := p.statusOf(ctx, t)
	if err := p.print(s, s.write); err != nil {
		return err
	}
	if !s.Ready {
		return failed("%s is not Ready", t)
	}
	return nil
}

func (p *plugin) statusOf(ctx context.Context, t *target) *status {
	s := &status{summary: summarize(t.named), Deployment: t.SessionClusterName}
	if t.runner != t.named {
		s.Deployment = t.runner.GetName()
	}
	if decision := t.Status.Autoscaler; decision != nil && decision.Message != "" {
		s.Autoscaler = &autoscalerDecision{Time: decision.Time.UTC(), Message: decision.Message}
	}
	if run := t.Run(); run != nil && run.Restarts != nil {
		s.Restarts, s.RestartCause = int64(run.Restarts.Count), run.Restarts.Cause
	}
	if s.Reason == v1beta1.ReasonSuspended {
		return s
	}
	var err error
	if s.Flink, err = p.askFlink(ctx, t); err != nil {
		s.FlinkError = t.Redact(err.Error())
	}
	if s.Flink != nil {
		s.Restarts = max(s.Restarts, s.Flink.restarts)
	}
	return s
}

func (s *status) write(out io.Writer) {
	field := func(name, value string) {
		if value != "" {
			row(out, name+":", value)
		}
	}
	field("Name", fmt.Sprintf("%s (%s in %s)", s.Name, s.Kind, s.Namespace))
	field("Status", s.readiness()+", "+s.explanation())
	field("Runs on", s.Deployment)
	if workload.IsJobID(s.JobID) {
		field("Job", string(s.JobState)+" "+s.JobID)
		field("Uptime", age(s.StartTime))
		field("Restarts", fmt.Sprint(s.Restarts))
	}
	field("Last restart", s.RestartCause)
	field("Resumes from", s.RestorePoint)
	if s.Autoscaler != nil {
		field("Autoscaler", age(s.Autoscaler.Time)+" ago: "+s.Autoscaler.Message)
	}
	field("Flink not read", s.FlinkError)
	if s.Flink == nil {
		return
	}
	field("TaskManagers", fmt.Sprintf("%d, with %d of %d slots free", s.Flink.TaskManagers, s.Flink.FreeSlots, s.Flink.Slots))
	if last := s.Flink.LastCheckpoint; last != nil {
		field("Last checkpoint", last.String())
	}
	if count := s.Flink.FailedCheckpoints; count > 0 {
		field("Failed checkpoints", strings.TrimSpace(fmt.Sprintf("%d %s", count, s.Flink.CheckpointFailure)))
	}
	for i, v := range s.Flink.Vertices {
		if i == 0 {
			fmt.Fprintln(out)
			row(out, "VERTEX", "PARALLELISM", "BUSY", "BACK PRESSURE")
		}
		row(out, text.Fit(v.Name, maxVertexName), v.Parallelism, percent(v.Busy), percent(v.BackPressure))
	}
}

func (c *checkpoint) String() string {
	if c.Restored {
		return fmt.Sprintf("none since the restore %s ago from %s", age(c.Time), c.Path)
	}
	return fmt.Sprintf("%s ago, %s, %s", age(c.Time), size(c.Bytes), cmp.Or(c.Path, "in the JobManager's memory"))
}

func percent(share *float64) string {
	if share == nil {
		return unknown
	}
	return fmt.Sprintf("%.0f%%", *share*100)
}
