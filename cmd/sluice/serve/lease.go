package serve

import (
	"context"
	"os"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

const leaseDuration, renewDeadline = 15 * time.Second, 10 * time.Second

// lease knows when it was last renewed. Leader election alone lets a process that was paused past its lease work on
// for the whole renewDeadline, beside its successor.
type lease struct {
	resourcelock.Interface
	renewed atomic.Pointer[time.Time]
}

func newLease(config *rest.Config, namespace, name string) (*lease, error) {
	host, err := os.Hostname()
	if err != nil {
		return nil, err
	}
	identity := resourcelock.ResourceLockConfig{Identity: host + "_" + string(uuid.NewUUID())}
	lock, err := resourcelock.NewFromKubeconfig(resourcelock.LeasesResourceLock, namespace, name, identity, config, renewDeadline)
	return &lease{Interface: lock}, err
}

func (l *lease) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.note(record, l.Interface.Create(ctx, record))
}

func (l *lease) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.note(record, l.Interface.Update(ctx, record))
}

// note goes by the time at which the renewal was begun, which is before any other replica can have seen it.
func (l *lease) note(record resourcelock.LeaderElectionRecord, err error) error {
	if err == nil && record.HolderIdentity == l.Identity() {
		l.renewed.Store(&record.RenewTime.Time)
	}
	return err
}

// held asks the wall clock too, since the monotonic one stands still while a machine is suspended.
func (l *lease) held() bool {
	renewed := l.renewed.Load()
	return renewed != nil && max(time.Since(*renewed), time.Since(renewed.Round(0))) < leaseDuration
}
