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

// timerList is a linked list of timers, in order.
type timerList struct{ first, last *Timer }

func (l *timerList) push(t *Timer) {
	t.previous = l.last
	if l.last == nil {
		l.first = t
	} else {
		l.last.next = t
	}
	l.last = t
}

func (l *timerList) remove(t *Timer) {
	if t.previous == nil {
		l.first = t.next
	} else {
		t.previous.next = t.next
	}
	if t.next == nil {
		l.last = t.previous
	} else {
		t.next.previous = t.previous
	}
	t.previous, t.next = nil, nil
}
