//go:build linux

package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
)

const (
	roleSupervisor = "sluice-e2e-supervisor"
	roleNode       = "sluice-e2e-node"
)

// selfAs returns a command that runs this program again, with the role as its name in os.Args[0].
func selfAs(role string, args ...string) *exec.Cmd {
	return &exec.Cmd{Path: "/proc/self/exe", Args: append([]string{role}, args...)}
}

// RunIfChildProcess must be called first in main. In a process that this package started, it does not return.
func RunIfChildProcess() {
	switch os.Args[0] {
	case roleSupervisor:
		// The caller may have ended, and writing to its pipe must not end the supervisor.
		signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
		if err := supervise(os.Args[1] == "true"); err != nil {
			fmt.Println(err)
			os.Exit(1)
		}
		os.Exit(0)
	case roleNode:
		log.Fatal(runNode())
	}
}

// supervise runs the node until the caller's end of standard input closes or, for a kept cluster, until SIGTERM.
func supervise(keep bool) (err error) {
	// The node's parent-death signal is tied to the thread that starts it.
	runtime.LockOSThread()
	syscall.CloseOnExec(3)
	lock := os.NewFile(3, lockPath)
	defer lock.Close()

	stopped, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	defer stop()
	abandoned, abandon := context.WithCancel(stopped)
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		abandon()
	}()

	dir, err := runDir()
	if err != nil {
		return err
	}
	if err := removeLeftovers(dir); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, lock.Truncate(0), removeLeftovers(dir)) }()
	node, ready, err := startNode(dir)
	if err != nil {
		return err
	}
	ended := make(chan struct{})
	go func() {
		_ = node.Wait()
		close(ended)
	}()
	defer func() {
		_ = node.Process.Kill()
		<-ended
	}()

	defer context.AfterFunc(abandoned, func() { _ = ready.Close() })()
	if _, err := ready.Read(make([]byte, 1)); err != nil {
		if abandoned.Err() != nil {
			return errors.New("interrupted")
		}
		return errors.New(logTails(dir))
	}
	running := record{Dir: dir, Path: os.Getenv("PATH"), SupervisorPID: os.Getpid(), NodePID: node.Process.Pid, Kept: keep}
	if err := json.NewEncoder(lock).Encode(running); err != nil {
		return err
	}
	_ = os.Stdout.Close()

	until := abandoned
	if keep {
		until = stopped
	}
	select {
	case <-until.Done():
	case <-ended:
	}
	return nil
}

// startNode returns the node and its output, on which it writes once, when it is ready.
func startNode(dir string) (*exec.Cmd, io.ReadCloser, error) {
	for _, sub := range []string{DataDir, LoadedDir, LogDir} {
		if err := os.MkdirAll(filepath.Join(dir, sub), 0o755); err != nil {
			return nil, nil, err
		}
	}
	if err := createCgroups(); err != nil {
		return nil, nil, err
	}
	nodeLog, err := os.Create(filepath.Join(dir, LogDir, "node.log"))
	if err != nil {
		return nil, nil, err
	}
	defer nodeLog.Close()

	node := selfAs(roleNode)
	node.Dir = dir
	node.Env = []string{"HOME=" + dir, "PATH=" + os.Getenv("PATH")}
	node.Stderr = nodeLog
	node.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWNET | syscall.CLONE_NEWNS | syscall.CLONE_NEWPID | syscall.CLONE_NEWUTS,
		Pdeathsig:  syscall.SIGKILL,
	}
	ready, err := node.StdoutPipe()
	if err != nil {
		return nil, nil, err
	}
	return node, ready, node.Start()
}

func removeLeftovers(dir string) error {
	return errors.Join(removeCgroups(), os.RemoveAll(dir))
}

func logTails(dir string) string {
	var tails strings.Builder
	logs, _ := filepath.Glob(filepath.Join(dir, LogDir, "*.log"))
	for _, path := range logs {
		data, _ := os.ReadFile(path)
		lines := strings.Split(strings.TrimSpace(string(data)), "\n")
		fmt.Fprintf(&tails, "\n--- %s\n%s", filepath.Base(path), strings.Join(lines[max(0, len(lines)-12):], "\n"))
	}
	return tails.String()
}
