package calibrate

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/driftsim/driftsim/internal/karpenterlog"
	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim"
)

// form is how one range of versions names things and words a disruption for drift.
type form struct {
	claim, node, message, fields string
}

const (
	flatClaim, flatNode     = `"nodeclaim":%q`, `"node":%q`
	nestedClaim, nestedNode = `"NodeClaim":{"name":%q}`, `"Node":{"name":%q}`
	replacing               = "/m5.large/on-demand and replacing with on-demand node from types m5.large, m6i.large and 3 other(s)"
)

var forms = map[string]form{
	"v0.32": {flatClaim, flatNode, "disrupting via drift replace, terminating 1 candidates NODE" + replacing, `"commit":"0"`},
	"v0.36": {flatClaim, flatNode, "disrupting via drift replace, terminating 1 nodes (4 pods) NODE" + replacing, `"commit":"0"`},
	"v0.37": {nestedClaim, nestedNode, "disrupting via drift replace, terminating 1 nodes (4 pods) NODE" + replacing, `"commit":"0"`},
	"v1.0": {nestedClaim, nestedNode, "disrupting nodeclaim(s) via replace, terminating 1 nodes (4 pods) NODE" + replacing,
		`"reason":"drifted"`},
	"v1.3": {nestedClaim, nestedNode, "disrupting node(s)",
		`"reason":"drifted","pod-count":4,"disrupted-nodes":[{"Node":{"name":"NODE"}}]`},
	"v1.14": {nestedClaim, nestedNode, "disrupting node(s)",
		`"command":"Drifted/1: replace","pod-count":4,"disrupted-nodes":[{"Node":{"name":"NODE"}}]`},
}

// replacement takes 150 s: 50 s for the new node, and 100 s to remove the old.
func (f form) replacement(at float64, old, fresh string) string {
	claim, node := fmt.Sprintf(f.claim, fmt.Sprint("claim-", at)), func(name string) string { return fmt.Sprintf(f.node, name) }
	return strings.ReplaceAll(logLine(at, f.message, f.fields), "NODE", old) +
		logLine(at, "created nodeclaim", claim) + logLine(at+2, "launched nodeclaim",
		claim+`,"provider-id":"aws:///SECRET","instance-type":"SECRET.large"`) +
		logLine(at+32, "registered nodeclaim", claim+","+node(fresh)) + logLine(at+49.5, "initialized nodeclaim", claim+","+node(fresh)) +
		logLine(at+50, "tainted node", node(old)) + logLine(at+150, "deleted node", node(old))
}

func (f form) rollout() string {
	// The third new node gets the address of the first old one.
	return f.replacement(0, "ip-1", "ip-4") + f.replacement(80, "ip-2", "ip-5") + f.replacement(160, "ip-3", "ip-1")
}

func actuals(f *Fitted) (values []float64) {
	for _, m := range f.Rollout.Measures {
		values = append(values, lo.FromPtrOr(m.Actual, -1))
	}
	return values
}

func TestEveryVersionsLogIsRead(t *testing.T) {
	for version, form := range forms {
		f := fitted(t, form.rollout())
		assert.Equal(t, []float64{3, 310, 2, 80, 50, 100}, actuals(f), version)
		for name, want := range map[string]string{"launch": "2s", "register": "30s", "ready": "15s"} {
			assert.Equal(t, want, field(t, f.Latency, name).Value, version)
		}
		assert.Len(t, f.Latency, 3, "%s: a drain is no termination", version)
		assert.Equal(t, strings.HasPrefix(version, "v0"), f.beta, version)
		text, err := json.Marshal(f.Calibration)
		require.NoError(t, err)
		assert.NotRegexp(t, "SECRET|ip-", string(text))
	}
}

func TestLogsAreTakenAsPeopleHaveThem(t *testing.T) {
	clean := forms["v1.14"].rollout()
	lines := slices.Collect(strings.Lines(clean))
	slices.Reverse(lines)
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	require.NoError(t, err)
	want := fitted(t, clean)
	for name, log := range map[string]string{
		"prefixed":     strings.ReplaceAll(clean, `{"level"`, `[pod/karpenter-1/controller] 2026-03-02T09:00:00.1Z {"level"`),
		"out of order": strings.Join(lines, ""),
		"twice":        clean + clean,
		"noisy": strings.ReplaceAll(clean, "\n",
			"\r\nI0302 leaderelection.go:257] acquired {lease\n{\"message\":[1],\"node\":7}\n\n"),
		"cut off":    `ode":{"name":"ip-9"}}` + "\n" + clean + `{"level":"INFO","time":"2026-03-02T09:`,
		"retyped":    strings.ReplaceAll(clean, `"pod-count":4`, `"pod-count":"4"`),
		"UTF-16":     utf16,
		"other zone": strings.NewReplacer("T09:", "T10:", `Z"`, `+0100"`).Replace(clean),
	} {
		got := fitted(t, log)
		assert.Equal(t, want.Latency, got.Latency, name)
		assert.Equal(t, want.Rollout, got.Rollout, name)
	}
}

func TestARolloutThatTheLogCutsShortHasNoTime(t *testing.T) {
	form := forms["v1.14"]
	cut := strings.TrimSuffix(form.rollout(), logLine(310, "deleted node", `"Node":{"name":"ip-3"}`))
	waiting := form.rollout() + logLine(-5, "marking drifted", `"NodeClaim":{"name":"never-started"}`)
	for _, log := range []string{cut, waiting} {
		f := fitted(t, log)
		assert.Equal(t, 1, f.Rollout.Unfinished)
		assert.Nil(t, f.Rollout.Measures[1].Actual)
	}
}

func TestALongPauseSplitsRolloutsUnlessANodeWaitedThroughIt(t *testing.T) {
	form := forms["v1.14"]
	log := form.rollout() + form.replacement(86400, "ip-7", "ip-8")
	assert.Equal(t, []float64{3, 310}, actuals(fitted(t, log))[:2])
	assert.Equal(t, []float64{4, 86550}, actuals(fitted(t, log+logLine(-5, "marking drifted", `"Node":{"name":"ip-7"}`)))[:2])
}

func TestEmptyNodesShowTermination(t *testing.T) {
	log := logLine(0, "disrupting nodeclaim(s) via delete, terminating 2 nodes (0 pods) ip-1/m5.large/spot, ip-2/m5.large/spot",
		`"reason":"empty"`)
	for _, node := range []string{`"Node":{"name":"ip-1"}`, `"Node":{"name":"ip-2"}`} {
		log += logLine(1, "tainted node", node) + logLine(66, "deleted node", node)
	}
	f := fitted(t, log)
	assert.Nil(t, f.Rollout)
	terminate := field(t, f.Latency, "terminate")
	assert.Equal(t, "57.5s", terminate.Value) // 65 s, less the least drain and half a poll
	assert.Equal(t, 2, terminate.Samples)
}

func TestBadLogsAreRefusedWithoutBeingQuoted(t *testing.T) {
	for want, log := range map[string]string{
		`k.log:2: the line has no "time"`:      "\n" + `{"message":"created nodeclaim","nodeclaim":"a","time":"SECRET"}`,
		"k.log:1: the line is longer than":     strings.Repeat("SECRET", karpenterlog.MaxLineBytes/6+1),
		"k.log: no line is about a node's":     "2023-05-01T10:00:00.000Z INFO controller SECRET\n",
		"nothing can be fitted: no NodeClaim ": logLine(0, "created nodeclaim", `"nodeclaim":"SECRET"`),
	} {
		var e Evidence
		err := e.Read("k.log", strings.NewReader(log))
		if err == nil {
			_, err = e.Fit(nil)
		}
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "SECRET")
	}
}

// The recordings' scenarios hold the delays that their stand-in cloud was given.
func TestRealLogsGiveTheirDelaysAndTheirRollouts(t *testing.T) {
	for name, nodes := range map[string]float64{"01-budget-1": 6, "07-two-pdbs-daemonset": 8} {
		folder := "../../../shared/recordings/" + name
		log, err := os.ReadFile(folder + "/karpenter.log")
		if err != nil {
			t.Skip("this needs ../shared/recordings, beside the repository")
		}
		scenario, err := scenarios.Load(folder + "/scenario.yaml")
		require.NoError(t, err)
		f, truth := fitted(t, string(log)), scenario.Spec().Cloud.Latency
		assert.InDelta(t, truth.Register.Quantile(0.5).Seconds(), field(t, f.Latency, "register").MeanSeconds, 0.5)
		assert.InDelta(t, truth.Ready.Quantile(0.5).Seconds(), field(t, f.Latency, "ready").MeanSeconds, monitorPass/2.0)
		_, err = f.Check(t.Context(), scenario, sim.SweepOptions{Seeds: 10})
		require.NoError(t, err)
		assert.InDelta(t, nodes, actuals(f)[0], 0)
		assert.InEpsilon(t, actuals(f)[1], *f.Rollout.Measures[1].Predicted.P50, 0.2)
	}
}

// A refusal names its line, and whatever is fitted is written as a Scenario takes it.
func FuzzReadLog(f *testing.F) {
	placed := regexp.MustCompile(`^log:\d+: .*; `)
	latency := regexp.MustCompile(`^([\d.]+s|\{p50: [\d.]+s, p95: [\d.]+s\}|\{samples: \[[\d.s, ]+\]\})$`)
	for _, form := range forms {
		f.Add(form.replacement(0, "ip-1", "ip-2"))
	}
	f.Add(`{"time":"0001-01-01T00:00:00Z","message":"disrupting via drift delete, terminating 1 candidates "}`)
	f.Fuzz(func(t *testing.T, log string) {
		var e Evidence
		if err := e.Read("log", strings.NewReader(log)); err != nil {
			require.Regexp(t, placed, err.Error())
			return
		}
		fitted, err := e.Fit(nil)
		if err != nil {
			return
		}
		_, err = json.Marshal(fitted.Calibration)
		require.NoError(t, err)
		for _, fit := range fitted.Latency {
			assert.Regexp(t, latency, fit.Value)
		}
	})
}
