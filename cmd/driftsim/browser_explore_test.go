package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/internal/browsertest"
	"github.com/driftsim/driftsim/internal/fleet"
	"github.com/driftsim/driftsim/internal/units"
)

const (
	panelTitle = "dialog h2"
	stretch    = "main .timebar b"
)

func TestSettingsSortByValueAndFilter(t *testing.T) {
	tab := browsertest.Start(t).Open(t, reportURL(t, sweepOfSix...), desktop)
	rollouts := func() []string { return tab.Texts(`#details td:nth-child(3)`)[:4] }

	tab.Click("#details th button", "ROLLOUT")
	assert.Equal(t, []string{"9m22s", "24m29s", "1h3m", "2h48m"}, rollouts())
	assert.Equal(t, "ROLLOUT", tab.Text("[aria-sort=ascending]"))
	tab.Press("Enter")
	assert.Equal(t, []string{"2h48m", "1h3m", "24m29s", "9m22s"}, rollouts(), "those that never finish stay last")

	tab.Click("#details input", "")
	tab.Type("25% 15m")
	assert.Equal(t, []string{"1h3m"}, tab.Texts("#details td:nth-child(3)"))
	assert.Contains(t, tab.Text("#details .tools"), "1 of 6 rows")
}

func TestAnySettingLeadsToItsRun(t *testing.T) {
	browser, url := browsertest.Start(t), reportURL(t, sweepOfSix...)
	tab := browser.Open(t, url, desktop)
	assert.Len(t, tab.Texts(".heat a"), 6)
	assert.Empty(t, tab.Texts("#settings .mark > g"), "a mark that is no link")

	tab.Click(".mark a", "budget 25%, interval 15m")
	assert.Equal(t, "budget 25%, interval 15m", tab.Text(panelTitle))
	tab.Press("Escape")
	assert.Empty(t, tab.Texts("dialog"))
	assert.Contains(t, tab.Text(":focus"), "budget 25%, interval 15m", "the reader keeps their place")

	tab.Click(".heat a", "2h48m")
	assert.Equal(t, "budget 1, interval 15m", tab.Text(panelTitle))
	tab.Click("dialog a", "Explore its run")
	assert.Contains(t, tab.Text("#course"), "Replaced 12 nodes in 2h48m.")
	assert.Contains(t, tab.Text("#waits"), "the drift interval")

	shared := browser.Open(t, browsertest.Eval[string](tab, "location.href"), phone)
	assert.Contains(t, shared.Text("section:focus"), "Replaced 12 nodes in 2h48m.")
	tab.Back()
	assert.Equal(t, "budget 1, interval 15m", tab.Text(panelTitle))
	assert.Contains(t, tab.Text("#course"), "Replaced 12 nodes in 9m22s.")
}

func TestNamesLeadFromOneThingToTheNext(t *testing.T) {
	browser, url := browsertest.Start(t), reportURL(t, "run", "java-slow-start")
	for _, device := range []browsertest.Device{desktop, phone} {
		tab := browser.Open(t, url, device)
		tab.Click("#verdict a", "default/checkout")
		assert.Equal(t, "default/checkout", tab.Text(panelTitle))
		assert.Contains(t, tab.Text("dialog dl"), "5 (41.6%)")
		assert.Contains(t, tab.Text("dialog .chart .legend"), "warm 5 to 12", "the chart agrees with the table")
		assert.Empty(t, layoutFaults(t, tab))

		node := tab.Texts("dialog td a[href*='node=']")[0]
		tab.Click("dialog td a", node)
		assert.Equal(t, node, tab.Text(panelTitle))
		assert.Subset(t, tab.Texts("dialog td"), []string{"draining", "default/checkout"})
		assert.Empty(t, layoutFaults(t, tab))

		tab.Click("dialog dd a", "default")
		assert.Equal(t, "Pool · seed 1\ndefault", tab.Text("dialog header :is(p, h2)"))
		assert.Empty(t, layoutFaults(t, tab))
		tab.Back()
		assert.Equal(t, node, tab.Text(panelTitle))
	}

	stale := browser.Open(t, url+"#run=9&from=x&to=-1&node=gone", desktop)
	assert.Contains(t, stale.Text("dialog"), "This run has no such node.")
}

func TestZoomMovesEverythingInStep(t *testing.T) {
	page, stdout := reportOf(t, "run", "java-slow-start")
	tab := browsertest.Start(t).Open(t, saved(t, page), desktop)
	whole := tab.Text(stretch)
	tab.Reveal("#waits .lanes", "")
	waits := tab.Texts("#waits .label")
	require.NotEmpty(t, waits)
	for _, wait := range waits {
		assert.Contains(t, strings.Join(strings.Fields(stdout), " "), strings.Replace(wait, ",", "", 1))
	}
	nodes := tab.Text("#nodes .tools:first-child")

	tab.Drag("#time .u-over", 0.25, 0.5)
	assert.Regexp(t, `^4m\d+s to 8m\d+s$`, tab.Text(stretch))
	assert.NotEqual(t, nodes, tab.Text("#nodes .tools:first-child"))
	tab.Reveal("#nodes .lanes", "")
	assert.Subset(t, tab.Texts("#nodes .axis span"), []string{"5m", "8m"})
	assert.NotContains(t, tab.Texts("#nodes .axis span"), "10m")
	tab.Back()
	assert.Equal(t, whole, tab.Text(stretch))

	tab.Click("#time .area", "")
	for _, key := range []string{"+", "+", "+", "ArrowRight", "ArrowRight", "ArrowRight", "ArrowRight"} {
		tab.Press(key)
	}
	assert.Regexp(t, `^9m\d+s to 11m\d+s$`, tab.Text(stretch))
	tab.Press("0")
	assert.Equal(t, whole, tab.Text(stretch))

	tab.Click("#waits td a[title]", "")
	assert.NotEqual(t, whole, tab.Text(stretch))
	assert.Less(t, len(tab.Texts("#waits tbody tr")), 5)
}

func TestAPlanChartsLoadAndCostOnTheCalendar(t *testing.T) {
	page, stdout := reportOf(t, "run", "peak-week", "--set", "start=2026-03-02T00:00:00Z")
	tab := browsertest.Start(t).Open(t, saved(t, page), desktop)
	assert.Equal(t, "Mon 2 Mar 00:00:00 to Mon 9 Mar 00:00:00 UTC", tab.Text(stretch))
	assert.Regexp(t, `(?i)load`, tab.Text(".chart h3"))
	assert.Regexp(t, `(?i)cost`, tab.Text(".chart h3"))
	peak := regexp.MustCompile(`(\d+) at the peak`).FindStringSubmatch(stdout)[1]
	assert.Regexp(t, `all nodes \d+ to `+peak+`\n`, tab.Text("#time .legend li"))

	browsertest.Eval[bool](tab, `document.querySelector("#time select").focus()`)
	tab.Press("End")
	assert.Equal(t, "0s to 7d", tab.Text(stretch))
}

func TestAFixIsReadyToCopy(t *testing.T) {
	tab := browsertest.Start(t).Open(t, reportURL(t, "run", "spot-storm", "--seeds", "4"), phone)
	assert.Contains(t, tab.Text("#verdict.grave"), "Forced")
	assert.Len(t, tab.Texts(".copyable button"), len(tab.Texts("main pre")))

	tab.Click("#verdict .points button", "Copy")
	assert.Regexp(t, `^--set '.*on-demand.*'$`, browsertest.Eval[string](tab, "navigator.clipboard.readText()"))

	tab.Click("#details [aria-label='Every seed'] td a", "3")
	assert.Contains(t, tab.Text("dialog .copyable"), "driftsim run --seed 3")
}

func TestEveryTrialOfATuningLeadsToASettingThatHadIt(t *testing.T) {
	path := filepath.Join(t.TempDir(), "fleet.yaml")
	require.NoError(t, fleet.Write(path, 12))
	tab := browsertest.Start(t).Open(t, reportURL(t, "tune", path, "--verify=false", "--seeds", "1"), desktop)
	assert.Empty(t, tab.Texts("#settings .mark > g"), "a mark that is no link")

	tips := tab.Texts(".mark a")
	require.NotEmpty(t, tips)
	trial := regexp.MustCompile(`^NodePools? (\w+).*: budget (\S+), interval (\S+);`).FindStringSubmatch(tips[0])
	require.NotNil(t, trial, tips[0])
	browsertest.Eval[bool](tab, `document.querySelector(".mark a").focus()`)
	tab.Press("Enter")
	pool, budget, interval := trial[1], trial[2], trial[3]
	assert.Regexp(t, fmt.Sprintf(`^budget (.*%[1]s=)?%[2]s[ ,].*interval (.*%[1]s=)?%[3]s\b`, pool, budget, interval),
		tab.Text(panelTitle))
}

func TestAComparisonLeadsToEachPairOfRuns(t *testing.T) {
	base, slower, out := t.TempDir(), t.TempDir(), t.TempDir()
	driftsim(t, exitDone, "run", "java-slow-start", "--seeds", "6", "--out", base)
	driftsim(t, exitDone, "run", "java-slow-start", "--seeds", "6", "--set", "cloud.latency.terminate=5m", "--out", slower)
	driftsim(t, exitCheckFailed, "compare", filepath.Join(base, "results.json"), filepath.Join(slower, "results.json"), "--out", out)
	browser := browsertest.Start(t)
	for _, device := range []browsertest.Device{desktop, phone} {
		tab := browser.Open(t, saved(t, read(t, out, reportName)), device)
		assert.Empty(t, layoutFaults(t, tab))
		assert.Contains(t, tab.Text("#verdict.grave"), "FAIL")
		tab.Click(".card a", "Rollout")
		assert.Contains(t, tab.Text("dialog .badge"), "regression")
		assert.Len(t, tab.Texts("dialog tbody tr"), 6)
		assert.Empty(t, layoutFaults(t, tab))
	}
}

func TestARealRolloutIsOnTheCalendar(t *testing.T) {
	const log = `{"level":"INFO","time":"2026-03-02T08:00:00Z","message":"disrupting node(s)","reason":"drifted",` +
		`"disrupted-nodes":[{"Node":{"name":"a"},"NodeClaim":{"name":"main-a"}}]}
{"level":"INFO","time":"2026-03-02T08:01:00Z","message":"tainted node","Node":{"name":"a"}}
{"level":"INFO","time":"2026-03-02T08:04:00Z","message":"deleted node","Node":{"name":"a"}}
`
	path := filepath.Join(t.TempDir(), "karpenter.log")
	require.NoError(t, os.WriteFile(path, []byte(log), 0o666))
	tab := browsertest.Start(t).Open(t, reportURL(t, "explain", "--log", path), phone)
	tab.Click("#nodes td a", "a")
	assert.Contains(t, tab.Texts("dialog dd"), "Mon 2 Mar 08:04:00", "when it was gone")
	assert.NotContains(t, tab.Texts("dialog dt"), "Evictions", "which a log does not count")
	assert.Empty(t, layoutFaults(t, tab))
}

func TestAThousandNodesAreAllThereButFewAreDrawn(t *testing.T) {
	page, _ := reportOf(t, "run", "../../sim/testdata/bench/tight-1000.yaml")
	tab := browsertest.Start(t).Open(t, saved(t, page), desktop)
	tab.Reveal("#nodes .lanes", "")
	assert.Regexp(t, `^2\d{3} rows`, tab.Text("#nodes .tools:first-child"))
	assert.Less(t, len(tab.Texts("#nodes .lane")), 30)

	browsertest.Eval[int](tab, `document.querySelector("#nodes .view").scrollTop = 1e6`)
	tab.Settle()
	lanes := tab.Texts("#nodes .lane")
	last := lanes[len(lanes)-1]
	assert.Equal(t, last, tab.Text("#nodes .lane[aria-posinset^='2']:last-child"))

	browsertest.Eval[bool](tab, `document.querySelector("#nodes .view").focus()`)
	tab.Press("Tab")
	assert.Len(t, tab.Texts("#nodes .scroll:focus"), 1, "one Tab leaves the lanes")

	tab.Click(".search input", "")
	tab.Type(last)
	tab.Press("Enter")
	assert.Equal(t, last, tab.Text(panelTitle))
}

// No input can have such names, so the test puts them in the page's data.
func TestHostileNamesStayTextInTheBrowser(t *testing.T) {
	const name = `</script><img src=x onerror=alert(1)>&run=1#"'$&(`
	quoted, err := json.Marshal(name)
	require.NoError(t, err)
	page, _ := reportOf(t, sweepOfSix...)
	printed, rest, _ := strings.Cut(page, `id="data">`)
	data, scripts, _ := strings.Cut(rest, "</script>")
	inJSON := strings.Trim(string(quoted), `"`)
	data = strings.NewReplacer("default", inJSON, "interval 15m", inJSON).Replace(data)
	tab := browsertest.Start(t).Open(t, saved(t, printed+`id="data">`+data+"</script>"+scripts), phone)

	for _, links := range []string{"#settings td a", "#pools a", "#workloads td a", "#nodes td a", "#waits td a"} {
		tab.Click(links, name)
		assert.Contains(t, tab.Text(panelTitle), name, links)
		assert.NotContains(t, tab.Text("dialog"), "no such", links)
		assert.Empty(t, layoutFaults(t, tab), links)
		tab.Press("Escape")
	}
}

func TestTheScriptWritesTimesAsTheTerminalDoes(t *testing.T) {
	format, err := os.ReadFile("../../report/internal/html/script/format.js")
	require.NoError(t, err)
	tab := browsertest.Start(t).Open(t, saved(t, "<!DOCTYPE html>"), desktop)
	browsertest.Eval[bool](tab, string(format)+"; true")
	for _, seconds := range []float64{0, 0.2, 1.5, 59.5, 3599.4, 3599.5, 3630, 86369, 86370, 88200, 1e7} {
		assert.Equal(t, units.Rounded(seconds), browsertest.Eval[string](tab, fmt.Sprintf("duration(%v)", seconds)))
	}
	for text, value := range map[string]float64{
		"1h3m": 3780, "15m33s (<100%)": 933, "$1000.50": 1000.5, "-$0.11": -0.11, "8.3%": 8.3, "none": 0, "2/2": 2,
	} {
		assert.InDelta(t, value, browsertest.Eval[float64](tab, fmt.Sprintf("leadingValue(%q)", text)), 1e-9, text)
	}
}
