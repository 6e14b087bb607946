package resolve

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/driftsim/driftsim/internal/document"
	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/scenarios/internal/series"
)

var (
	loadShapes = []string{"constant", "steps", "daily", "weekly", "csv"}
	weekdays   = []string{"Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"}
)

// readLoad reads the shape of a demand entry. It returns nil after a fault.
func (d *demand) readLoad(entry document.Demand) *cluster.Load {
	before := d.history.faults.Len()
	load := &cluster.Load{Zone: entry.TimeZone.Written().TimeZone(), Ramps: entry.Between.Or("ramp") == "ramp"}
	if entry.Column.Given() && !entry.CSV.Given() {
		entry.Column.Fail("goes with csv; remove it")
	}
	if entry.TimeZone.Given() && (entry.Constant.Given() || entry.Steps.Given()) {
		entry.TimeZone.Fail("goes with daily, weekly or csv; remove it")
	}
	switch given := lo.Intersect(givenKeys(entry.Source), loadShapes); {
	case len(given) == 0:
		entry.Fail("gives no load; add one of %s", strings.Join(loadShapes, ", "))
	case len(given) > 1:
		entry.Fail("has both %s and %s; keep one", given[0], given[1])
	case entry.Constant.Given():
		load.Points = []cluster.LoadPoint{{Value: readLevel(entry.Constant)}}
	case entry.Steps.Given():
		load.Ramps, load.Points = entry.Between.Value == "ramp", readPoints(entry.Steps, "{0s: 4, 10m: 12}", units.ParseDuration)
		if len(load.Points) > 0 && load.Points[0].At > 0 {
			entry.Steps.Fail("does not say what the load is at first; add a step at 0s")
		}
	case entry.Daily.Given():
		load.Period, load.Points = units.Day, readPoints(entry.Daily, `{"04:00": 4, "14:00": 12}`, timeOfDay)
	case entry.Weekly.Given():
		load.Period, load.Points = 7*units.Day, readPoints(entry.Weekly, `{"Mon 04:00": 4, "Wed 14:00": 12}`, timeOfWeek)
	default:
		load.Points = d.readSeries(entry, load.Zone)
	}
	if d.history.faults.Len() > before {
		return nil
	}
	return load
}

func readLevel(level document.Field[resource.Quantity]) float64 {
	if !level.Given() {
		level.Fail("is empty; give a number")
	}
	return level.Value.AsFloat64Slow()
}

func readPoints(
	levels document.Map[document.Field[resource.Quantity]],
	example string,
	when func(string) (time.Duration, error),
) (points []cluster.LoadPoint) {
	if len(levels.Keys) == 0 {
		levels.Fail("has no times and values; write them as in %s", example)
	}
	written := map[time.Duration]string{}
	for i, level := range levels.Items {
		at, err := when(levels.Keys[i])
		if err != nil {
			level.Fail("%v", err)
			continue
		}
		if other, twice := written[at]; twice {
			level.Fail("is the same time as %s; remove one", other)
		}
		written[at], points = levels.Keys[i], append(points, cluster.LoadPoint{At: at, Value: readLevel(level)})
	}
	slices.SortFunc(points, func(a, b cluster.LoadPoint) int { return cmp.Compare(a.At, b.At) })
	return points
}

func timeOfDay(text string) (time.Duration, error) {
	t, err := time.Parse("15:04", text)
	if err != nil {
		return 0, fmt.Errorf("%q is not a time of day; write one from 00:00 to 23:59", text)
	}
	return time.Duration(t.Hour()*60+t.Minute()) * time.Minute, nil
}

func timeOfWeek(text string) (time.Duration, error) {
	name, clock, _ := strings.Cut(text, " ")
	day := slices.IndexFunc(weekdays, func(day string) bool { return strings.EqualFold(day, name) })
	at, err := timeOfDay(clock)
	if day < 0 || err != nil {
		return 0, fmt.Errorf("%q is not a time of the week; write one from Mon 00:00 to Sun 23:59", text)
	}
	return time.Duration(day)*24*time.Hour + at, nil
}

// readSeries places a file's samples on the calendar. The first file sets the start, unless the Scenario does.
func (d *demand) readSeries(entry document.Demand, zone *time.Location) (points []cluster.LoadPoint) {
	file, column := entry.CSV, d.parseSeries(entry, zone)
	if column == nil {
		return nil
	}
	samples := column.Samples
	first, last := column.From.UTC(), samples[len(samples)-1].At.UTC()
	if first.Year() < 2000 || last.Year() > 2200 || last.Sub(first) > units.MaxDuration {
		file.Fail("%s runs from %s to %s; give at most ten years, between 2000 and 2200", file.Value, first.Format(time.DateOnly),
			last.Format(time.DateOnly))
		return nil
	}
	if !d.span.dated {
		d.span.start, d.span.dated = first.Truncate(time.Second), true
		d.notes.Assume("0s is %s, the first time in %s (start).", d.span.start.Format(time.RFC3339), file.Value)
	}
	start := d.span.start
	if first.Sub(start) >= time.Minute || start.After(last) {
		file.Fail("%s runs from %s to %s, which leaves out the start, %s; set `start` in the Scenario to a time in it",
			file.Value, first.Format(time.RFC3339), last.Format(time.RFC3339), start.Format(time.RFC3339))
	}
	for _, sample := range samples {
		points = append(points, cluster.LoadPoint{At: sample.At.Sub(start), Value: sample.Value})
	}
	if column.Gaps > 0 {
		d.notes.WarnOf(fmt.Sprintf("%d in %s", column.Gaps, file.Value), "Rows without a value are passed over: %s.")
	}
	end, step := last.Sub(start), last.Sub(first)/time.Duration(max(len(samples)-1, 1))
	if d.span.runToEnd && d.span.end > end+step {
		d.notes.WarnOf(file.Value+" (ends at "+units.Short(end)+")", "The run outlasts these series, whose last value then holds: %s.")
	}
	return points
}

// parseSeries returns nil after a fault.
func (d *demand) parseSeries(entry document.Demand, zone *time.Location) *series.Series {
	path, from := entry.CSV.Value, entry.CSV.Written().Place
	if from.Line == 0 { // a setting, which is in no file
		from = d.doc.Written().Place
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(from.File), path)
	}
	text, err := readSome(path, series.MaxBytes+1)
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	if err != nil {
		entry.CSV.Fail("%q cannot be read: %v; give the path of a file, relative to the Scenario's", entry.CSV.Value, err)
		return nil
	}
	if !entry.TimeZone.Given() {
		zone = nil
	}
	column, fault := series.Parse(text, entry.Column.Value, zone)
	if fault != nil {
		d.history.faults.Add(tree.Place{File: path, Line: fault.Line}, "", "%s", fault.Message)
		return nil
	}
	return &column
}

func readSome(path string, most int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return io.ReadAll(io.LimitReader(file, most))
}
