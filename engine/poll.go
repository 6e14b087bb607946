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
// which they are set, so thousands of them can wait in a plain ring.
func (t *Timer) PollAgain(period time.Duration) {
	t.period = period
	polls, at := &t.loop.polls, t.loop.now+period
	if !t.Poll || at < polls.latest {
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
	t, until := l.polls.first(), l.limit
	if t == nil || !t.Skippable {
		return
	}
	if len(l.heap) > 0 {
		until = min(until, l.heap[0].at-1)
	}
	// A backlog spends much of its run in this loop, which is quicker on local copies.
	slots, mask := l.polls.slots, len(l.polls.slots)-1
	end, latest, arrivals := l.polls.end, l.polls.latest, l.arrivals
	for i := t.index + 1; i < end; i++ {
		next := slots[i&mask]
		if next == nil {
			continue
		}
		// A poll with a shorter period than the one before it would be out of order, so it is left to fire.
		if !next.Skippable || next.at > until || t.at+t.period < latest {
			break
		}
		latest, arrivals = t.at+t.period, arrivals+1
		t.at, t.arrival, t.index = latest, arrivals, end
		slots[end&mask] = t
		t, end = next, end+1
	}
	l.polls.start, l.polls.end, l.polls.latest, l.arrivals = t.index, end, latest, arrivals
}
