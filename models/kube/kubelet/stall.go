package kubelet

import (
	"time"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
)

// hold is where a pod stood when its kubelet stalled. A fault is a partition or a hung
// runtime and never a reboot, so the pod goes on from there and need not start again.
type hold struct {
	left        time.Duration // of its step, or Never
	workEnds    time.Duration // of a Job's pod, or Never
	ready, warm bool
	cold        bool // since its node went down
}

// follow brings a node's pods into line with the state of its kubelet.
func (k *kubelets) follow(n *cluster.Node) {
	for _, p := range n.Pods {
		if n.Stalled() && k.held[p] == nil && (!p.Terminating || p.Grace > 0) {
			k.hold(p)
		}
		switch h := k.held[p]; {
		case h == nil:
		case n.Retired(): // the pod tolerated the drain, and is shut down with the instance
			k.c.MarkNotReady(p)
		case n.Down():
			if p.Ready && !h.cold {
				h.cold = true
				k.c.MarkCold(p)
			}
		default:
			k.report(p, h)
			if !n.Stalled() {
				k.release(p, h)
			}
		}
	}
}

func (k *kubelets) hold(p *cluster.Pod) {
	h := &hold{left: p.Timer.Due(), workEnds: p.Work.Due(), ready: p.Ready, warm: p.Warm}
	if h.left != engine.Never {
		h.left -= k.c.Now()
	}
	p.Timer.Cancel()
	p.Work.Cancel()
	k.held[p] = h
}

// report undoes what the node's silence did to a pod's status.
func (k *kubelets) report(p *cluster.Pod, h *hold) {
	h.cold = false
	if h.ready && !p.Ready {
		k.c.MarkReady(p, k.c.Now())
	}
	if h.warm && !p.Warm {
		k.c.MarkWarm(p)
	}
}

func (k *kubelets) release(p *cluster.Pod, h *hold) {
	delete(k.held, p)
	if h.left != engine.Never {
		p.Timer.Set(k.c.Now() + h.left)
	}
	if h.workEnds != engine.Never && !p.Terminating {
		p.Work.Set(h.workEnds)
	}
	k.watchDeadline(p)
}
