package scenarios_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const neverExpires = "      expireAfter: Never\n"

func budgeted(budgets string) string {
	return pool + neverExpires + "  disruption: {consolidateAfter: 0s, budgets: [" + budgets + "]}"
}

func consolidatingAfter(after string) string {
	return pool + "  disruption: {consolidateAfter: " + after + "}"
}

func replicas(n string) string { return swap(web, "replicas: 4", "replicas: "+n) }

func protectedFor(workload, duration string) string {
	return swap(workload, "{labels: {app: web}}", `{labels: {app: web}, annotations: {karpenter.sh/do-not-disrupt: "`+duration+`"}}`)
}

const (
	slowStart   = drift + `workloads: [{target: "*", imagePull: 30s, startup: 150s}]`
	officeHours = `{nodes: "1"}, {nodes: "0", schedule: "0 9 * * mon-fri", duration: 8h}`
	probe       = "          readinessProbe: {tcpSocket: {port: 80}}\n"
	preStop     = "          lifecycle: {preStop: {sleep: {seconds: 20}}}\n"
)

func TestEachTrapIsNamed(t *testing.T) {
	for name, trap := range map[string]struct {
		documents, want []string
	}{
		"one node an hour":          {[]string{budgeted(`{nodes: "1", schedule: "@hourly", duration: 1h}`), web}, []string{"not a rate"}},
		"only on Mondays":           {[]string{budgeted(`{nodes: "35%", schedule: "0 1 * * mon", duration: 4h}`), web}, []string{"no limit at all"}},
		"all but the 31st":          {[]string{budgeted(`{nodes: "1", schedule: "0 0 1-30 * *", duration: 24h}`), web}, []string{"no limit at all"}},
		"only other reasons":        {[]string{budgeted(`{nodes: "1", reasons: [Empty]}`), web}, []string{"no limit at all"}},
		"one node a day":            {[]string{budgeted(`{nodes: "1"}, {nodes: "0", schedule: "@daily", duration: 1439m}`), web}, []string{"(open for 1m at a time)"}},
		"everything in ten minutes": {[]string{budgeted(`{nodes: "100%"}, {nodes: "0", schedule: "10 2 * * *", duration: 1430m}`), web}, []string{"(open for 10m at a time)"}},
		"a range that wraps":        {[]string{budgeted(`{nodes: "0", schedule: "0 0 * * sat-sun", duration: 24h}`), web}, []string{"sat-sun"}},
		"windows with no gap":       {[]string{budgeted(`{nodes: "0", schedule: "@daily", duration: 24h}`), web}, []string{"at all times"}},
		"expiry in a freeze":        {[]string{swap(budgeted(officeHours), neverExpires, ""), web}, []string{"nodepool/default (720h)"}},
		"long consolidateAfter":     {[]string{consolidatingAfter("30m"), web, pdb}, []string{"does not pace drift"}},
		"only consolidateAfter":     {[]string{consolidatingAfter("5m"), web}, []string{"nodepool/default (5m)"}},
		"a taint that stays": {
			[]string{drift + "cloud: {startupTaints: [{key: cni, removeAfter: never}]}", pool + "      startupTaints: [{key: cni, effect: NoSchedule}]", web},
			[]string{"nodepool/default (cni)"},
		},
		"minReadySeconds":          {[]string{pool, swap(web, "  replicas:", "  minReadySeconds: 60\n  replicas:"), pdb}, []string{"minReadySeconds"}},
		"one replica":              {[]string{pool, replicas("1")}, []string{"A single replica is down"}},
		"one replica, lenient PDB": {[]string{pool, replicas("1"), pdb}, []string{"A single replica is down"}},
		"one replica, preStop":     {[]string{pool, replicas("1") + preStop}, []string{"A single replica is down", "left the endpoints"}},
		"one replica, strict PDB":  {[]string{pool, replicas("1"), swap(pdb, "maxUnavailable", "minAvailable")}, []string{"allow no eviction"}},
		"a share that rounds up":   {[]string{pool, web, swap(pdb, "maxUnavailable: 1", "minAvailable: 80%")}, []string{"allow no eviction"}},
		"slow pods, one at a time": {[]string{slowStart, pool, replicas("60") + probe, pdb}, []string{"(60 pods, 1 at a time: about 3h)"}},
		"no probe":                 {[]string{slowStart, pool, replicas("60"), pdb}, []string{"Add a readinessProbe to: deployment/default/web (container app)"}},
		"short do-not-disrupt":     {[]string{slowStart, pool, protectedFor(web+probe, "2m")}, []string{"(2m, but 3m to start)"}},
	} {
		t.Run(name, func(t *testing.T) {
			warnings := mustParse(t, trap.documents...).Warnings()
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
		"defaults":                     {pool, web, pdb},
		"a drift interval":             {drift + "karpenter: {driftInterval: 10m}", pool, web},
		"a drift interval, pasted":     {swap(budgeted(window), neverExpires, ""), web},
		"a freeze without expiry":      {budgeted(officeHours), web},
		"a freeze of consolidation":    {swap(budgeted(officeHours), neverExpires, "", "8h", "8h, reasons: [Underutilized]"), web},
		"windows that cover the day":   {budgeted(`{nodes: "1", schedule: "0 8 * * *", duration: 12h}, {nodes: "5", schedule: "0 20 * * *", duration: 12h}`), web},
		"a budget that fills the gaps": {drift + "karpenter: {budget: 2}", budgeted(`{nodes: "35%", schedule: "0 1 * * mon", duration: 4h}`), web},
		"a pause that is lifted": {
			header + `events: [{at: 0s, drift: {}}, {at: 1h, patch: {target: nodepool/default, merge: {spec: {disruption: {budgets: [{nodes: "1"}]}}}}}]`,
			budgeted(`{nodes: "0"}`), web,
		},
		"a brief consolidateAfter":    {consolidatingAfter("1m"), web},
		"consolidateAfter and a PDB":  {consolidatingAfter("5m"), web, pdb},
		"preStop with replicas":       {pool, web + preStop},
		"no replicas":                 {pool, replicas("0"), swap(pdb, "maxUnavailable", "minAvailable")},
		"slow pods, several at once":  {slowStart, pool, replicas("60") + probe, swap(pdb, "maxUnavailable: 1", "maxUnavailable: 10%")},
		"do-not-disrupt beyond start": {slowStart, pool, protectedFor(web+probe, "6m")},
	} {
		assert.Empty(t, mustParse(t, documents...).Warnings(), name)
	}
}
