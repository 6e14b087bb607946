package sim_test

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

// played is a run and its event log.
type played struct {
	*result.Run
	log eventLog
}

// play runs a scenario, and prints the result if the test goes on to fail.
func play(t *testing.T, scenario *scenarios.Scenario, opts sim.Options) played {
	t.Helper()
	var p played
	var err error
	opts.OnEvent = p.log.record
	p.Run, err = sim.Run(t.Context(), scenario, opts)
	require.NoError(t, err)
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("result: %s", asJSON(t, p.Run))
		}
	})
	return p
}

func asJSON(t *testing.T, run *result.Run) string {
	t.Helper()
	text, err := json.Marshal(run)
	require.NoError(t, err)
	return string(text)
}

// rollout is the rollout time of a run that must have finished.
func (p played) rollout(t *testing.T) float64 {
	t.Helper()
	require.NotNil(t, p.Summary.RolloutSeconds, "the rollout did not finish")
	return *p.Summary.RolloutSeconds
}

func (p played) web() result.Workload { return p.Workloads["default/web"] }

// waited is the time put down to one cause and object.
func (p played) waited(cause, object string) float64 {
	for _, w := range p.Waits {
		if w.Cause == cause && w.Object == object {
			return w.Seconds
		}
	}
	return 0
}

// starts are the times at which nodes were chosen for a reason such as "Drifted".
func (p played) starts(reason string) []float64 {
	return p.log.of("disruption-reason").with("reason=" + reason).times()
}

type eventLog []result.Event

func (l *eventLog) record(e result.Event) { *l = append(*l, e) }

func (l eventLog) where(keep func(result.Event) bool) eventLog {
	return slices.DeleteFunc(slices.Clone(l), func(e result.Event) bool { return !keep(e) })
}

func (l eventLog) of(event string) eventLog {
	return l.where(func(e result.Event) bool { return e.Event == event })
}

func (l eventLog) about(name string) eventLog {
	return l.where(func(e result.Event) bool { return e.Name == name })
}

// with keeps the lines whose detail has a "key=value".
func (l eventLog) with(pair string) eventLog {
	return l.where(func(e result.Event) bool { return slices.Contains(strings.Fields(e.Detail), pair) })
}

// happenings leaves out the lines that only say why a pool waits.
func (l eventLog) happenings() eventLog {
	return l.where(func(e result.Event) bool { return e.Kind != "NodePool" })
}

func (l eventLog) times() (seconds []float64) {
	for _, e := range l {
		seconds = append(seconds, e.Seconds)
	}
	return seconds
}

// values lists what each line's detail gives for a key.
func (l eventLog) values(key string) (values []string) {
	for _, e := range l {
		values = append(values, detail(e, key))
	}
	return values
}

func (l eventLog) first(t *testing.T) result.Event {
	t.Helper()
	require.NotEmpty(t, l, "the log has no such line")
	return l[0]
}

func detail(e result.Event, key string) string {
	for pair := range strings.FieldsSeq(e.Detail) {
		if value, ok := strings.CutPrefix(pair, key+"="); ok {
			return value
		}
	}
	return ""
}

// assertSameLog shows the first line at which two logs differ.
func assertSameLog(t *testing.T, want, got eventLog) {
	t.Helper()
	require.NotEmpty(t, want, "empty logs prove nothing")
	line := func(l eventLog, i int) string {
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

func assertBetween(t *testing.T, low, high, got float64, what string) {
	t.Helper()
	assert.True(t, low <= got && got <= high, "%s is %g, want %g to %g", what, got, low, high)
}

func assertWarns(t *testing.T, warnings []string, words string) {
	t.Helper()
	assert.Contains(t, strings.Join(warnings, "\n"), words)
}
