package drain

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/kube/eviction"
)

// Cordon is the taint that stands for spec.unschedulable.
var Cordon = corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}

const retryPeriod = 5 * time.Second

// Drainer runs any number of commands side by side.
type Drainer struct {
	c        *cluster.Cluster
	commands []*command
}

// command drains its nodes one after another.
type command struct {
	*Drainer
	nodes   []*cluster.Node // the first is being drained
	timeout time.Duration
	done    func(n *cluster.Node, failure string)

	began                   time.Duration
	pods                    []*cluster.Pod // not yet gone
	failure                 string
	retry, finish, deadline *engine.Timer
}

// New returns a Drainer with nothing to do.
func New(c *cluster.Cluster) *Drainer {
	d := &Drainer{c: c}
	// Retries that would get the same answer are slept through.
	c.On(func(e cluster.Event) {
		for _, cmd := range d.commands {
			cmd.retry.SetBy(engine.NextTick(max(e.At, cmd.began+1), cmd.began, retryPeriod))
		}
	}, cluster.PDBChanged, cluster.PDBDeleted, cluster.PodDeleted)
	c.On(func(e cluster.Event) {
		for _, cmd := range d.commands {
			if cmd.nodes[0] == e.Node {
				cmd.forget(e.Pod)
			}
		}
	}, cluster.PodGone)
	return d
}

// Nodes lists those that are being drained now.
func (d *Drainer) Nodes() []*cluster.Node {
	return lo.Map(d.commands, func(cmd *command, _ int) *cluster.Node { return cmd.nodes[0] })
}

// Drain cordons all the nodes, and then empties each in turn. It gives up on one after
// the timeout, unless that is 0. It calls done for each, with why it failed or "".
func (d *Drainer) Drain(nodes []*cluster.Node, timeout time.Duration, done func(n *cluster.Node, failure string)) {
	if len(nodes) == 0 {
		return
	}
	for _, n := range nodes {
		d.c.Taint(n, Cordon)
	}
	cmd := &command{Drainer: d, nodes: nodes, timeout: timeout, done: done}
	cmd.retry, cmd.finish = d.c.Loop.NewTimer(cmd.evict), d.c.Loop.NewTimer(cmd.end)
	cmd.deadline = d.c.Loop.NewTimer(func() {
		if len(cmd.pods) > 0 {
			cmd.failure = fmt.Sprintf("%v was still there at the timeout", cmd.pods[0])
		}
		cmd.end()
	})
	d.commands = append(d.commands, cmd)
	cmd.begin()
}

// begin lists the node's pods, once: one that comes later is left alone.
func (cmd *command) begin() {
	cmd.began, cmd.failure = cmd.c.Now(), ""
	cmd.pods = slices.DeleteFunc(slices.Clone(cmd.nodes[0].Pods), func(p *cluster.Pod) bool { return p.Workload.Daemon() })
	cmd.c.DeleteFinished(cmd.nodes[0].Finished) // no PDB protects them
	slices.SortFunc(cmd.pods, func(a, b *cluster.Pod) int { return strings.Compare(a.Name(), b.Name()) })
	if cmd.timeout > 0 {
		cmd.deadline.Set(cmd.began + cmd.timeout)
	}
	if len(cmd.pods) == 0 {
		cmd.finish.Set(cmd.began)
	}
	cmd.evict()
}

func (cmd *command) evict() {
	var block cluster.Block
	for _, p := range slices.Clone(cmd.pods) {
		switch eviction.Evict(cmd.c, p) {
		case eviction.NoBudget:
			block = cluster.Block{Cause: cluster.ByPDB, Object: p.Workload.PDBs[0].Ref()}
		case eviction.SeveralPDBs: // only status 429 is tried again
			cmd.failure = fmt.Sprintf("%v is under more than one PDB", p)
			cmd.forget(p)
		case eviction.Granted:
		}
	}
	// What this round itself changed, the next need not see.
	cmd.retry.Cancel()
	cmd.report(block)
}

// report records what blocks the drain, unless the autoscaler is draining the node too and so reports that itself.
func (cmd *command) report(block cluster.Block) {
	if n := cmd.nodes[0]; !n.Reached(cluster.NodeDeleting) {
		cmd.c.BlockDrain(n, block)
	}
}

func (cmd *command) forget(p *cluster.Pod) {
	cmd.pods = slices.DeleteFunc(cmd.pods, func(other *cluster.Pod) bool { return other == p })
	if len(cmd.pods) == 0 {
		cmd.finish.Set(cmd.c.Now())
	}
}

func (cmd *command) end() {
	for _, timer := range []*engine.Timer{cmd.retry, cmd.finish, cmd.deadline} {
		timer.Cancel()
	}
	cmd.report(cluster.Block{})
	cmd.done(cmd.nodes[0], cmd.failure)
	cmd.nodes = cmd.nodes[1:]
	if len(cmd.nodes) > 0 {
		cmd.begin()
	} else {
		cmd.commands = slices.DeleteFunc(cmd.commands, func(other *command) bool { return other == cmd })
	}
}
