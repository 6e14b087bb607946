package resolve

import (
	"errors"
	"strings"
	"time"

	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/scenarios/internal/series"
)

// The default start is a Monday, so that weekday schedules are easy to reason about.
var defaultStart = time.Date(2026, time.January, 5, 0, 0, 0, 0, time.UTC)

// readStart reads the times that a load file may hold. A date alone is midnight UTC.
func readStart(v tree.Value) time.Time {
	if !v.Given() {
		return defaultStart
	}
	text := strings.TrimSpace(v.Word())
	var zone *time.Location
	if len(text) == len(time.DateOnly) {
		zone = time.UTC
	}
	start, err := series.ParseTime(text, zone)
	start = start.UTC()
	switch {
	case errors.Is(err, series.ErrNoZone):
		v.Fail("%q has no time zone; add Z for UTC or an offset, as in 2026-01-05T09:00:00+01:00", text)
	case err != nil:
		v.Fail("%v", err)
	case start.Nanosecond() != 0 || start.Year() < 2000 || start.Year() > 2200:
		v.Fail("%q is not a time in whole seconds from the year 2000 to 2200; write one such as 2026-01-05T09:00:00Z", text)
	}
	return start
}
