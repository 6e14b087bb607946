package karpenter

import (
	"math"
	"time"

	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/util/intstr"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/engine"
)

// Unlimited is what a pool may disrupt while no budget is in force.
const Unlimited = math.MaxInt32

// Calendar says which budgets limit one reason for disruption at any time, apart from any run.
type Calendar struct {
	clock   *engine.Loop // only converts dates
	reason  karpv1.DisruptionReason
	budgets []budget
}

// NewCalendar reads, for drift, budgets whose time 0s is start.
func NewCalendar(start time.Time, budgets []karpv1.Budget) *Calendar {
	pool := &karpv1.NodePool{Spec: karpv1.NodePoolSpec{Disruption: karpv1.Disruption{Budgets: budgets}}}
	return &Calendar{clock: engine.NewLoop(start, 0), reason: karpv1.DisruptionReasonDrifted, budgets: new(Fleet).parseBudgets(pool)}
}

// NewCalendarFor reads only the budgets that cover a reason.
func NewCalendarFor(reason karpv1.DisruptionReason, start time.Time, budgets []karpv1.Budget) *Calendar {
	calendar := NewCalendar(start, lo.Filter(budgets, func(b karpv1.Budget, _ int) bool { return Covers(b, reason) }))
	calendar.reason = reason
	return calendar
}

// Broken returns a schedule that does not parse, or "".
func (c *Calendar) Broken() string {
	for i := range c.budgets {
		if c.budgets[i].broken {
			return *c.budgets[i].Schedule
		}
	}
	return ""
}

// InForce is the budgets that limit a calendar's reason at one time.
type InForce []karpv1.Budget

// At gives the budgets in force at t, and the next time that they may change.
func (c *Calendar) At(t time.Duration) (inForce InForce, until time.Duration) {
	if c.Broken() != "" {
		return InForce{{Nodes: "0"}}, engine.Never
	}
	until = engine.Never
	for i := range c.budgets {
		if b := &c.budgets[i]; Covers(b.Budget, c.reason) {
			active, edge := b.at(c.clock, t)
			until = min(until, edge)
			if active {
				inForce = append(inForce, b.Budget)
			}
		}
	}
	return inForce, until
}

// Allowed is how many of a pool's nodes may be disrupted at once.
func (budgets InForce) Allowed(nodes int) int {
	allowed := Unlimited
	for _, b := range budgets {
		n, _ := intstr.GetScaledValueFromIntOrPercent(new(karpv1.GetIntStrFromValue(b.Nodes)), nodes, true)
		allowed = min(allowed, n)
	}
	return allowed
}

// Shut reports whether nothing may start, whatever the size of the pool.
func (budgets InForce) Shut() bool { return budgets.Allowed(1) == 0 }

// Stretch is a span of time with the same budgets in force.
type Stretch struct {
	From, Until time.Duration
	InForce
}

// Ahead lists the stretches of the year from t. A dense schedule soon repeats,
// so it gets a thousand stretches, or a week if that has more.
func (c *Calendar) Ahead(t time.Duration) (stretches []Stretch) {
	const day, enough = 24 * time.Hour, 1000
	week, year := t+7*day, t+366*day
	for t < week || t < year && len(stretches) < enough {
		inForce, until := c.At(t)
		stretches = append(stretches, Stretch{t, until, inForce})
		t = until
	}
	return stretches
}
