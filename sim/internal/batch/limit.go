package batch

import (
	"context"
	"sync/atomic"
	"time"
)

// readLimit stops a run once the real controllers have listed so many objects. That count follows their CPU time,
// and does not depend on the machine.
type readLimit struct {
	most  int64
	reads atomic.Int64
	// stoppedAt is the simulated time at which the run was stopped, if it was.
	stoppedAt time.Duration

	stop context.CancelFunc // nil until the run begins, since a starting cluster is always built whole
}

// watch returns a context that ends when the limit is passed.
func (l *readLimit) watch(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, l.stop = context.WithCancel(ctx)
	return ctx, l.stop
}

// add is a karpenter.Options.OnRead.
func (l *readLimit) add(objects int) {
	if l.reads.Add(int64(objects)) > l.most && l.stop != nil {
		l.stop()
	}
}

// used is the share of the limit that is spent.
func (l *readLimit) used() float64 { return float64(l.reads.Load()) / float64(max(l.most, 1)) }
