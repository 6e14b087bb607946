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

	"github.com/driftsim/driftsim/internal/manifest"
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
func (r *resolver) readLoad(entry tree.Value) *cluster.Load {
	before := r.faults.Len()
	given := slices.DeleteFunc(slices.Clone(loadShapes), func(key string) bool { return !entry.Get(key).Given() })
	if len(given) == 0 {
		entry.Fail("gives no load; add one of %s", strings.Join(loadShapes, ", "))
		return nil
	} else if len(given) > 1 {
		entry.Fail("has both %s and %s; keep one", given[0], given[1])
		return nil
	}
	shape, v := given[0], entry.Get(given[0])
	load := &cluster.Load{Zone: manifest.TimeZone(entry.Get("timeZone"))}
	if column := entry.Get("column"); column.Given() && shape != "csv" {
		column.Fail("goes with csv; remove it")
	}
	if zone := entry.Get("timeZone"); zone.Given() && (shape == "constant" || shape == "steps") {
		zone.Fail("goes with daily, weekly or csv; remove it")
	}
	switch shape {
	case "constant":
		load.Points = []cluster.LoadPoint{{Value: readLevel(v)}}
	case "steps":
		if load.Points = readPoints(v, "{0s: 4, 10m: 12}", units.ParseDuration); len(load.Points) > 0 && load.Points[0].At > 0 {
			v.Fail("does not say what the load is at first; add a step at 0s")
		}
	case "daily":
		load.Period, load.Points = 24*time.Hour, readPoints(v, `{"04:00": 4, "14:00": 12}`, timeOfDay)
	case "weekly":
		load.Period, load.Points = 7*24*time.Hour, readPoints(v, `{"Mon 04:00": 4, "Wed 14:00": 12}`, timeOfWeek)
	case "csv":
		load.Points = r.readSeries(entry, load.Zone)
	}
	between := entry.Get("between").OneOf("ramp", "hold")
	if load.Ramps = between == "ramp" || between == "" && shape != "steps"; r.faults.Len() > before {
		return nil
	}
	return load
}

// readLevel takes a plain number or a quantity such as 500m or 4Gi.
func readLevel(v tree.Value) float64 {
	if !v.Given() {
		v.Fail("is empty; give a number")
	}
	return new(manifest.Quantity(v)).AsFloat64Slow()
}

func readPoints(v tree.Value, example string, when func(string) (time.Duration, error)) (points []cluster.LoadPoint) {
	if len(v.Keys) == 0 {
		v.Fail("has no times and values; write them as in %s", example)
	}
	written := map[time.Duration]string{}
	for _, key := range v.Keys {
		at, err := when(key)
		if err != nil {
			v.Get(key).Fail("%v", err)
			continue
		} else if other, twice := written[at]; twice {
			v.Get(key).Fail("is the same time as %s; remove one", other)
		}
		written[at], points = key, append(points, cluster.LoadPoint{At: at, Value: readLevel(v.Get(key))})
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
func (r *resolver) readSeries(entry tree.Value, zone *time.Location) (points []cluster.LoadPoint) {
	v := entry.Get("csv")
	path := v.Word()
	from := v.File
	if v.Line == 0 { // a setting, which is in no file
		from = r.doc.File
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(from), path)
	}
	text, err := readSome(path, series.MaxBytes+1)
	if err != nil {
		if pathError, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathError.Err
		}
		v.Fail("%q cannot be read: %v; give the path of a file, relative to the Scenario's", v.Text, err)
		return nil
	}
	if !entry.Get("timeZone").Given() {
		zone = nil
	}
	column, fault := series.Parse(text, entry.Get("column").Word(), zone)
	if fault != nil {
		r.faults.Add(tree.Place{File: path, Line: fault.Line}, "", "%s", fault.Message)
		return nil
	}
	samples := column.Samples
	first, last := column.From.UTC(), samples[len(samples)-1].At.UTC()
	if first.Year() < 2000 || last.Year() > 2200 || last.Sub(first) > units.MaxDuration {
		v.Fail("%s runs from %s to %s; give at most ten years, between 2000 and 2200", v.Text, first.Format(time.DateOnly), last.Format(time.DateOnly))
		return nil
	}
	if !r.doc.Get("start").Given() && !r.demand.started {
		r.out.Start, r.demand.started = first.Truncate(time.Second), true
		r.assumptions.say("0s is %s, the first time in %s (start).", r.out.Start.Format(time.RFC3339), v.Text)
	}
	if start := r.out.Start; first.Sub(start) >= time.Minute || start.After(last) {
		v.Fail("%s runs from %s to %s, which leaves out the start, %s; set `start` in the Scenario to a time in it",
			v.Text, first.Format(time.RFC3339), last.Format(time.RFC3339), start.Format(time.RFC3339))
	}
	for _, sample := range samples {
		points = append(points, cluster.LoadPoint{At: sample.At.Sub(r.out.Start), Value: sample.Value})
	}
	if column.Gaps > 0 {
		r.warnings.about("Rows without a value are passed over: %s.", fmt.Sprintf("%d in %s", column.Gaps, v.Text))
	}
	if end := last.Sub(r.out.Start); r.out.RunToEnd && r.out.Timeout > end+last.Sub(first)/time.Duration(max(len(samples)-1, 1)) {
		r.warnings.about("The run outlasts these series, whose last value then holds: %s.", v.Text+" (ends at "+units.Short(end)+")")
	}
	return points
}

func readSome(path string, most int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return io.ReadAll(io.LimitReader(file, most))
}
