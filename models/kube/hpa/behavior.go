package hpa

import (
	"slices"
	"time"
)

// longestPeriod is the most that the API allows a policy.
const longestPeriod = 30 * time.Minute

// record is a number of replicas, and the last time that it was so.
type record struct {
	replicas int
	at       time.Duration
}

// history is what the controller remembers of one HPA.
type history struct {
	recommended []record
	changes     []record // by how many it scaled
}

// recommend remembers a recommendation, and returns the lowest and highest that stabilization goes by.
func (h *history) recommend(s *Spec, replicas int, now time.Duration) (lowest, highest int) {
	h.recommended = append(slices.DeleteFunc(h.recommended, func(r record) bool {
		return r.replicas == replicas || now-r.at >= max(s.Up.Window, s.Down.Window)
	}), record{replicas, now})
	lowest, highest = replicas, replicas
	for _, r := range h.recommended {
		if now-r.at < s.Up.Window {
			lowest = min(lowest, r.replicas)
		}
		if now-r.at < s.Down.Window {
			highest = max(highest, r.replicas)
		}
	}
	return lowest, highest
}

// applyBehavior turns a recommendation into the replicas to set.
func (h *history) applyBehavior(s *Spec, current, recommended int, now time.Duration) int {
	lowest, highest := h.recommend(s, recommended, now)
	if !s.Behavior {
		return max(min(highest, max(2*current, 4), s.Max), s.Min)
	}
	switch {
	case lowest > current:
		return min(lowest, current+h.allowance(&s.Up, 1, current, now), s.Max)
	case highest < current:
		return max(highest, current-h.allowance(&s.Down, -1, current, now), s.Min)
	}
	return current
}

// allowance is how many replicas the policies let be added, if sign is 1, or removed, if it is -1.
func (h *history) allowance(rules *Rules, sign, current int, now time.Duration) int {
	if rules.Disabled {
		return 0
	}
	steps := make([]int, len(rules.Policies))
	for i, policy := range rules.Policies {
		before := current
		for _, change := range h.changes {
			if now-change.at < policy.Period {
				before -= change.replicas
			}
		}
		bound := before + sign*policy.Value
		if scaled := float64(before) * (1 + float64(sign*policy.Value)/100); policy.Percent && sign > 0 {
			bound = roundUp(scaled)
		} else if policy.Percent {
			bound = int(scaled)
		}
		steps[i] = max(sign*(bound-current), 0)
	}
	if rules.Least {
		return slices.Min(steps)
	}
	return slices.Max(steps)
}

func (h *history) scaled(by int, now time.Duration) {
	h.changes = append(slices.DeleteFunc(h.changes, func(r record) bool { return now-r.at >= longestPeriod }), record{by, now})
}

// mayStillChange reports whether time alone could change what applyBehavior makes of its last recommendation.
func (h *history) mayStillChange(s *Spec, current int, now time.Duration) bool {
	if len(h.recommended) > 1 {
		return true
	}
	if len(h.changes) == 0 || min(max(h.recommended[0].replicas, s.Min), s.Max) == current {
		return false
	}
	since := now - h.changes[len(h.changes)-1].at
	return slices.ContainsFunc(slices.Concat(s.Up.Policies, s.Down.Policies), func(p Policy) bool { return since < p.Period })
}
