package calibrate

import (
	"cmp"
	"slices"
	"time"

	"github.com/driftsim/driftsim/internal/karpenterlog"
)

// moment is when something happened. The zero value is unknown.
type moment struct {
	time.Time
	coarse bool // it comes from a timestamp in whole seconds
}

// stamped takes the middle of a truncated timestamp's second, so that it can be set against a log's time.
func stamped(t time.Time) moment {
	if t.IsZero() {
		return moment{}
	}
	return moment{t.Add(time.Second / 2), true}
}

func (m moment) known() bool { return !m.IsZero() }

// fill keeps the first time that is given for a moment: Karpenter repeats a line when it retries a write.
func (m *moment) fill(with moment) {
	if !m.known() {
		*m = with
	}
}

// life is what is known of one NodeClaim and its Node.
type life struct {
	at [karpenterlog.Gone + 1]moment // by step; for disrupted, the last attempt
	karpenterlog.Disruption
	firstTried moment // for drift

	// Only a dump shows these.
	ready, terminating moment
	amiFamily          string
	startupTaint       string // the first by name

	instanceType string
}

// lives finds a life by the name of its claim or node.
type lives struct {
	all             []*life
	byClaim, byNode map[string]*life
}

// follow gathers the steps that a fit looks at into lives.
func follow(entries []karpenterlog.Entry) *lives {
	entries = slices.DeleteFunc(slices.Clone(entries), func(e karpenterlog.Entry) bool { return e.Step > karpenterlog.Gone })
	ls := &lives{byClaim: map[string]*life{}, byNode: map[string]*life{}}
	for _, history := range karpenterlog.Histories(entries) {
		l := &life{}
		ls.all = append(ls.all, l)
		for _, e := range history {
			l.add(e)
			ls.byClaim[e.Claim], ls.byNode[e.Node] = l, l
		}
	}
	delete(ls.byClaim, "")
	delete(ls.byNode, "")
	return ls
}

func (l *life) add(e karpenterlog.Entry) {
	now := moment{Time: e.At}
	l.instanceType = cmp.Or(l.instanceType, e.InstanceType)
	l.at[e.Step].fill(now)
	if e.Step == karpenterlog.Disrupted {
		l.at[karpenterlog.Disrupted], l.Disruption = now, e.Disruption
	}
	if e.Step == karpenterlog.Disrupted && e.Drift {
		l.firstTried.fill(now)
	}
}
