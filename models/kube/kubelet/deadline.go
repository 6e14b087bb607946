package kubelet

import (
	"time"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
)

// deadlineOf is when a bound pod's own activeDeadlineSeconds run out, or Never. They include its pull.
func deadlineOf(p *cluster.Pod) time.Duration {
	seconds := p.Workload.Template.Spec.ActiveDeadlineSeconds
	if seconds == nil {
		return engine.Never
	}
	return p.BoundAt + time.Duration(*seconds)*time.Second
}

// watchDeadline fails a pod at its deadline. A kubelet that has stalled does so when it recovers.
func (k *kubelets) watchDeadline(p *cluster.Pod) {
	if k.instant || p.Terminating || deadlineOf(p) == engine.Never {
		return
	}
	k.dropDeadline(p)
	k.deadlines[p] = k.c.Loop.At(deadlineOf(p), func() {
		if !p.Node.Stalled() {
			k.c.ExceedDeadline(p)
		}
	})
}

func (k *kubelets) dropDeadline(p *cluster.Pod) {
	k.deadlines[p].Cancel()
	delete(k.deadlines, p)
}
