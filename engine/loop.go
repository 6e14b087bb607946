package engine

import (
	"math"
	"time"
)

// Never is later than any event.
const Never = time.Duration(math.MaxInt64)

// Loop runs callbacks in order of virtual time, and in order of arrival within
// one instant. One goroutine drives it.
type Loop struct {
	start    time.Time
	now      time.Duration
	limit    time.Duration // of the Step that is under way
	arrivals uint64
	// Each timer that is set is in one of these.
	heap  timerHeap
	polls timerRing // see PollAgain

	unusedPolls []Timer // see NewPoll

	coroutines []*coroutine
	spare      []*coroutine
	running    *coroutine
}

// NewLoop returns a loop whose clock shows now. Time 0s is the calendar time start.
func NewLoop(start time.Time, now time.Duration) *Loop {
	return &Loop{start: start.UTC(), now: now}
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

// first is the timer that fires next, or nil.
func (l *Loop) first() *Timer {
	poll := l.polls.first()
	if len(l.heap) == 0 || poll != nil && poll.before(l.heap[0].timer) {
		return poll
	}
	return l.heap[0].timer
}

// Next is the time of the next event, or Never.
func (l *Loop) Next() time.Duration { return l.first().Due() }

// NextWork is the time of the next event that is not a mere poll, or Never.
func (l *Loop) NextWork() time.Duration { return l.heap.firstWork(0, Never) }

// Step runs the next event if it is due by limit, and reports whether it did.
func (l *Loop) Step(limit time.Duration) bool {
	t := l.first()
	if t == nil || t.at == Never || t.at > limit {
		return false
	}
	t.Cancel()
	l.now, l.limit = t.at, limit
	t.fn()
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
	// Skippable marks a poll that is sure to do as it did last time, and then call PollAgain. See SkipPolls.
	Skippable bool

	loop    *Loop
	fn      func()
	at      time.Duration
	arrival uint64
	period  time.Duration // of the last PollAgain
	place   place

	index int // in that place
}

// place is where a timer waits.
type place uint8

const (
	notSet place = iota
	inHeap
	inPolls
)

// NewTimer returns a timer that is not set.
func (l *Loop) NewTimer(fn func()) *Timer { return &Timer{loop: l, fn: fn} }

// Set moves the timer to time at, or to now if that has passed.
func (t *Timer) Set(at time.Duration) {
	if t.place == inHeap {
		t.arrive(at)
		t.loop.heap.fix(t)
		return
	}
	t.Cancel()
	t.arrive(at)
	t.place = inHeap
	t.loop.heap.push(t)
}

func (t *Timer) arrive(at time.Duration) {
	t.loop.arrivals++
	t.at, t.arrival = max(at, t.loop.now), t.loop.arrivals
}

// SetBy makes the timer fire no later than at.
func (t *Timer) SetBy(at time.Duration) {
	if max(at, t.loop.now) < t.Due() {
		t.Set(at)
	}
}

// Cancel stops the timer. It does nothing to one that is nil or not set.
func (t *Timer) Cancel() {
	if t == nil {
		return
	}
	switch t.place {
	case notSet:
	case inHeap:
		t.loop.heap.remove(t)
	case inPolls:
		t.loop.polls.remove(t)
	}
	t.place = notSet
}

// Due is the time at which the timer will fire, or Never.
func (t *Timer) Due() time.Duration {
	if t == nil || t.place == notSet {
		return Never
	}
	return t.at
}

// NextTick is the first time at or after t on a ticker of the given period
// that ticks at phase. It lets a periodic loop sleep and wake in step.
func NextTick(t, phase, period time.Duration) time.Duration {
	return t + ((phase-t)%period+period)%period
}
