package resolve

import (
	"errors"
	"strings"
	"time"

	"github.com/driftsim/driftsim/internal/document"
	"github.com/driftsim/driftsim/scenarios/internal/series"
)

// The default start is a Monday, so that weekday schedules are easy to reason about.
var defaultStart = time.Date(2026, time.January, 5, 0, 0, 0, 0, time.UTC)

// span is the time that a run covers.
type span struct {
	start    time.Time
	dated    bool // the Scenario or a load file has set the start
	end      time.Duration
	runToEnd bool // it does not stop once settled
}

func readSpan(doc *document.Scenario) span {
	end := doc.Timeout
	if doc.Duration.Given() {
		if end.Given() {
			doc.Duration.Fail("timeout is given too; keep duration to run exactly that long or timeout to stop once settled, " +
				"and remove the other or set it to null")
		}
		end = doc.Duration
	}
	if end.Value == 0 {
		end.Fail("leaves no time to run; give more than 0s")
	}
	return span{start: readStart(doc.Start), dated: doc.Start.Given(), end: end.Value, runToEnd: doc.Duration.Given()}
}

// readStart reads the times that a load file may hold. A date alone is midnight UTC.
func readStart(written document.Field[string]) time.Time {
	if !written.Given() {
		return defaultStart
	}
	text := strings.TrimSpace(written.Value)
	var zone *time.Location
	if len(text) == len(time.DateOnly) {
		zone = time.UTC
	}
	start, err := series.ParseTime(text, zone)
	start = start.UTC()
	switch {
	case errors.Is(err, series.ErrNoZone):
		written.Fail("%q has no time zone; add Z for UTC or an offset, as in 2026-01-05T09:00:00+01:00", text)
	case err != nil:
		written.Fail("%v", err)
	case start.Nanosecond() != 0 || start.Year() < 2000 || start.Year() > 2200:
		written.Fail("%q is not a time in whole seconds from the year 2000 to 2200; write one such as 2026-01-05T09:00:00Z", text)
	}
	return start
}
