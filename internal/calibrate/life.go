package calibrate

import (
	"cmp"
	"slices"
	"time"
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
	at [gone + 1]moment // by step; for disrupted, the last attempt
	cause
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

// follow plays entries in order of time. A line that two logs both hold counts once.
func follow(entries []entry) *lives {
	entries = slices.Clone(entries)
	slices.SortFunc(entries, func(a, b entry) int {
		return cmp.Or(a.at.Compare(b.at), cmp.Compare(a.step, b.step), cmp.Compare(a.claim, b.claim), cmp.Compare(a.node, b.node))
	})
	ls := &lives{byClaim: map[string]*life{}, byNode: map[string]*life{}}
	for _, e := range slices.Compact(entries) {
		l, now := ls.of(e), moment{Time: e.at}
		l.instanceType = cmp.Or(l.instanceType, e.instanceType)
		l.at[e.step].fill(now)
		if e.step == disrupted {
			l.at[disrupted], l.cause = now, e.cause
		}
		if e.step == disrupted && e.drift {
			l.firstTried.fill(now)
		}
	}
	return ls
}

func (ls *lives) of(e entry) *life {
	l := ls.byClaim[e.claim]
	// A node is named after its address, which a later one may get.
	known := ls.byNode[e.node]
	if l == nil && known != nil && e.step > initialized && (!known.at[gone].known() || e.step == gone) {
		l = known
	}
	if l == nil {
		l = &life{}
		ls.all = append(ls.all, l)
	}
	if e.claim != "" {
		ls.byClaim[e.claim] = l
	}
	if e.node != "" {
		ls.byNode[e.node] = l
	}
	return l
}
