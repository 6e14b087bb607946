package series

import (
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func berlin(t *testing.T) *time.Location {
	zone, err := time.LoadLocation("Europe/Berlin")
	require.NoError(t, err)
	return zone
}

func TestExportsOfOneSeriesReadAlike(t *testing.T) {
	eight := time.Date(2026, time.March, 4, 8, 0, 0, 0, time.UTC)
	for name, text := range map[string]string{
		"seconds, no headings": "1772611200,1.5\n1772614800.000,1200",
		"milliseconds":         "\"Time\",\"sum(rate(x{a=\"\"b;c\"\"}[5m]))\"\n1772611200000,1.5\n1772614800000,1.2e3\n",
		"offsets":              "t,v\n2026-03-04T03:00:00-05:00,1.5\n2026-03-04 14:30:00+0530,1200\n",
		"local, newest first":  "Time,cores\r\n2026-03-04 10:00,1200\r\n2026-03-04 9:00:00,1.5\r\n\r\n",
		"for Excel":            "\ufeffsep=;\nTime;cores;\n2026-03-04T08:00:00Z;1,5;\n2026-03-04T09:00:00Z;1200;\n;;\n",
		"tabs and a title":     "Load, by hour\n\nTime\tcores\n1772611200\t1.5\n1772614800\t1200\n",
		"labels":               "app,timestamp,value,remark\nweb,1772611200,1.5,\nweb,1772613000,NaN,\nweb,1772614800,1200,sale\n",
	} {
		s, fault := Parse([]byte(text), "", berlin(t))
		require.Nil(t, fault, name)
		require.Len(t, s.Samples, 2, name)
		assert.Equal(t, []time.Time{eight, eight.Add(time.Hour)}, []time.Time{s.Samples[0].At.UTC(), s.Samples[1].At.UTC()}, name)
		assert.Equal(t, []float64{1.5, 1200}, []float64{s.Samples[0].Value, s.Samples[1].Value}, name)
	}
}

func TestAGapDoesNotMoveTheStart(t *testing.T) {
	s, fault := Parse([]byte("time,a,b\n1772611200,1,\n1772614800,2,3"), "b", nil)
	require.Nil(t, fault)
	assert.Equal(t, Series{Samples: []Sample{{time.Unix(1772614800, 0), 3, 3}}, From: time.Unix(1772611200, 0), Gaps: 1}, s)
}

func TestWhatCouldBeMisreadIsRefused(t *testing.T) {
	for _, c := range []struct {
		text, cause string
		line        int
	}{
		{"time,v\n04/03/2026 08:00,1", "day or its month", 2},
		{"time,v\n1.77261E+12,1", "is not a time", 2},
		{"time,v\n2026-02-30 08:00,1", "not on the calendar", 2},
		{"time,v\n2026-10-25 02:30,1", "twice or never", 2},
		{"time,v\n2026-03-29 02:30,1", "twice or never", 2},
		{"time,v\n1772611200,7\n1772614800,\"1,200\"", "thousands or a fraction", 3},
		{"time;v\n1772611200;1.200", "thousands or a fraction", 2},
		{"time;v\n1772611200;1,5\n1772614800;1.200", "decimal mark", 3},
		{"time,v\n1772611200,1,200", "has 3 fields", 2},
		{"time,v\n1772611200,1.2 K", "not a plain number", 2},
		{"time,v\n1772611200,-1", "negative", 2},
		{"time,v\n1772611200,1\n1772611200,2", "same time as line 2", 3},
		{"time,a,b\n1772611200,1,2", "choose one of a, b", 1},
		{"time,v\n", "no values", 0},
		{strings.Repeat("\n", MaxBytes+1), "limit of 16 MiB", 0},
	} {
		_, fault := Parse([]byte(c.text), "", berlin(t))
		require.NotNil(t, fault, c.cause)
		assert.Contains(t, fault.Message, c.cause)
		assert.Equal(t, c.line, fault.Line, c.cause)
	}
	_, fault := Parse([]byte("2026-03-04 08:00,1"), "", nil)
	assert.Contains(t, fault.Message, "no time zone")
}
