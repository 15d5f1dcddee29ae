package plugin

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/util/wait"
)

const pollInterval = 500 * time.Millisecond

// waitFor calls check until that is done or fails, and shows each new text of its progress. It polls, so that the
// user needs no right to watch.
func (p *plugin) waitFor(ctx context.Context, check func(context.Context) (progress string, done bool, err error)) error {
	if p.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, p.timeout)
		defer cancel()
	}
	start := time.Now()
	shown := ""
	err := wait.PollUntilContextCancel(ctx, pollInterval, true, func(ctx context.Context) (bool, error) {
		progress, done, err := check(ctx)
		if isTransient(err) {
			progress, err = "The API server does not answer: "+err.Error(), nil
		}
		if err == nil && progress != shown && progress != "" {
			p.say("[%s] %s", time.Since(start).Round(time.Second), progress)
			shown = progress
		}
		return done, err
	})
	switch {
	case err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded):
		return &exitError{exitTimedOut, fmt.Sprintf("no result within %s. %s", p.timeout, shown)}
	case err != nil && ctx.Err() != nil:
		return errors.New("interrupted. An edit or a savepoint that was asked for goes on")
	default:
		return err
	}
}

func isTransient(err error) bool {
	return err != nil && (utilnet.IsConnectionRefused(err) || utilnet.IsProbableEOF(err) ||
		apierrors.IsServiceUnavailable(err) || apierrors.IsTooManyRequests(err) || apierrors.IsInternalError(err))
}
