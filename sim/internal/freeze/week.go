package freeze

import (
	"slices"
	"time"

	"github.com/samber/lo"
)

const (
	minutesPerDay  = 24 * 60
	minutesPerWeek = 7 * minutesPerDay
)

// Week has the minutes of a week that are closed to drift, counted from Sunday 00:00 UTC.
type Week [minutesPerWeek]bool

// span is some minutes of a week in a row. It may run on into the next week.
type span struct{ from, length int }

func minutes(d time.Duration) int { return int(d / time.Minute) }

func inWeek(minute int) int { return (minute%minutesPerWeek + minutesPerWeek) % minutesPerWeek }

func minuteOfWeek(t time.Time) int {
	t = t.UTC()
	return int(t.Weekday())*minutesPerDay + t.Hour()*60 + t.Minute()
}

// offsets lists the minutes by which a zone is ahead of UTC, in the year from a date.
func offsets(zone *time.Location, from time.Time) []int {
	return lo.Uniq(lo.Times(366, func(day int) int {
		_, seconds := from.AddDate(0, 0, day).In(zone).Zone()
		return seconds / 60
	}))
}

// Cover closes each minute that is frozen at any season of the year from a date.
func Cover(freezes []Freeze, from time.Time) *Week {
	w := &Week{}
	for _, f := range freezes {
		for _, offset := range offsets(f.Zone, from) {
			w.freeze(f, offset)
		}
	}
	return w
}

// SeasonsCost is how much more of a week Cover closes than the freezes do in any one season.
func SeasonsCost(freezes []Freeze, from time.Time) time.Duration {
	season := &Week{}
	for _, f := range freezes {
		season.freeze(f, offsets(f.Zone, from)[0])
	}
	return season.Open() - Cover(freezes, from).Open()
}

func (w *Week) freeze(f Freeze, offset int) {
	for day, frozen := range f.days {
		if frozen {
			w.close(span{day*minutesPerDay + minutes(f.from) - offset, minutes(f.length)})
		}
	}
}

func (w *Week) close(s span) {
	for i := range s.length {
		w[inWeek(s.from+i)] = true
	}
}

// spans lists the runs of closed minutes, or of open ones.
func (w *Week) spans(closed bool) (spans []span) {
	if !slices.Contains(w[:], !closed) {
		return []span{{0, minutesPerWeek}}
	}
	for from := range w {
		if w[from] != closed || w[inWeek(from-1)] == closed {
			continue
		}
		length := 1
		for w[inWeek(from+length)] == closed {
			length++
		}
		spans = append(spans, span{from, length})
	}
	return spans
}

// Early is the week in which each closed span begins earlier by a lead.
func (w *Week) Early(lead time.Duration) *Week {
	early := *w
	for _, s := range w.spans(true) {
		early.close(span{s.from - minutes(lead), minutes(lead)})
	}
	return &early
}

// Open is how much of the week is left for drift to start in.
func (w *Week) Open() time.Duration { return time.Duration(lo.Count(w[:], false)) * time.Minute }

// LongestOpening is the longest time on end in which drift may start.
func (w *Week) LongestOpening() time.Duration {
	return time.Duration(lo.Max(lo.Map(w.spans(false), func(s span, _ int) int { return s.length }))) * time.Minute
}

// ClosedBetween is for how long the week is closed between two times.
func (w *Week) ClosedBetween(from, until time.Time) (closed time.Duration) {
	for t := from; t.Before(until); {
		next := lo.Earliest(t.Truncate(time.Minute).Add(time.Minute), until)
		if w[minuteOfWeek(t)] {
			closed += next.Sub(t)
		}
		t = next
	}
	return closed
}

// ClosingBefore is when the week closes for the first hours of a freeze that begin after a time. It must have an opening.
func (w *Week) ClosingBefore(f Freeze, after time.Time) time.Time {
	t := after.Truncate(time.Minute)
	for !f.Holds(t) {
		t = t.Add(time.Minute)
	}
	for w[minuteOfWeek(t.Add(-time.Minute))] {
		t = t.Add(-time.Minute)
	}
	return t
}

// Nearest shortens freezes by as few quarters of an hour as it takes for them to be accepted, at their ends or else
// at their beginnings. A freeze of which nothing is left is dropped.
func Nearest(freezes []Freeze, accept func([]Freeze) bool) []Freeze {
	for cut := 15 * time.Minute; cut < 24*time.Hour; cut += 15 * time.Minute {
		for _, later := range []time.Duration{0, cut} {
			shorter := lo.FilterMap(freezes, func(f Freeze, _ int) (Freeze, bool) {
				return f.shortened(cut, later), f.length > cut
			})
			if accept(shorter) {
				return shorter
			}
		}
	}
	return nil
}

func (f Freeze) shortened(cut, later time.Duration) Freeze {
	f.from, f.length = f.from+later, f.length-cut
	if f.from >= 24*time.Hour {
		f.from -= 24 * time.Hour
		f.days = [7]bool(slices.Concat(f.days[6:], f.days[:6]))
	}
	return f
}
