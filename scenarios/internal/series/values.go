package series

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var (
	// Unix times of this century have 10 digits in seconds and 13 in milliseconds.
	unixTime = regexp.MustCompile(`^(\d{10}|\d{13})(?:[.,](\d{1,9}))?$`)
	isoTime  = regexp.MustCompile(`(?i)^(\d{4})[-/](\d\d)[-/](\d\d)` +
		`(?:[T ](\d\d?:\d\d)(:\d\d(?:[.,]\d+)?)?)? ?(Z|UTC|[-+]\d\d(?::?\d\d)?)?$`)
	yearLast = regexp.MustCompile(`^\d\d?[-/.]\d\d?[-/.]\d\d`)
)

const timeRemedy = "write Unix seconds or milliseconds in full, or a time such as 2026-01-05T09:00:00Z"

// ErrNoZone is wrapped by the error for a time that has no zone.
var ErrNoZone = errors.New("has no time zone")

// ParseTime reads a time that can mean only one moment. It takes zone, which may be nil, for a time without one.
func ParseTime(text string, zone *time.Location) (time.Time, error) {
	if parts := unixTime.FindStringSubmatch(text); parts != nil {
		whole, _ := strconv.ParseInt(parts[1], 10, 64)
		if len(parts[1]) == 13 {
			return time.UnixMilli(whole), nil
		}
		nanos, _ := strconv.ParseInt((parts[2] + "000000000")[:9], 10, 64)
		return time.Unix(whole, nanos), nil
	}
	parts := isoTime.FindStringSubmatch(text)
	if parts == nil && yearLast.MatchString(text) {
		return time.Time{}, fmt.Errorf("%.40q could have its day or its month first; %s", text, timeRemedy)
	} else if parts == nil {
		return time.Time{}, fmt.Errorf("%.40q is not a time; %s", text, timeRemedy)
	}
	clock, offset := strings.Join(parts[1:4], "-")+" "+cmp.Or(parts[4], "00:00")+cmp.Or(parts[5], ":00"), "+0000"
	if strings.ContainsAny(parts[6], "+-") {
		offset = (strings.ReplaceAll(parts[6], ":", "") + "00")[:5]
	}
	t, err := time.Parse(time.DateTime+"-0700", clock+offset)
	switch {
	case err != nil:
		return t, fmt.Errorf("%.40q is not on the calendar; %s", text, timeRemedy)
	case parts[6] != "":
		return t, nil
	case zone == nil:
		return t, fmt.Errorf("%.40q %w; add `timeZone: UTC`, or the zone of the export, beside `csv` in the Scenario",
			text, ErrNoZone)
	}
	local := time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), zone)
	reads := func(shift time.Duration) bool {
		return local.Add(shift).Format(time.DateTime) == t.Format(time.DateTime)
	}
	if !reads(0) || reads(time.Hour) || reads(-time.Hour) {
		return t, fmt.Errorf("%.40q comes twice or never in %s, where the clocks change then; export the times in UTC", text, zone)
	}
	return local, nil
}

var (
	plainNumber = regexp.MustCompile(`^\+?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?$`)
	// grouped could be thousands as well as a fraction.
	grouped = regexp.MustCompile(`^\+?[1-9]\d{0,2}[.,]\d{3}$`)
)

// decimalMarks is how a column's numbers use points and commas.
type decimalMarks struct {
	mark    string // of the first number that has one
	first   string
	line    int
	certain bool // some number shows that the mark is the decimal one
}

func (d *decimalMarks) parse(text string, line int) (float64, error) {
	value, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	switch {
	case err == nil && value < 0:
		return 0, fmt.Errorf("%.40s is negative; a load is 0 or more", text)
	case err != nil || !plainNumber.MatchString(text) || math.IsInf(value, 0):
		return 0, fmt.Errorf("%.40q is not a plain number; export the data unformatted, "+
			"without units or separators of thousands", text)
	}
	if i := strings.IndexAny(text, ".,"); i >= 0 {
		if d.mark == "" {
			d.mark, d.first, d.line = text[i:i+1], text, line
		} else if d.mark != text[i:i+1] {
			return 0, fmt.Errorf("%.40q and %.40q on line %d differ in their decimal mark; "+
				"write numbers with a point and no separator of thousands", text, d.first, d.line)
		}
		d.certain = d.certain || !grouped.MatchString(text)
	}
	return value, nil
}

// check takes a point at its word, but not among semicolons, which are for places where the decimal mark is a comma.
func (d *decimalMarks) check(separator rune) *Error {
	if d.mark == "" || d.certain || d.mark == "." && separator != ';' {
		return nil
	}
	return faultf(d.line, "%q could be thousands or a fraction; save the file with commas between fields, "+
		"a decimal point and no separator of thousands", d.first)
}
