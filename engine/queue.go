package engine

import "time"

// before orders timers by time, and within one instant by arrival.
func (t *Timer) before(other *Timer) bool {
	return t.at < other.at || t.at == other.at && t.arrival < other.arrival
}

// timerHeap is a binary heap with the earliest timer first. It is written out, since the calls through
// container/heap's interface would be much of a run's time.
type timerHeap []heapEntry

// heapEntry repeats its timer's time, so that most comparisons follow no pointer.
type heapEntry struct {
	at    time.Duration
	timer *Timer
}

func (e heapEntry) before(other heapEntry) bool {
	return e.at < other.at || e.at == other.at && e.timer.arrival < other.timer.arrival
}

func (h *timerHeap) push(t *Timer) {
	t.index = len(*h)
	*h = append(*h, heapEntry{})
	h.fix(t)
}

func (h *timerHeap) remove(t *Timer) {
	end := len(*h) - 1
	last := (*h)[end].timer
	(*h)[end] = heapEntry{}
	*h = (*h)[:end]
	if last != t {
		last.index = t.index
		h.fix(last)
	}
}

// fix moves a timer up or down from its index to where it belongs.
func (h *timerHeap) fix(t *Timer) {
	entries, i, moving := *h, t.index, heapEntry{t.at, t}
	moveHere := func(from int) {
		entries[i] = entries[from]
		entries[i].timer.index = i
		i = from
	}
	for i > 0 && moving.before(entries[(i-1)/2]) {
		moveHere((i - 1) / 2)
	}
	for child := 2*i + 1; child < len(entries); child = 2*i + 1 {
		if child+1 < len(entries) && entries[child+1].before(entries[child]) {
			child++
		}
		if !entries[child].before(moving) {
			break
		}
		moveHere(child)
	}
	entries[i], t.index = moving, i
}

// firstWork is the time of the earliest timer at or below index i that is not a poll, or else limit if that is earlier.
func (h *timerHeap) firstWork(i int, limit time.Duration) time.Duration {
	switch {
	case i >= len(*h) || (*h)[i].at >= limit:
		return limit
	case !(*h)[i].timer.Poll:
		return (*h)[i].at
	}
	return h.firstWork(2*i+2, h.firstWork(2*i+1, limit))
}

// timerRing is a queue of timers in a circular buffer. Their indices count up for ever, and slot wraps them round.
type timerRing struct {
	slots      []*Timer // their number is a power of two; a timer that is removed leaves a nil
	start, end int
	latest     time.Duration // when the last timer that was pushed was due
}

func (r *timerRing) slot(index int) **Timer { return &r.slots[index&(len(r.slots)-1)] }

func (r *timerRing) first() *Timer {
	if r.start == r.end {
		return nil
	}
	return *r.slot(r.start)
}

func (r *timerRing) push(t *Timer) {
	if r.end-r.start == len(r.slots) {
		old := *r
		r.slots = make([]*Timer, max(16, 2*len(old.slots)))
		for i := r.start; i < r.end; i++ {
			*r.slot(i) = *old.slot(i)
		}
	}
	*r.slot(r.end), t.index, r.latest = t, r.end, t.at
	r.end++
}

func (r *timerRing) remove(t *Timer) {
	*r.slot(t.index) = nil
	for r.start < r.end && *r.slot(r.start) == nil {
		r.start++
	}
}
