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

	"github.com/driftsim/driftsim/internal/tree"
)

// MaxBytes bounds a file.
const MaxBytes = 16 << 20

// Sample is one row.
type Sample struct {
	At    time.Time
	Value float64
	line  int
}

// Series is one column.
type Series struct {
	Samples []Sample  // in order of time; at least one
	From    time.Time // the earliest row, with or without a value
	Gaps    int       // rows without a value
}

// Error is what is wrong with a file, as "cause; remedy". Line is 0 for the file as a whole.
type Error struct {
	Line    int
	Message string
}

func faultf(line int, format string, args ...any) *Error {
	return &Error{line, fmt.Sprintf(format, args...)}
}

type row struct {
	line   int
	fields []string
}

// Parse reads a column, which may be "" if only one has numbers. The zone may be nil if the times have their own.
func Parse(text []byte, column string, zone *time.Location) (s Series, fault *Error) {
	if len(text) > MaxBytes {
		return s, faultf(0, "is larger than the limit of %d MiB; export fewer columns, or a longer step", MaxBytes>>20)
	}
	rows, separator, fault := readRows(text)
	if fault != nil {
		return s, fault
	}
	// Above the headings may be a title.
	isHeadings := func(r row) bool { return timeColumn(r) >= 0 && len(r.fields) > 1 }
	rows = rows[max(0, slices.IndexFunc(rows[:min(len(rows), 10)], isHeadings)):]
	width := len(rows[0].fields)
	timeAt, valueAt, rows, fault := findColumns(rows, column)
	if fault != nil {
		return s, fault
	}
	var marks decimalMarks
	var samples []Sample
	for _, r := range rows {
		if len(r.fields) <= timeAt || len(r.fields) > width && strings.Join(r.fields[width:], "") != "" {
			return s, faultf(r.line, "has %d fields where the first row has %d; "+
				"write numbers with a decimal point and no separator of thousands", len(r.fields), width)
		}
		at, err := ParseTime(r.fields[timeAt], zone)
		if err != nil {
			return s, faultf(r.line, "%v", err)
		}
		if s.From.IsZero() || at.Before(s.From) {
			s.From = at
		}
		if len(r.fields) <= valueAt || slices.Contains(noValue, strings.ToLower(r.fields[valueAt])) {
			s.Gaps++
			continue
		}
		value, err := marks.parse(r.fields[valueAt], r.line)
		if err != nil {
			return s, faultf(r.line, "%v", err)
		}
		samples = append(samples, Sample{at, value, r.line})
	}
	if len(samples) == 0 {
		return s, faultf(0, "has no values; check the query and the time range of the export")
	}
	if fault := marks.check(separator); fault != nil {
		return s, fault
	}
	slices.SortStableFunc(samples, func(a, b Sample) int { return a.At.Compare(b.At) })
	for i := 1; i < len(samples); i++ {
		if samples[i].At.Equal(samples[i-1].At) {
			return s, faultf(samples[i].line, "has the same time as line %d; export one series, summed over the pods, "+
				"with times in full", samples[i-1].line)
		}
	}
	s.Samples = samples
	return s, nil
}

var (
	noValue = []string{"", "nan", "null", "undefined", "n/a", "#n/a"}
	// separatorLine is for Excel, and Grafana writes it on request.
	separatorLine = regexp.MustCompile(`^"?sep=.?"?[ \t]*\n`)
	commentLine   = regexp.MustCompile(`(?m)^#.*$`)
	dataLine      = regexp.MustCompile(`(?m)^(.*[,;\t])?[ "]*(\d{10}|\d+[-/.]\d+[-/.]\d+[ T",;\t]).*$`)
	quoted        = regexp.MustCompile(`"[^"]*"`)
)

// readRows leaves out empty rows, and returns at least one.
func readRows(text []byte) (rows []row, separator rune, fault *Error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), text)
	if err != nil || bytes.ContainsRune(text, 0) {
		return nil, 0, faultf(0, "is not text; save it as CSV in UTF-8")
	}
	plain := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text))
	plain = commentLine.ReplaceAllString(separatorLine.ReplaceAllString(plain, "\n"), "")
	// The first row of data shows the separator, which a title may lack.
	sample, separator := quoted.ReplaceAllString(dataLine.FindString(plain), ""), ','
	if i := strings.IndexAny(strings.TrimSpace(sample), ";\t"); i >= 0 {
		separator = rune(strings.TrimSpace(sample)[i])
	}
	reader := csv.NewReader(strings.NewReader(plain))
	reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = separator, -1, separator != '\t'
	for {
		fields, err := reader.Read()
		if parseError, ok := errors.AsType[*csv.ParseError](err); ok {
			return nil, 0, faultf(parseError.StartLine, "%v; put the whole field in quotes, and double those inside it",
				parseError.Err)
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
	dataLike = regexp.MustCompile(`^[-+]?[.,]?\d`)
)

func timeColumn(headings row) int {
	return slices.IndexFunc(headings.fields, func(name string) bool { return slices.Contains(timeHeadings, strings.ToLower(name)) })
}

func findColumns(rows []row, column string) (timeAt, valueAt int, data []row, fault *Error) {
	first := rows[0]
	headed := !dataLike.MatchString(first.fields[0])
	data = rows
	if headed {
		data = rows[1:]
		timeAt = max(0, timeColumn(first))
	}
	var names []string
	var places []int
	for i, name := range first.fields {
		// A column of remarks or labels is no choice. One with no values may be the one that is meant.
		number := func(r row) bool { return i < len(r.fields) && dataLike.MatchString(r.fields[i]) }
		words := func(r row) bool { return i < len(r.fields) && !slices.Contains(noValue, strings.ToLower(r.fields[i])) }
		hasValues := len(first.fields) == 2 || slices.ContainsFunc(data, number) || name != "" && !slices.ContainsFunc(data, words)
		if i == timeAt || !hasValues {
			continue
		}
		names = append(names, name)
		if column == "" || headed && strings.EqualFold(name, column) {
			places = append(places, i)
		}
	}
	switch {
	case len(names) == 0:
		fault = faultf(first.line, "has no column of numbers beside the times; give a time and a value on each row, "+
			"parted by a comma, a semicolon or a tab")
	case len(places) == 1:
		valueAt = places[0]
	case !headed:
		fault = faultf(first.line, "has no headings to choose a column by; add them, or keep only a time and a value on each row")
	case column == "":
		fault = faultf(first.line, "has several columns of values; choose one of %s with `column` in the Scenario",
			tree.Enumerate(names, 8))
	case len(places) > 1:
		fault = faultf(first.line, "has several columns called %q; rename all but one", column)
	default:
		fault = faultf(first.line, "has no column %q; %s", column, tree.Suggest(column, names))
	}
	return timeAt, valueAt, data, fault
}
