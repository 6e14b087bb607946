package advise_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/driftsim/driftsim/internal/scenariotest"
)

const neverExpires = "      expireAfter: Never\n"

func budgeted(budgets string) string {
	return Pool + neverExpires + "  disruption: {consolidateAfter: 0s, budgets: [" + budgets + "]}"
}

func consolidatingAfter(after string) string {
	return Pool + "  disruption: {consolidateAfter: " + after + "}"
}

func replicas(n string) string { return Swap(Web, "replicas: 4", "replicas: "+n) }

func protectedFor(workload, duration string) string {
	return Swap(workload, "{labels: {app: web}}", `{labels: {app: web}, annotations: {karpenter.sh/do-not-disrupt: "`+duration+`"}}`)
}

const (
	slowStart   = Drift + `workloads: [{target: "*", imagePull: 30s, startup: 150s}]`
	officeHours = `{nodes: "1"}, {nodes: "0", schedule: "0 9 * * mon-fri", duration: 8h}`
	probe       = "          readinessProbe: {tcpSocket: {port: 80}}\n"
	preStop     = "          lifecycle: {preStop: {sleep: {seconds: 20}}}\n"
)

func TestEachTrapIsNamed(t *testing.T) {
	for name, trap := range map[string]struct {
		documents, want []string
	}{
		"one node an hour":          {[]string{budgeted(`{nodes: "1", schedule: "@hourly", duration: 1h}`), Web}, []string{"not a rate"}},
		"only on Mondays":           {[]string{budgeted(`{nodes: "35%", schedule: "0 1 * * mon", duration: 4h}`), Web}, []string{"no limit at all"}},
		"all but the 31st":          {[]string{budgeted(`{nodes: "1", schedule: "0 0 1-30 * *", duration: 24h}`), Web}, []string{"no limit at all"}},
		"only other reasons":        {[]string{budgeted(`{nodes: "1", reasons: [Empty]}`), Web}, []string{"no limit at all"}},
		"one node a day":            {[]string{budgeted(`{nodes: "1"}, {nodes: "0", schedule: "@daily", duration: 1439m}`), Web}, []string{"(open for 1m at a time)"}},
		"everything in ten minutes": {[]string{budgeted(`{nodes: "100%"}, {nodes: "0", schedule: "10 2 * * *", duration: 1430m}`), Web}, []string{"(open for 10m at a time)"}},
		"a range that wraps":        {[]string{budgeted(`{nodes: "0", schedule: "0 0 * * sat-sun", duration: 24h}`), Web}, []string{"sat-sun"}},
		"windows with no gap":       {[]string{budgeted(`{nodes: "0", schedule: "@daily", duration: 24h}`), Web}, []string{"at all times"}},
		"expiry in a freeze":        {[]string{Swap(budgeted(officeHours), neverExpires, ""), Web}, []string{"nodepool/default (720h)"}},
		"long consolidateAfter":     {[]string{consolidatingAfter("30m"), Web, PDB}, []string{"does not pace drift"}},
		"only consolidateAfter":     {[]string{consolidatingAfter("5m"), Web}, []string{"nodepool/default (5m)"}},
		"a taint that stays": {
			[]string{Drift + "cloud: {startupTaints: [{key: cni, removeAfter: never}]}", Pool + "      startupTaints: [{key: cni, effect: NoSchedule}]", Web},
			[]string{"nodepool/default (cni)"},
		},
		"minReadySeconds":          {[]string{Pool, Swap(Web, "  replicas:", "  minReadySeconds: 60\n  replicas:"), PDB}, []string{"minReadySeconds"}},
		"one replica":              {[]string{Pool, replicas("1")}, []string{"A single replica is down"}},
		"one replica, lenient PDB": {[]string{Pool, replicas("1"), PDB}, []string{"A single replica is down"}},
		"one replica, preStop":     {[]string{Pool, replicas("1") + preStop}, []string{"A single replica is down", "left the endpoints"}},
		"one replica, strict PDB":  {[]string{Pool, replicas("1"), Swap(PDB, "maxUnavailable", "minAvailable")}, []string{"allow no eviction"}},
		"a share that rounds up":   {[]string{Pool, Web, Swap(PDB, "maxUnavailable: 1", "minAvailable: 80%")}, []string{"allow no eviction"}},
		"slow pods, one at a time": {[]string{slowStart, Pool, replicas("60") + probe, PDB}, []string{"(60 pods, 1 at a time: about 3h)"}},
		"no probe":                 {[]string{slowStart, Pool, replicas("60"), PDB}, []string{"Add a readinessProbe to: deployment/default/web (container app)"}},
		"short do-not-disrupt":     {[]string{slowStart, Pool, protectedFor(Web+probe, "2m")}, []string{"(2m, but 3m to start)"}},
	} {
		t.Run(name, func(t *testing.T) {
			warnings := MustParse(t, trap.documents...).Warnings()
			require.Len(t, warnings, len(trap.want))
			for i, want := range trap.want {
				assert.Contains(t, warnings[i], want)
			}
		})
	}
}

func TestSoundInputHasNoTrap(t *testing.T) {
	const window = `{nodes: "2"}, {nodes: "0", reasons: [Drifted], schedule: "1-59/10 * * * *", duration: 9m}`
	for name, documents := range map[string][]string{
		"defaults":                     {Pool, Web, PDB},
		"a drift interval":             {Drift + "karpenter: {driftInterval: 10m}", Pool, Web},
		"a drift interval, pasted":     {Swap(budgeted(window), neverExpires, ""), Web},
		"a freeze without expiry":      {budgeted(officeHours), Web},
		"a freeze of consolidation":    {Swap(budgeted(officeHours), neverExpires, "", "8h", "8h, reasons: [Underutilized]"), Web},
		"windows that cover the day":   {budgeted(`{nodes: "1", schedule: "0 8 * * *", duration: 12h}, {nodes: "5", schedule: "0 20 * * *", duration: 12h}`), Web},
		"a budget that fills the gaps": {Drift + "karpenter: {budget: 2}", budgeted(`{nodes: "35%", schedule: "0 1 * * mon", duration: 4h}`), Web},
		"a pause that is lifted": {
			Header + `events: [{at: 0s, drift: {}}, {at: 1h, patch: {target: nodepool/default, merge: {spec: {disruption: {budgets: [{nodes: "1"}]}}}}}]`,
			budgeted(`{nodes: "0"}`), Web,
		},
		"a brief consolidateAfter":    {consolidatingAfter("1m"), Web},
		"consolidateAfter and a PDB":  {consolidatingAfter("5m"), Web, PDB},
		"preStop with replicas":       {Pool, Web + preStop},
		"no replicas":                 {Pool, replicas("0"), Swap(PDB, "maxUnavailable", "minAvailable")},
		"slow pods, several at once":  {slowStart, Pool, replicas("60") + probe, Swap(PDB, "maxUnavailable: 1", "maxUnavailable: 10%")},
		"do-not-disrupt beyond start": {slowStart, Pool, protectedFor(Web+probe, "6m")},
	} {
		assert.Empty(t, MustParse(t, documents...).Warnings(), name)
	}
}

func TestConsolidationOutsideItsScheduleHasNoLimit(t *testing.T) {
	const scheduled = `{nodes: "1", reasons: [Empty, Underutilized], schedule: "0 8 * * *", duration: 8h}`
	warnings := func(budgets string) string {
		pool := Pool + "  disruption: {consolidateAfter: 0s, budgets: [" + budgets + "]}"
		return strings.Join(MustParse(t, pool, Web).Warnings(), " ")
	}
	assert.Contains(t, warnings(scheduled+`, {nodes: "1", reasons: [Drifted]}`), "consolidation may take every node")
	assert.NotContains(t, warnings(scheduled+`, {nodes: "1"}`), "consolidation may take every node")
}
