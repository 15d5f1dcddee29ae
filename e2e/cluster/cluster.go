//go:build linux

// Package cluster runs a real single-node Kubernetes cluster in private network, mount, PID and UTS namespaces.
//
// Three processes share the work. The caller asks for a cluster. A detached supervisor holds the machine's lock and
// outlives the caller, so it can clean up after a kill. The node is PID 1 of the namespaces: when it ends, the kernel
// ends every component and pod, and drops their mounts and network.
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
	"path/filepath"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// lockPath is locked while a cluster exists, and holds its record once it is ready.
const lockPath = "/run/lock/sluice-e2e"

// Cluster is a cluster that is ready.
type Cluster struct {
	record
	// inUse is a shared lock, which makes Down wait until this process has closed the cluster.
	inUse *os.File
	// These are set only in the process that started the cluster. Closing supervisorStdin ends the cluster.
	supervisorStdin io.Closer
	supervisor      *exec.Cmd
}

// record is what the supervisor writes into the lock file, for other processes that join the cluster.
type record struct {
	Dir string
	// Path is where the cluster found its programs, kubectl and helm among them.
	Path          string
	SupervisorPID int
	NodePID       int
	Kept          bool
}

// Open joins the kept cluster, or else starts one as soon as the machine has no other. A cluster started without keep
// ends when it is closed or this process dies.
func Open(ctx context.Context, keep bool) (*Cluster, error) {
	lock, err := openLock()
	if err != nil {
		return nil, err
	}
	defer lock.Close()

	var joined record
	announced := false
	err = wait.PollUntilContextCancel(ctx, time.Second, true, func(context.Context) (bool, error) {
		if tryLock(lock) {
			return true, nil
		}
		if running, err := readRecord(); err == nil && running.Kept {
			joined = running
			return true, nil
		}
		if !announced {
			log.Print("waiting for another cluster on this machine to end")
			announced = true
		}
		return false, nil
	})
	if err != nil {
		return nil, err
	}
	c := &Cluster{record: joined}
	if !joined.Kept {
		if err := c.start(ctx, lock, keep); err != nil {
			return nil, err
		}
	}
	c.inUse, err = lockFile(filepath.Join(c.Dir, "in-use"), syscall.LOCK_SH)
	return c, err
}

func (c *Cluster) start(ctx context.Context, lock *os.File, keep bool) error {
	if err := lock.Truncate(0); err != nil {
		return err
	}
	log.Print("starting the cluster")
	c.supervisor = selfAs(roleSupervisor, fmt.Sprint(keep))
	c.supervisor.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	c.supervisor.ExtraFiles = []*os.File{lock}
	var err error
	if c.supervisorStdin, err = c.supervisor.StdinPipe(); err != nil {
		return err
	}
	answer, err := c.supervisor.StdoutPipe()
	if err != nil {
		return err
	}
	if err := c.supervisor.Start(); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = c.supervisorStdin.Close() })()
	// The supervisor closes its output when the cluster is ready, and writes to it only why it is not.
	failure, err := io.ReadAll(answer)
	if err != nil || len(failure) > 0 {
		_ = c.supervisor.Wait()
		return errors.Join(err, fmt.Errorf("the cluster did not start: %s", failure))
	}
	c.record, err = readRecord()
	return err
}

// Close ends the cluster unless it is kept, and returns when nothing of it is left.
func (c *Cluster) Close() error {
	_ = c.inUse.Close()
	if c.Kept {
		return nil
	}
	_ = c.supervisorStdin.Close()
	if err := c.supervisor.Wait(); err != nil {
		return fmt.Errorf("cleaning up %s and the cgroup %s: %w", c.Dir, cgroupRoot, err)
	}
	return nil
}

// Down ends the kept cluster once no command uses it. With no cluster, it removes what a crash may have left.
func Down() error {
	lock, err := openLock()
	if err != nil {
		return err
	}
	defer lock.Close()
	if !tryLock(lock) {
		running, err := readRecord()
		if err != nil || !running.Kept {
			return errors.New("no cluster is kept: the one on this machine is starting, or belongs to a run")
		}
		log.Print("stopping the cluster when no command uses it")
		unused, err := lockFile(filepath.Join(running.Dir, "in-use"), syscall.LOCK_EX)
		if err != nil {
			return err
		}
		defer unused.Close()
		if err := syscall.Kill(running.SupervisorPID, syscall.SIGTERM); err != nil {
			return err
		}
		if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
			return err
		}
	}
	dir, err := runDir()
	if err != nil {
		return err
	}
	return removeLeftovers(dir)
}

func openLock() (*os.File, error) {
	if os.Geteuid() != 0 {
		return nil, errors.New("a cluster needs root, for its namespaces and cgroups")
	}
	return os.OpenFile(lockPath, os.O_CREATE|os.O_RDWR, 0o600)
}

func tryLock(file *os.File) bool {
	return syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil
}

func lockFile(path string, how int) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	return file, syscall.Flock(int(file.Fd()), how)
}

func readRecord() (record, error) {
	var r record
	data, err := os.ReadFile(lockPath)
	if err != nil {
		return r, err
	}
	err = json.Unmarshal(data, &r)
	return r, err
}

func runDir() (string, error) {
	cache, err := os.UserCacheDir()
	return filepath.Join(cache, "sluice", "e2e-cluster"), err
}
