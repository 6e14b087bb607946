// Package series reads a time series from a CSV file, as Prometheus, Grafana or
// a spreadsheet writes it. It refuses what could be read in two ways.
package series

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/driftsim/driftsim/scenarios/internal/tree"
)

// MaxBytes bounds a file.
const MaxBytes = 16 << 20

// Sample is one row.
type Sample struct {
	At    time.Time
	Value float64
	line  int
}

// Fault is what is wrong with a file, as "cause; remedy". Line is 0 for the file as a whole.
type Fault struct {
	Line    int
	Message string
}

func faultf(line int, format string, args ...any) *Fault {
	return &Fault{line, fmt.Sprintf(format, args...)}
}

type row struct {
	line   int
	fields []string
}

// Parse returns a column's samples in order of time, and how many rows had no value.
// The column may be "" if there is only one beside the times, and zone nil if the times have their own.
func Parse(text []byte, column string, zone *time.Location) (samples []Sample, gaps int, fault *Fault) {
	if len(text) > MaxBytes {
		return nil, 0, faultf(0, "is larger than the limit of %d MiB; export fewer columns, or a longer step", MaxBytes>>20)
	}
	rows, separator, fault := readRows(text)
	if fault != nil {
		return nil, 0, fault
	}
	width := len(rows[0].fields)
	timeAt, valueAt, rows, fault := findColumns(rows, column)
	if fault != nil {
		return nil, 0, fault
	}
	var marks decimalMarks
	for _, r := range rows {
		if len(r.fields) <= timeAt || len(r.fields) > width && strings.Join(r.fields[width:], "") != "" {
			return nil, 0, faultf(r.line, "has %d fields where the first row has %d; write numbers with a decimal point and no separator of thousands", len(r.fields), width)
		}
		at, err := parseTime(r.fields[timeAt], zone)
		if err != nil {
			return nil, 0, faultf(r.line, "%v", err)
		}
		if len(r.fields) <= valueAt || slices.Contains(noValue, strings.ToLower(r.fields[valueAt])) {
			gaps++
			continue
		}
		value, err := marks.parse(r.fields[valueAt], r.line)
		if err != nil {
			return nil, 0, faultf(r.line, "%v", err)
		}
		samples = append(samples, Sample{at, value, r.line})
	}
	if len(samples) == 0 {
		return nil, 0, faultf(0, "has no values; check the query and the time range of the export")
	}
	if fault := marks.check(separator); fault != nil {
		return nil, 0, fault
	}
	slices.SortStableFunc(samples, func(a, b Sample) int { return a.At.Compare(b.At) })
	for i := 1; i < len(samples); i++ {
		if samples[i].At.Equal(samples[i-1].At) {
			return nil, 0, faultf(samples[i].line, "has the same time as line %d; export one series, summed over the pods, with times in full", samples[i-1].line)
		}
	}
	return samples, gaps, nil
}

var (
	noValue = []string{"", "nan", "null", "undefined"}
	// separatorLine is for Excel, and Grafana writes it on request.
	separatorLine = regexp.MustCompile(`^"?sep=.?"?[ \t]*\n`)
	commentLine   = regexp.MustCompile(`(?m)^#.*$`)
	quoted        = regexp.MustCompile(`"[^"]*"`)
)

// readRows leaves out empty rows, and returns at least one.
func readRows(text []byte) (rows []row, separator rune, fault *Fault) {
	text, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), text)
	if err != nil || bytes.ContainsRune(text, 0) {
		return nil, 0, faultf(0, "is not text; save it as CSV in UTF-8")
	}
	plain := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text))
	plain = commentLine.ReplaceAllString(separatorLine.ReplaceAllString(plain, "\n"), "")
	first, _, _ := strings.Cut(strings.TrimSpace(plain), "\n")
	first, separator = quoted.ReplaceAllString(first, ""), ','
	if i := strings.IndexAny(first, ";\t"); i >= 0 {
		separator = rune(first[i])
	}
	reader := csv.NewReader(strings.NewReader(plain))
	reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = separator, -1, separator != '\t'
	for {
		fields, err := reader.Read()
		if parseError, ok := errors.AsType[*csv.ParseError](err); ok {
			return nil, 0, faultf(parseError.StartLine, "%v; put the whole field in quotes, and double those inside it", parseError.Err)
		} else if errors.Is(err, io.EOF) {
			break
		}
		for i := range fields {
			fields[i] = strings.TrimSpace(fields[i])
		}
		if line, _ := reader.FieldPos(0); strings.Join(fields, "") != "" {
			rows = append(rows, row{line, fields})
		}
	}
	if len(rows) == 0 {
		return nil, 0, faultf(0, "is empty; check what wrote it")
	}
	return rows, separator, nil
}

var (
	timeHeadings = []string{"time", "timestamp", "date", "datetime"}
	// dataLike tells a first row of data, even faulty, from headings.
	dataLike = regexp.MustCompile(`^[-+]?\d`)
)

func findColumns(rows []row, column string) (timeAt, valueAt int, data []row, fault *Fault) {
	first := rows[0]
	headed := !dataLike.MatchString(first.fields[0])
	if data = rows; headed {
		data = rows[1:]
		timeAt = max(0, slices.IndexFunc(first.fields, func(name string) bool { return slices.Contains(timeHeadings, strings.ToLower(name)) }))
	}
	var names []string
	var places []int
	for i, name := range first.fields {
		filled := func(r row) bool { return i < len(r.fields) && r.fields[i] != "" }
		if i != timeAt && (name != "" || slices.ContainsFunc(data, filled)) {
			if names = append(names, name); column == "" || headed && strings.EqualFold(name, column) {
				places = append(places, i)
			}
		}
	}
	switch {
	case len(names) == 0:
		fault = faultf(first.line, "has one column; give a time and a value on each row, parted by a comma, a semicolon or a tab")
	case len(places) == 1:
		valueAt = places[0]
	case !headed:
		fault = faultf(first.line, "has no headings to choose a column by; add them, or keep only a time and a value on each row")
	case column == "":
		fault = faultf(first.line, "has several columns of values; choose one of %s with `column` in the Scenario", tree.Enumerate(names, 8))
	case len(places) > 1:
		fault = faultf(first.line, "has several columns called %q; rename all but one", column)
	default:
		fault = faultf(first.line, "has no column %q; %s", column, tree.Suggest(column, names))
	}
	return timeAt, valueAt, data, fault
}
