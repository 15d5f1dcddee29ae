package plugin

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/sluice-operator/sluice/internal/workload"
)

func (p *plugin) uiCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "ui NAME",
		Short: "Forward Flink's web UI",
		Long:  "Forward Flink's web UI to a port on 127.0.0.1, print its address, and run until interrupted.",
	}
	port := command.Flags().Uint16("port", 0, "local port (default any that is free)")
	p.addOutputFlag(command)
	return p.onTarget(command, func(ctx context.Context, t *target) error {
		tunnel, err := p.forward(ctx, t, *port)
		if err != nil {
			return err
		}
		address := tunnel.url + "/"
		if id := t.Status.JobStatus.JobID; t.Kind == workload.SessionJob && t.Run() != nil && workload.IsJobID(id) {
			address += "#/job/running/" + id + "/overview"
		}
		if err := p.print(map[string]string{"url": address}, func(out io.Writer) { row(out, address) }); err != nil {
			return err
		}
		if t.cluster.RESTOverMutualTLS() {
			p.say("The JobManager will ask your browser for a client certificate.")
		}
		p.say("Forwarding the web UI of %s. Press Ctrl-C to stop.", t)
		if err := <-tunnel.ended; err != nil && ctx.Err() == nil {
			return fmt.Errorf("%w. The JobManager may have restarted", err)
		}
		return nil
	})
}
