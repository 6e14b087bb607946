package fast

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/ec2"
	"github.com/driftsim/driftsim/models/karpenter"
	"github.com/driftsim/driftsim/models/karpenter/fast/plan"
)

const (
	// statusRest is how long the lifecycle controller leaves a claim be after writing its status.
	statusRest = time.Second
	// instancePoll is how often Karpenter asks whether an instance has ended.
	instancePoll = 5 * time.Second
)

// claim is what the controllers remember of one NodeClaim.
type claim struct {
	*plan.Node
	order   *plan.Order // until it is launched
	command *command    // that waits for it, or will remove it

	lifecycle *engine.Timer
	busy      bool   // in a launch call, or resting
	throttled int    // launches in a row
	awaiting  string // what its Initialized condition says is missing
	deletedAt time.Duration
	expiry    *engine.Timer

	conditions   *engine.Timer
	podEvents    []*cluster.Pod // the pods that came or went since the conditions were last updated
	lastPodEvent time.Duration
	trigger      *engine.Timer

	claimReads, nodeReads resync
	drain
}

func (e *Engine) startLifecycle() {
	e.fleet.OnHidden(e.idle.Changed)
	e.fleet.OnLearned(e.idle.Changed)
	for n := range e.fleet.Claims {
		e.adopt(n).lastPodEvent = n.SettledAt
	}
	e.fleet.OnOwn(func(ev cluster.Event) {
		if c := e.claims[ev.Node.ID]; !c.Reached(cluster.Initialized) {
			e.wake(c)
		}
	}, cluster.NodeCreated, cluster.NodeReady, cluster.ConditionChanged, cluster.TaintAdded, cluster.TaintRemoved)
	e.fleet.OnOwn(func(ev cluster.Event) { e.wake(e.claims[ev.Node.ID]) }, cluster.NodeGone)
}

func (e *Engine) adopt(n *cluster.Node) *claim {
	c := &claim{Node: e.planner.Node(n), lastPodEvent: -engine.Never / 2}
	c.lifecycle = e.loop.NewTimer(func() { e.reconcile(c) })
	c.conditions = e.loop.NewTimer(func() { e.updateConditions(c) })
	e.claims = cluster.Grown(e.claims, n.ID)
	e.claims[n.ID] = c
	if n.ExpiresAt != engine.Never && !e.ProvisionOnly {
		c.expiry = e.loop.At(max(n.ExpiresAt, 0), func() {
			turn := e.expiries.Ready(e.loop.Now())
			e.expiries.Take(turn)
			c.expiry = e.loop.At(turn, func() { e.delete(c) })
		})
		c.expiry.Poll = n.ExpiresAt >= e.Horizon
	}
	return c
}

// create makes a claim.
func (e *Engine) create(order *plan.Order) *claim {
	t := order.Template
	n := e.c.NewNode(t.Pool.Name)
	e.c.CreateClaim(n, t.Hash, e.loop.Now(), t.Object.Spec.Template.Spec.ExpireAfter.Duration)
	c := e.adopt(n)
	c.order, c.Spec = order, &t.Object.Spec.Template
	e.unlaunched++
	e.wake(c)
	return c
}

// delete asks for a claim's end.
func (e *Engine) delete(c *claim) {
	if !c.Reached(cluster.ClaimDeleting) {
		c.deletedAt = cluster.Second(e.loop.Now())
		c.expiry.Cancel()
		c.conditions.Cancel()
		e.c.Reach(c.Node.Node, cluster.ClaimDeleting)
		e.wake(c)
	}
}

func (e *Engine) wake(c *claim) {
	if !c.busy {
		e.soon(c.lifecycle)
	}
}

// occupy keeps the controller from a claim for a while, and then does something.
func (e *Engine) occupy(c *claim, d time.Duration, then func()) {
	c.busy = true
	c.lifecycle.Cancel()
	e.loop.After(d, func() {
		c.busy = false
		e.wake(c)
		then()
	})
}

func (e *Engine) rest(c *claim) { e.occupy(c, statusRest, func() {}) }

func (e *Engine) reconcile(c *claim) {
	n := c.Node.Node
	switch {
	case n.Reached(cluster.ClaimGone):
	case n.Reached(cluster.ClaimDeleting):
		e.finalize(c)
	case !n.Reached(cluster.Launched):
		order := c.order
		boot := ec2.Boot{
			Labels: karpenter.ClaimLabels(n, order.Requirements()),
			Taints: c.Spec.Spec.Taints, StartupTaints: c.Spec.Spec.StartupTaints,
		}
		e.launch(c, e.fleet.BeginLaunch(n, order.Template.Class, order.Choice(e.fleet), boot))
	case n.Reached(cluster.Registered) && !n.Present(): // garbage collection takes it
	case !n.Present():
		if deadline := n.CreatedAt + karpenter.RegistrationTimeout; e.loop.Now() < deadline {
			c.lifecycle.Set(deadline)
		} else {
			e.delete(c)
		}
	case !n.Reached(cluster.Initialized):
		e.initialize(c)
	}
}

func (e *Engine) launch(c *claim, a *karpenter.Attempt) {
	if wait := a.Step(); wait > 0 {
		e.occupy(c, wait, func() { e.launch(c, a) })
		return
	}
	switch {
	case a.Code == "":
		c.order = nil
		e.unlaunched--
		e.soon(c.conditions)
	case !a.Retriable() || e.loop.Now() >= c.CreatedAt+e.launchTimeout():
		e.delete(c)
	default:
		// The first failure is written to the claim's status, and that brings the controller back without a back-off.
		c.throttled++
		if c.throttled > 1 && !c.Reached(cluster.ClaimDeleting) {
			c.lifecycle.Set(e.loop.Now() + karpenter.Backoff(c.throttled, karpenter.LaunchBackoff, karpenter.MaxLaunchBackoff))
			return
		}
	}
	e.rest(c)
}

func (e *Engine) launchTimeout() time.Duration {
	if e.fleet.Behavior.NoLaunchTimeout {
		return karpenter.RegistrationTimeout
	}
	return karpenter.LaunchTimeout
}

func (e *Engine) initialize(c *claim) {
	n := c.Node.Node
	if !n.Reached(cluster.Registered) {
		e.c.Untaint(n, karpv1.UnregisteredNoExecuteTaint)
		e.c.Reach(n, cluster.Registered)
	}
	awaiting := ""
	startup := slices.IndexFunc(n.StartupTaints, n.Taints.Has)
	ephemeral := slices.IndexFunc(n.Taints.List, func(t corev1.Taint) bool { return scheduling.IsKnownEphemeralTaint(&t) })
	switch {
	case !n.Ready():
		awaiting = "Ready"
	case startup >= 0:
		awaiting = n.StartupTaints[startup].ToString()
	case ephemeral >= 0:
		awaiting = n.Taints.List[ephemeral].ToString()
	default:
		c.IdleSince = cluster.Second(e.loop.Now())
		if c.lastPodEvent > -engine.Never/2 {
			c.IdleSince = c.lastPodEvent
		}
		e.c.Reach(n, cluster.Initialized)
		e.soon(c.conditions)
	}
	if awaiting != c.awaiting || awaiting == "" {
		c.awaiting = awaiting
		e.state.written(&c.claimReads)
		e.rest(c)
	}
}

// finalize hands a registered node to the drain, and lets the claim go once its instance has.
func (e *Engine) finalize(c *claim) {
	n := c.Node.Node
	switch {
	case n.Reached(cluster.Registered) && n.Present():
		if !n.Reached(cluster.NodeDeleting) {
			e.beginDrain(c)
		}
	case n.Reached(cluster.Launched) && !e.fleet.Cloud.Terminate(n):
		c.lifecycle.Set(e.loop.Now() + instancePoll)
	default:
		if !n.Reached(cluster.Launched) {
			e.unlaunched--
		}
		e.c.Reach(n, cluster.ClaimGone)
	}
}
