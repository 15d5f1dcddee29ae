// Command playground runs bin/sluice against a real API server on loopback, for `make demo` and `make run`.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

func main() {
	commands := map[string]func(context.Context, *playground) error{"demo": demo, "run": stayUp}
	if len(os.Args) != 2 || commands[os.Args[1]] == nil {
		fmt.Fprintln(os.Stderr, "usage: playground demo|run")
		os.Exit(2)
	}
	if err := run(commands[os.Args[1]]); err != nil {
		fmt.Fprintln(os.Stderr, "playground:", err)
		os.Exit(1)
	}
}

func run(command func(context.Context, *playground) error) (err error) {
	log.SetLogger(logr.Discard())
	// The API server and etcd are in process groups of their own, and end only if this process lives to stop them.
	signal.Ignore(syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)

	fmt.Println("# Starting etcd, kube-apiserver and Sluice on 127.0.0.1.")
	var p playground
	defer func() { err = errors.Join(err, p.stop()) }()
	if err := p.start(ctx, fail); err != nil {
		return err
	}
	return command(ctx, &p)
}

func stayUp(ctx context.Context, p *playground) error {
	fmt.Printf(`
Sluice is up. In another terminal, at the top of the repository:

  export KUBECONFIG="$PWD/%[1]s/kubeconfig" PATH="$PWD/%[1]s:$PATH"
  kubectl apply -f %[2]s/cluster-ha-on-emptydir.yaml   # refused
  kubectl apply -f %[2]s/cluster.yaml
  kubectl apply -f %[2]s/job-misspelt-cluster.yaml     # refused
  kubectl apply -f %[2]s/job-dead-jar.yaml             # refused
  kubectl apply -f %[2]s/job.yaml
  kubectl get flink
  kubectl delete flinkdeployment shared   # takes its job along

There is no node, so no pod runs and no cluster becomes ready.
Sluice logs to %[1]s/sluice.log. Ctrl-C stops everything.
`, p.dir, p.examples)
	<-ctx.Done()
	if cause := context.Cause(ctx); errors.Is(cause, errSluiceEnded) {
		return cause
	}
	return nil
}
