package engine

import (
	"math"
	"time"

	"github.com/google/btree"
)

// Never is later than any event.
const Never = time.Duration(math.MaxInt64)

// Loop runs callbacks in order of virtual time, and in order of arrival within
// one instant. One goroutine drives it.
type Loop struct {
	start    time.Time
	now      time.Duration
	arrivals uint64
	queue    *btree.BTreeG[entry]

	coroutines []*coroutine
	spare      []*coroutine
	running    *coroutine
}

type entry struct {
	at      time.Duration
	arrival uint64
	timer   *Timer
}

// NewLoop returns a loop whose clock shows now. Time 0s is the calendar time start.
func NewLoop(start time.Time, now time.Duration) *Loop {
	return &Loop{start: start.UTC(), now: now, queue: btree.NewG(16, func(a, b entry) bool {
		return a.at < b.at || a.at == b.at && a.arrival < b.arrival
	})}
}

// Scheduled counts the times that a timer has been set.
func (l *Loop) Scheduled() int { return int(l.arrivals) }

// Now is the virtual time.
func (l *Loop) Now() time.Duration { return l.now }

// Calendar converts a virtual time to a date in UTC.
func (l *Loop) Calendar(t time.Duration) time.Time { return l.start.Add(t) }

// Virtual is the inverse of Calendar.
func (l *Loop) Virtual(t time.Time) time.Duration { return t.Sub(l.start) }

// At runs fn at time t, or now if t has passed.
func (l *Loop) At(t time.Duration, fn func()) *Timer {
	timer := l.NewTimer(fn)
	timer.Set(t)
	return timer
}

// After runs fn once d has passed.
func (l *Loop) After(d time.Duration, fn func()) *Timer { return l.At(l.now+d, fn) }

// Next is the time of the next event, or Never.
func (l *Loop) Next() time.Duration {
	if e, ok := l.queue.Min(); ok {
		return e.at
	}
	return Never
}

// NextWork is the time of the next event that is not a mere poll, or Never.
func (l *Loop) NextWork() time.Duration {
	at := Never
	l.queue.Ascend(func(e entry) bool {
		if !e.timer.Poll {
			at = e.at
		}
		return e.timer.Poll
	})
	return at
}

// Step runs the next event if it is due by limit, and reports whether it did.
func (l *Loop) Step(limit time.Duration) bool {
	if next := l.Next(); next == Never || next > limit {
		return false
	}
	e, _ := l.queue.DeleteMin()
	l.now, e.timer.armed = e.at, false
	e.timer.fn()
	return true
}

// RunUntil runs every event due by t and leaves the clock there.
func (l *Loop) RunUntil(t time.Duration) {
	for l.Step(t) {
	}
	l.now = max(l.now, t)
}

// Timer is a callback that can be set, moved and cancelled any number of times.
type Timer struct {
	// Poll marks a timer that only looks again at what it has seen before.
	// Such timers recur for ever, so they are no sign that a run can still move.
	Poll bool

	loop    *Loop
	fn      func()
	at      time.Duration
	arrival uint64
	armed   bool
}

// NewTimer returns a timer that is not set.
func (l *Loop) NewTimer(fn func()) *Timer { return &Timer{loop: l, fn: fn} }

// Set moves the timer to time at, or to now if that has passed.
func (t *Timer) Set(at time.Duration) {
	t.Cancel()
	t.loop.arrivals++
	t.at, t.arrival, t.armed = max(at, t.loop.now), t.loop.arrivals, true
	t.loop.queue.ReplaceOrInsert(entry{t.at, t.arrival, t})
}

// SetBy makes the timer fire no later than at.
func (t *Timer) SetBy(at time.Duration) {
	if max(at, t.loop.now) < t.Due() {
		t.Set(at)
	}
}

// Cancel stops the timer. It does nothing to one that is nil or not set.
func (t *Timer) Cancel() {
	if t != nil && t.armed {
		t.loop.queue.Delete(entry{at: t.at, arrival: t.arrival})
		t.armed = false
	}
}

// Due is the time at which the timer will fire, or Never.
func (t *Timer) Due() time.Duration {
	if t == nil || !t.armed {
		return Never
	}
	return t.at
}

// NextTick is the first time at or after t on a ticker of the given period
// that ticks at phase. It lets a periodic loop sleep and wake in step.
func NextTick(t, phase, period time.Duration) time.Duration {
	return t + ((phase-t)%period+period)%period
}
