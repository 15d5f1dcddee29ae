//go:build linux

// Command e2e-cluster starts, enters and stops the end-to-end cluster.
package main

import (
	"context"
	"errors"
	"flag"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"github.com/sluice-operator/sluice/e2e/cluster"
)

const usage = `usage:
  e2e-cluster run [-load IMAGES.tar]... COMMAND...   in the kept cluster, or else in one of its own
  e2e-cluster up [-load IMAGES.tar]...               start a cluster and keep it
  e2e-cluster down                                   stop the kept cluster`

func main() {
	cluster.RunIfChildProcess()
	log.SetFlags(log.Ltime)
	if len(os.Args) < 2 {
		log.Fatal(usage)
	}
	var archives []string
	flags := flag.NewFlagSet(os.Args[1], flag.ExitOnError)
	flags.Func("load", "an archive of images to load, unless the cluster has them", func(path string) error {
		archives = append(archives, path)
		return nil
	})
	_ = flags.Parse(os.Args[2:])

	var err error
	switch verb, command := os.Args[1], flags.Args(); {
	case verb == "run" && len(command) > 0, verb == "up" && len(command) == 0:
		err = use(archives, command)
	case verb == "down":
		err = cluster.Down()
	default:
		err = errors.New(usage)
	}
	if err != nil {
		log.Print(err)
		if exit, ok := errors.AsType[*exec.ExitError](err); ok {
			os.Exit(exit.ExitCode())
		}
		os.Exit(1)
	}
}

// use loads the archives and runs the command. Without a command, the cluster is kept.
func use(archives, command []string) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	c, err := cluster.Open(ctx, len(command) == 0)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.Close()) }()
	for _, archive := range archives {
		if err := c.Load(ctx, archive); err != nil {
			return err
		}
	}
	if len(command) == 0 {
		log.Print("the cluster is up; try: bin/e2e-cluster run kubectl get nodes")
		return nil
	}
	cmd := c.Command(ctx, command...)
	cmd.Stdin = os.Stdin
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr
	return cmd.Run()
}
