package serve

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

type answeringLock struct {
	resourcelock.Interface
	err error
}

func (answeringLock) Identity() string { return "self" }

func (l answeringLock) Update(context.Context, resourcelock.LeaderElectionRecord) error { return l.err }

func TestALeaseIsHeldOnlyWhileItsRenewalIsYoung(t *testing.T) {
	for name, row := range map[string]struct {
		holder string
		age    time.Duration
		err    error
		held   bool
	}{
		"renewed":            {holder: "self", held: true},
		"paused since":       {holder: "self", age: leaseDuration},
		"renewal refused":    {holder: "self", err: errors.New("conflict")},
		"written for no one": {},
	} {
		l := &lease{Interface: answeringLock{err: row.err}}
		record := resourcelock.LeaderElectionRecord{HolderIdentity: row.holder, RenewTime: metav1.NewTime(time.Now().Add(-row.age))}
		assert.Equal(t, row.err, l.Update(t.Context(), record), name)
		assert.Equal(t, row.held, l.held(), name)
	}
}
