package harness

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// installLock lets scenarios, also of different processes, share the one install of Sluice or have it alone.
//
// It is two file locks. A scenario holds install, shared or exclusive, until it ends. It holds queue while it changes
// from one to the other, so that no scenario overtakes it, and one that waits to be alone does not wait for ever.
type installLock struct {
	t              *testing.T
	queue, install *os.File
}

// lockInstall returns with the queue locked and the install shared. The test's cleanup releases both.
func lockInstall(t *testing.T) installLock {
	t.Helper()
	open := func(name string) *os.File {
		file, err := os.OpenFile(filepath.Join(os.TempDir(), name), os.O_CREATE|os.O_RDONLY, 0o644)
		require.NoError(t, err)
		t.Cleanup(func() { _ = file.Close() })
		return file
	}
	lock := installLock{t: t, queue: open("sluice-e2e-queue.lock"), install: open("sluice-e2e-install.lock")}
	lock.flock(lock.queue, syscall.LOCK_EX)
	lock.share()
	return lock
}

func (l installLock) share()          { l.flock(l.install, syscall.LOCK_SH) }
func (l installLock) waitUntilAlone() { l.flock(l.install, syscall.LOCK_EX) }
func (l installLock) leaveQueue()     { l.flock(l.queue, syscall.LOCK_UN) }

func (l installLock) flock(file *os.File, how int) {
	if syscall.Flock(int(file.Fd()), how|syscall.LOCK_NB) != nil {
		l.t.Log("waiting for other scenarios")
		require.NoError(l.t, syscall.Flock(int(file.Fd()), how))
	}
}
