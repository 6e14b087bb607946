package fast

import (
	"slices"
	"time"

	"github.com/samber/lo"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/karpenter"
	"github.com/driftsim/driftsim/models/karpenter/fast/plan"
)

// triggerPoll is how often a pending pod or a tainted node asks for another batch.
const triggerPoll = 10 * time.Second

type provisioner struct {
	batch *karpenter.Batch
	// A batch in an idle epoch can do nothing but renew the last one's nominations.
	plannedIn int
	planned   []*plan.Node
	nominated []*plan.Node // all whose nomination may still last

	// cohort is the pods that were found unschedulable at cohortAt. They ask in step, so one timer does for all.
	cohort        *[]*cluster.Pod
	cohortAt      time.Duration
	cohortTrigger *engine.Timer
	// triggerOf has the trigger of each pod's last cohort, which may be skipped until something happens to the pod.
	triggerOf map[*cluster.Pod]*engine.Timer
	// preempting has the cohort, if any, of each pod that has preempted others. It has left its earlier ones.
	preempting map[*cluster.Pod]*[]*cluster.Pod
}

func (e *Engine) startProvisioner() {
	e.batch = karpenter.NewBatch(e.fleet, e.provision)
	e.triggerOf = map[*cluster.Pod]*engine.Timer{}
	e.c.On(func(ev cluster.Event) {
		if trigger := e.triggerOf[ev.Pod]; trigger != nil {
			trigger.Skippable = false
			delete(e.triggerOf, ev.Pod)
		}
	}, cluster.PodBound, cluster.PodGone, cluster.PodNominated)
	for _, w := range e.c.Workloads {
		for _, p := range w.Pods {
			e.triggerFor(p)
		}
	}
	e.c.On(func(ev cluster.Event) { e.triggerFor(ev.Pod) }, cluster.PodUnschedulable)
	e.preempting = map[*cluster.Pod]*[]*cluster.Pod{}
	e.c.On(func(ev cluster.Event) {
		e.preempting[ev.Pod] = nil
		if e.triggerFor(ev.Pod) {
			e.preempting[ev.Pod] = e.cohort
		}
	}, cluster.PodNominated)
	e.fleet.OnOwn(func(ev cluster.Event) {
		c := e.claims[ev.Node.ID]
		tainted := func() bool { return c.Present() && c.Taints.Has(karpv1.DisruptedNoScheduleTaint) }
		if !tainted() {
			return
		}
		if c.trigger == nil {
			c.trigger = e.newTrigger(tainted)
		}
		// The drain's first step labels the node, which starts the poll anew.
		e.soon(c.trigger)
		if ev.Type == cluster.NodeDeleting {
			e.loop.After(e.c.APIDelay, func() { e.loop.After(0, func() { e.soon(c.trigger) }) })
		}
	}, cluster.TaintAdded, cluster.TaintRemoved, cluster.ConditionChanged, cluster.NodeDeleting)
}

func (e *Engine) newTrigger(wanted func() bool) (t *engine.Timer) {
	var member karpenter.BatchMember
	t = e.loop.NewPoll(func() {
		if wanted() {
			e.batch.Trigger(&member)
			t.PollAgain(triggerPoll)
			if e.batch.OnlyLastCounts(triggerPoll) {
				e.loop.SkipPolls()
			}
		}
	})
	return t
}

// triggerFor has a pod ask for a node, and reports whether it needs one.
func (e *Engine) triggerFor(p *cluster.Pod) bool {
	if !p.Unschedulable || p.Nominated != nil || p.Workload.Daemon() {
		return false
	}
	if e.cohort == nil || e.cohortAt != e.loop.Now() {
		pods := new([]*cluster.Pod)
		e.cohort, e.cohortAt = pods, e.loop.Now()
		e.cohortTrigger = e.newCohortTrigger(pods)
		e.soon(e.cohortTrigger)
	}
	*e.cohort = append(*e.cohort, p)
	e.triggerOf[p] = e.cohortTrigger
	return true
}

func (e *Engine) newCohortTrigger(pods *[]*cluster.Pod) (t *engine.Timer) {
	waits := func(p *cluster.Pod) bool {
		cohort, moved := e.preempting[p]
		return p.Node == nil && !p.Gone && (!moved || cohort == pods)
	}
	return e.newTrigger(func() bool {
		wanted := slices.ContainsFunc(*pods, waits)
		t.Skippable = wanted
		return wanted
	})
}

func (e *Engine) provision() {
	if !e.Synced() {
		return // the triggers come again
	}
	if !e.idle.Since(e.plannedIn) {
		e.plannedIn = e.idle.Epoch
		made := e.planner.Provision()
		e.planned = made.Nominate
		// The claims of one batch are made together, so none counts against another.
		refused := func(order *plan.Order) bool {
			return e.fleet.Behavior.PlansPastNodeLimit && e.planner.OverLimits(order.Template.Pool.Name)
		}
		for _, order := range slices.DeleteFunc(made.Launch, refused) {
			e.create(order)
		}
	}
	e.nominate(e.planned)
}

// nominate keeps nodes from being disrupted while pods are expected on them.
func (e *Engine) nominate(nodes []*plan.Node) {
	e.forgetLapsedNominations()
	for _, n := range nodes {
		if n.NominatedUntil <= e.loop.Now() {
			e.nominated = append(e.nominated, n)
		}
		n.NominatedUntil = e.loop.Now() + max(2*e.fleet.BatchMax, 10*time.Second)
	}
}

func (e *Engine) forgetLapsedNominations() {
	e.nominated = slices.DeleteFunc(e.nominated, func(n *plan.Node) bool { return n.NominatedUntil <= e.loop.Now() })
}

// Nominated implements karpenter.Disrupter.
func (e *Engine) Nominated() cluster.UID {
	e.forgetLapsedNominations()
	return lo.SumBy(e.nominated, func(n *plan.Node) cluster.UID { return n.UID })
}
