package sim_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	. "github.com/driftsim/driftsim/internal/storytest"
	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim"
	"github.com/driftsim/driftsim/sim/result"
)

var tableFile = flag.String("table", "", "write a Markdown table of recorded against simulated figures to this `file`")

const recordingSeeds = 20

var never = math.Inf(1)

// rareDraws are recordings that 20 seeds do not centre on. Each figure of theirs must lie in the range of many seeds.
var rareDraws = map[string]string{
	"03-budget-25pct":             "four pairs of nodes went together, which the ages of their pods allow on a third of the seeds",
	"24-multi-node-consolidation": "five of six tied nodes are merged, and half of the choices leave room for one more",
	"26-placeholders":             "the scheduler preempted twice for one pod, before it saw that the first victim had gone",
}

const rareDrawSeeds = 300

// TestRecordings holds each engine to runs of real Karpenter on a real control plane.
func TestRecordings(t *testing.T) {
	cases, err := filepath.Glob("testdata/recordings/*")
	require.NoError(t, err)
	require.NotEmpty(t, cases)
	table := recordingTable{}
	for _, dir := range cases {
		name := filepath.Base(dir)
		t.Run(name, func(t *testing.T) {
			for _, engine := range sim.Engines() {
				t.Run(engine, func(t *testing.T) {
					if engine != "fast" && strings.Contains(name, "big") {
						t.Skip("100 nodes on 20 seeds take the real controllers hours")
					}
					if engine != "fast" && rareDraws[name] != "" {
						t.Skip("a rare draw needs more seeds than the real controllers have time for")
					}
					if engine == "karpenter" && testing.Short() {
						t.Skip("20 seeds on the real controllers are not short")
					}
					figures := compareRecording(t, dir, engine, recordingSeeds)
					table.add(name, engine, figures)
					if why := rareDraws[name]; why != "" {
						for _, f := range compareRecording(t, dir, engine, rareDrawSeeds) {
							assert.True(t, f.inRange(), "%s: recorded %v, where %s", f.name, f.recorded, why)
						}
						return
					}
					for _, f := range figures {
						assert.True(t, f.agrees(), "%s: recorded %v, simulated %v", f.name, f.recorded, f.simulated)
					}
				})
			}
		})
	}
	if *tableFile != "" {
		require.NoError(t, os.WriteFile(*tableFile, []byte(table.markdown()), 0o644))
	}
}

// figure is one measure of a case: a value for each real run, and one for each seed, sorted.
type figure struct {
	name                string
	recorded, simulated []float64
}

func compareRecording(t *testing.T, dir, engine string, seeds int) (figures []figure) {
	scenario, err := scenarios.Load(filepath.Join(dir, "scenario.yaml"))
	require.NoError(t, err)
	text, err := os.ReadFile(filepath.Join(dir, "recorded.json"))
	require.NoError(t, err)
	var recorded map[string][]*float64
	require.NoError(t, json.Unmarshal(text, &recorded))
	require.NotEmpty(t, recorded)

	runs := make([]Played, seeds)
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range runs {
		group.Go(func() (err error) {
			runs[i].Run, err = sim.Run(t.Context(), scenario, sim.Options{Engine: engine, Seed: new(int64(i + 1)), OnEvent: runs[i].Log.Record})
			return err
		})
	}
	require.NoError(t, group.Wait())

	for _, name := range slices.Sorted(maps.Keys(recorded)) {
		f := figure{name: name}
		for _, value := range recorded[name] {
			f.recorded = append(f.recorded, orNever(value))
		}
		for _, run := range runs {
			f.simulated = append(f.simulated, measured(t, name, run))
		}
		slices.Sort(f.simulated)
		figures = append(figures, f)
	}
	return figures
}

// measured reads a field of the summary, "minReady:WORKLOAD", or the time of "first:" or "last:EVENT[:NAME_PREFIX]".
func measured(t *testing.T, name string, run Played) float64 {
	kind, rest, _ := strings.Cut(name, ":")
	switch kind {
	case "minReady":
		require.Contains(t, run.Workloads, rest)
		return float64(run.Workloads[rest].MinReady)
	case "first", "last":
		event, prefix, _ := strings.Cut(rest, ":")
		times := run.Log.Of(event).Where(func(e result.Event) bool { return strings.HasPrefix(path.Base(e.Name), prefix) }).Times()
		switch {
		case len(times) == 0:
			return never
		case kind == "first":
			return slices.Min(times)
		}
		return slices.Max(times)
	}
	text, err := json.Marshal(run.Summary)
	require.NoError(t, err)
	var fields map[string]json.RawMessage
	require.NoError(t, json.Unmarshal(text, &fields))
	var value *float64
	require.NoError(t, json.Unmarshal(fields[name], &value), "the summary has no number %q", name)
	return orNever(value)
}

func orNever(value *float64) float64 {
	if value == nil {
		return never
	}
	return *value
}

func (f figure) isTime() bool {
	return strings.HasSuffix(f.name, "Seconds") || strings.HasPrefix(f.name, "first:") || strings.HasPrefix(f.name, "last:")
}

func (f figure) spread() (low, median, high float64) {
	s, n := f.simulated, len(f.simulated)
	return s[0], (s[(n-1)/2] + s[n/2]) / 2, s[n-1]
}

// agrees compares with ranges, because two real runs of one case differed by up to 26%. The simulated median of a time
// must also lie within 20% and 2 s of the recorded mean.
func (f figure) agrees() bool {
	_, median, _ := f.spread()
	mean := lo.Mean(f.recorded)
	centred := median == mean || mean != never && math.Abs(median-mean) <= 0.2*mean+2
	return f.inRange() && (centred || !f.isTime())
}

// inRange widens the simulated range of a time by 5% and 2 s, and that of a count by 1 or 5% unless all seeds agree.
func (f figure) inRange() bool {
	low, _, high := f.spread()
	if f.isTime() {
		low, high = 0.95*low-2, 1.05*high+2
	} else if low < high {
		widening := max(1, math.RoundToEven(0.05*high))
		low, high = low-widening, high+widening
	}
	return low <= slices.Min(f.recorded) && slices.Max(f.recorded) <= high
}

func TestTolerancesRefuseWhatTheyShould(t *testing.T) {
	for _, c := range []struct {
		figure
		agrees bool
	}{
		{figure{"rolloutSeconds", []float64{106.9}, []float64{100, 100}}, true},
		{figure{"rolloutSeconds", []float64{107.1}, []float64{100, 100}}, false},
		{figure{"first:gone", []float64{92.9}, []float64{100, 100}}, false},
		{figure{"rolloutSeconds", []float64{100}, []float64{100, 123, 123}}, false}, // in range, but off centre
		{figure{"rolloutSeconds", []float64{never}, []float64{never, never}}, true},
		{figure{"rolloutSeconds", []float64{never}, []float64{100, 100, never}}, false},
		{figure{"rolloutSeconds", []float64{100}, []float64{never, never}}, false},
		{figure{"evictions", []float64{25}, []float64{24, 24}}, false},
		{figure{"evictions", []float64{25}, []float64{23, 24}}, true},
		{figure{"evictions", []float64{24, 26}, []float64{23, 24}}, false},
		{figure{"evictions", []float64{105}, []float64{99, 100}}, true},
	} {
		assert.Equal(t, c.agrees, c.figure.agrees(), "%+v", c.figure)
	}
}

// recordingTable holds figures by case and engine.
type recordingTable map[string]map[string][]figure

func (table recordingTable) add(name, engine string, figures []figure) {
	if table[name] == nil {
		table[name] = map[string][]figure{}
	}
	table[name][engine] = figures
}

// markdown has a row for each case, with its one time measure.
func (table recordingTable) markdown() string {
	var out strings.Builder
	row := func(cells ...string) { fmt.Fprintf(&out, "| %s |\n", strings.Join(cells, " | ")) }
	header := []string{"Case", "Time measure", "Recorded (s)"}
	for _, engine := range sim.Engines() {
		header = append(header, "`"+engine+"`: median (range)")
	}
	row(header...)
	row(slices.Repeat([]string{"---"}, len(header))...)
	for _, name := range slices.Sorted(maps.Keys(table)) {
		var measure string
		var recorded, columns []string
		for _, engine := range sim.Engines() {
			figures := table[name][engine]
			i := slices.IndexFunc(figures, func(f figure) bool { return f.isTime() && f.recorded[0] > 1 && f.recorded[0] < never })
			if i < 0 { // nothing happened, or only at once
				i = slices.IndexFunc(figures, figure.isTime)
			}
			if i < 0 {
				columns = append(columns, "not run")
				continue
			}
			measure, recorded = "`"+figures[i].name+"`", nil
			for _, value := range figures[i].recorded {
				recorded = append(recorded, wholeSeconds(value))
			}
			low, median, high := figures[i].spread()
			columns = append(columns, fmt.Sprintf("%s (%s to %s); %s", wholeSeconds(median), wholeSeconds(low), wholeSeconds(high), verdict(figures)))
		}
		row(append([]string{name, measure, strings.Join(recorded, ", ")}, columns...)...)
	}
	for _, engine := range sim.Engines() {
		if errs := table.rolloutErrors(engine); len(errs) > 0 {
			_, median, worst := figure{simulated: errs}.spread()
			fmt.Fprintf(&out, "\n`%s`, over %d rollouts that ended: a median error of %.1f%%, and at worst %.1f%%.\n",
				engine, len(errs), 100*median, 100*worst)
		}
	}
	return out.String()
}

// rolloutErrors are the distances of the simulated median from the recorded mean, as shares of the latter, sorted.
func (table recordingTable) rolloutErrors(engine string) (errs []float64) {
	for _, byEngine := range table {
		for _, f := range byEngine[engine] {
			if mean := lo.Mean(f.recorded); f.name == "rolloutSeconds" && mean != never {
				_, median, _ := f.spread()
				errs = append(errs, math.Abs(median-mean)/mean)
			}
		}
	}
	slices.Sort(errs)
	return errs
}

func verdict(figures []figure) string {
	var misses []string
	for _, f := range figures {
		if !f.agrees() {
			misses = append(misses, f.name)
		}
	}
	if misses != nil {
		return "**misses " + strings.Join(misses, ", ") + "**"
	}
	return "time and counts agree"
}

func wholeSeconds(value float64) string {
	if value == never {
		return "never"
	}
	return fmt.Sprintf("%.0f", value)
}
