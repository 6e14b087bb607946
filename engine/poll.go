package engine

import "time"

// NewPoll is NewTimer for a Poll. Such timers lie together in memory, so that SkipPolls passes over them quickly.
func (l *Loop) NewPoll(fn func()) *Timer {
	if len(l.unusedPolls) == 0 {
		l.unusedPolls = make([]Timer, 256)
	}
	t := &l.unusedPolls[0]
	l.unusedPolls = l.unusedPolls[1:]
	*t = Timer{Poll: true, loop: l, fn: fn}
	return t
}

// PollAgain is Set for a Poll timer that fires again after a period. Polls of one period come due in the order in
// which they are set, so thousands of them can wait in a plain list.
func (t *Timer) PollAgain(period time.Duration) {
	t.period = period
	t.pollAt(t.loop.now + period)
}

func (t *Timer) pollAt(at time.Duration) {
	polls := &t.loop.polls
	if !t.Poll || polls.last != nil && at < polls.last.at {
		t.Set(at)
		return
	}
	t.Cancel()
	t.arrive(at)
	t.place = inPolls
	polls.push(t)
}

// SkipPolls looks at the Skippable polls that come next in a row, before any other timer and within the limit of
// this Step. It sets all but the last for their next period without firing them. A callback calls it when it knows
// that the last would overwrite whatever the others did.
func (l *Loop) SkipPolls() {
	for t := l.polls.first; t != nil && t.Skippable && l.canStandIn(t.next); t = l.polls.first {
		t.pollAt(t.at + t.period)
	}
}

func (l *Loop) canStandIn(t *Timer) bool {
	return t != nil && t.Skippable && t.at <= l.limit && (len(l.heap) == 0 || t.at < l.heap[0].at)
}
