package storytest

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim"
	"github.com/driftsim/driftsim/sim/result"
)

// Played is a run and its event log.
type Played struct {
	*result.Run
	Log EventLog
}

// Play runs a scenario, and prints the result if the test goes on to fail.
func Play(t *testing.T, scenario *scenarios.Scenario, opts sim.Options) Played {
	t.Helper()
	var p Played
	var err error
	opts.OnEvent = p.Log.Record
	p.Run, err = sim.Run(t.Context(), scenario, opts)
	require.NoError(t, err)
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("result: %s", AsJSON(t, p.Run))
		}
	})
	return p
}

func AsJSON(t *testing.T, run *result.Run) string {
	t.Helper()
	text, err := json.Marshal(run)
	require.NoError(t, err)
	return string(text)
}

// Rollout is the rollout time of a run that must have finished.
func (p Played) Rollout(t *testing.T) float64 {
	t.Helper()
	require.NotNil(t, p.Summary.RolloutSeconds, "the rollout did not finish")
	return *p.Summary.RolloutSeconds
}

func (p Played) Web() result.Workload { return p.Workloads["default/web"] }

// Waited is the time put down to one cause and object.
func (p Played) Waited(cause, object string) float64 {
	for _, w := range p.Waits {
		if w.Cause == cause && w.Object == object {
			return w.Seconds
		}
	}
	return 0
}

// Starts are the times at which nodes were chosen for a reason such as "Drifted".
func (p Played) Starts(reason string) []float64 {
	return p.Log.Of("disruption-reason").With("reason=" + reason).Times()
}

type EventLog []result.Event

func (l *EventLog) Record(e result.Event) { *l = append(*l, e) }

func (l EventLog) Where(keep func(result.Event) bool) EventLog {
	return slices.DeleteFunc(slices.Clone(l), func(e result.Event) bool { return !keep(e) })
}

func (l EventLog) Of(event string) EventLog {
	return l.Where(func(e result.Event) bool { return e.Event == event })
}

func (l EventLog) About(name string) EventLog {
	return l.Where(func(e result.Event) bool { return e.Name == name })
}

// With keeps the lines whose detail has a "key=value".
func (l EventLog) With(pair string) EventLog {
	return l.Where(func(e result.Event) bool { return slices.Contains(strings.Fields(e.Detail), pair) })
}

// Happenings leaves out the lines that only say why a pool waits.
func (l EventLog) Happenings() EventLog {
	return l.Where(func(e result.Event) bool { return e.Kind != "NodePool" })
}

func (l EventLog) Times() (seconds []float64) {
	for _, e := range l {
		seconds = append(seconds, e.Seconds)
	}
	return seconds
}

// Values lists what each line's detail gives for a key.
func (l EventLog) Values(key string) (values []string) {
	for _, e := range l {
		values = append(values, Detail(e, key))
	}
	return values
}

func (l EventLog) First(t *testing.T) result.Event {
	t.Helper()
	require.NotEmpty(t, l, "the log has no such line")
	return l[0]
}

func Detail(e result.Event, key string) string {
	for pair := range strings.FieldsSeq(e.Detail) {
		if value, ok := strings.CutPrefix(pair, key+"="); ok {
			return value
		}
	}
	return ""
}

// AssertSameLog shows the first line at which two logs differ.
func AssertSameLog(t *testing.T, want, got EventLog) {
	t.Helper()
	require.NotEmpty(t, want, "empty logs prove nothing")
	line := func(l EventLog, i int) string {
		if i >= len(l) {
			return "(the end)"
		}
		return fmt.Sprintf("%.3fs %s %s %s %s", l[i].Seconds, l[i].Kind, l[i].Name, l[i].Event, l[i].Detail)
	}
	for i := range max(len(want), len(got)) {
		if a, b := line(want, i), line(got, i); a != b {
			t.Errorf("the logs diverge at line %d:\nwant %s\n got %s", i+1, a, b)
			return
		}
	}
}

func AssertBetween(t *testing.T, low, high, got float64, what string) {
	t.Helper()
	assert.True(t, low <= got && got <= high, "%s is %g, want %g to %g", what, got, low, high)
}

func AssertWarns(t *testing.T, warnings []string, words string) {
	t.Helper()
	assert.Contains(t, strings.Join(warnings, "\n"), words)
}
