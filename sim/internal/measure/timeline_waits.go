package measure

import (
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/sim/result"
)

// waitSpan is a stretch of time that was booked to one cause.
type waitSpan struct {
	cause    cluster.Block
	from, to time.Duration
}

// waitSpans are those of one pool, in order of time.
type waitSpans []waitSpan

// add appends a span, or lengthens the last if it carries on from that.
func (spans *waitSpans) add(next waitSpan) {
	last := len(*spans) - 1
	switch {
	case next.from == next.to:
	case last >= 0 && (*spans)[last].cause == next.cause && (*spans)[last].to == next.from:
		(*spans)[last].to = next.to
	default:
		*spans = append(*spans, next)
	}
}

// transferLatest gives so much of the latest time of one cause to another.
func (spans *waitSpans) transferLatest(spent time.Duration, from, to cluster.Block) {
	for i := len(*spans) - 1; i >= 0 && spent > 0; i-- {
		span := (*spans)[i]
		if span.cause != from {
			continue
		}
		cut := max(span.from, span.to-spent)
		*spans = slices.Replace(*spans, i, i+1, waitSpan{from, span.from, cut}, waitSpan{to, cut, span.to})
		spent -= span.to - cut
	}
}

func (spans waitSpans) result() []result.WaitSpan {
	var joined waitSpans
	for _, span := range spans {
		joined.add(span)
	}
	return lo.Map(joined, func(span waitSpan, _ int) result.WaitSpan {
		cause := result.Blocker{Cause: string(span.cause.Cause), Object: span.cause.Object}
		return result.WaitSpan{Blocker: cause, From: seconds(span.from), To: seconds(span.to)}
	})
}
