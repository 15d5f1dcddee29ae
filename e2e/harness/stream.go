package harness

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1beta1"
)

const (
	streamInterval = 50 * time.Millisecond
	// streamMargin is how many rounds of applies come before and after the disturbance.
	streamMargin = 20
)

// WhileApplying runs disturb under a steady stream of applies, and fails unless Sluice admits every good one and
// refuses every bad one. They are dry runs, which pass through admission like any other.
func (s *Scenario) WhileApplying(disturb func()) {
	s.T.Helper()
	var (
		rounds atomic.Int64
		// failures belongs to the goroutine that applies, until that has ended.
		failures []error
		running  sync.WaitGroup
	)
	ctx, stop := context.WithCancel(s.T.Context())
	running.Go(func() {
		wait.UntilWithContext(ctx, func(context.Context) {
			if err := s.applyGoodAndBad(); err != nil {
				failures = append(failures, fmt.Errorf("%s: %w", time.Now().Format(time.TimeOnly+".000"), err))
			}
			rounds.Add(1)
		}, streamInterval)
	})
	defer func() {
		stop()
		running.Wait()
		s.T.Logf("%d applies, %d rounds with a failure", 2*rounds.Load(), len(failures))
		require.NoError(s.T, errors.Join(failures[:min(len(failures), 10)]...))
	}()

	margin := func() {
		target := rounds.Load() + streamMargin
		s.Eventually("applies flow", func(c *assert.CollectT) { assert.GreaterOrEqual(c, rounds.Load(), target) })
	}
	margin()
	disturb()
	margin()
}

func (s *Scenario) applyGoodAndBad() error {
	apply := func(manifest string) error {
		object := &v1beta1.FlinkDeployment{ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: "streamed"}}
		return s.Client.Patch(s.T.Context(), object, client.RawPatch(types.ApplyPatchType, []byte(manifest)),
			client.FieldOwner("stream"), client.DryRunAll)
	}
	good := SessionCluster("streamed", Flink1)
	if err := apply(good); err != nil {
		return fmt.Errorf("a good apply: %w", err)
	}
	// The schema has nothing against HA without storage, so only the webhook can refuse it.
	err := apply(good + "  flinkConfiguration: {high-availability.type: kubernetes}\n")
	if err == nil {
		return errors.New("a bad apply was admitted")
	}
	if !apierrors.IsInvalid(err) {
		return fmt.Errorf("a bad apply: %w", err)
	}
	return nil
}
