package engine

import "time"

// before orders timers by time, and within one instant by arrival.
func (t *Timer) before(other *Timer) bool {
	return t.at < other.at || t.at == other.at && t.arrival < other.arrival
}

// timerHeap is a binary heap with the earliest timer first. It is written out, since the calls through
// container/heap's interface would be much of a run's time.
type timerHeap []*Timer

func (h *timerHeap) push(t *Timer) {
	t.index = len(*h)
	*h = append(*h, t)
	h.fix(t)
}

func (h *timerHeap) remove(t *Timer) {
	end := len(*h) - 1
	last := (*h)[end]
	(*h)[end] = nil
	*h = (*h)[:end]
	if last != t {
		last.index = t.index
		h.fix(last)
	}
}

// fix moves a timer up or down from its index to where it belongs.
func (h *timerHeap) fix(t *Timer) {
	timers, i := *h, t.index
	moveHere := func(from int) {
		timers[i] = timers[from]
		timers[i].index = i
		i = from
	}
	for i > 0 && t.before(timers[(i-1)/2]) {
		moveHere((i - 1) / 2)
	}
	for child := 2*i + 1; child < len(timers); child = 2*i + 1 {
		if child+1 < len(timers) && timers[child+1].before(timers[child]) {
			child++
		}
		if !timers[child].before(t) {
			break
		}
		moveHere(child)
	}
	timers[i], t.index = t, i
}

// firstWork is the time of the earliest timer at or below index i that is not a poll, or else limit if that is earlier.
func (h *timerHeap) firstWork(i int, limit time.Duration) time.Duration {
	switch {
	case i >= len(*h) || (*h)[i].at >= limit:
		return limit
	case !(*h)[i].Poll:
		return (*h)[i].at
	}
	return h.firstWork(2*i+2, h.firstWork(2*i+1, limit))
}

// timerRing is a circular list of timers, in order from the first. So the first becomes the last at no cost.
type timerRing struct{ first *Timer }

// endsAfter reports whether the last timer is due later than at.
func (r *timerRing) endsAfter(at time.Duration) bool {
	return r.first != nil && r.first.previous.at > at
}

func (r *timerRing) push(t *Timer) {
	if r.first == nil {
		r.first, t.previous, t.next = t, t, t
		return
	}
	t.previous, t.next = r.first.previous, r.first
	t.previous.next, t.next.previous = t, t
}

func (r *timerRing) remove(t *Timer) {
	t.previous.next, t.next.previous = t.next, t.previous
	if t.next == t {
		r.first = nil
	} else if r.first == t {
		r.first = t.next
	}
	t.previous, t.next = nil, nil
}
