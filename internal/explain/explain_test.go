package explain

import (
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/internal/dump"
	"github.com/driftsim/driftsim/sim/result"
)

const shared = "../../../shared"

// at is a time so many minutes after 08:00 on a Monday.
func at(minute int) string {
	return time.Date(2026, 3, 2, 8, minute, 0, 0, time.UTC).Format(time.RFC3339)
}

func line(minute int, message, node string, fields ...string) string {
	names := fmt.Sprintf(`"NodeClaim":{"name":%q},"Node":{"name":"ip-%s"}`, node, node)
	if message == "disrupting node(s)" {
		names = `"reason":"drifted","disrupted-nodes":[{` + names + `}]`
	}
	return fmt.Sprintf(`{"level":"INFO","time":%q,"message":%q,%s}`+"\n", at(minute), message, strings.Join(append(fields, names), ","))
}

// replaced is a node that is chosen at one minute, drains from the next, and goes at another.
func replaced(node string, from, to int) string {
	return line(from, "disrupting node(s)", node) + line(from+1, "tainted node", node) + line(to, "deleted node", node)
}

func event(reason, kind, name, message string, from, to int) string {
	return fmt.Sprintf("---\n{apiVersion: v1, kind: Event, metadata: {name: %s.%d}, reason: %s, message: %q, "+
		"involvedObject: {kind: %s, name: %s}, firstTimestamp: %q, lastTimestamp: %q}\n",
		name, from, reason, message, kind, name, at(from), at(to))
}

func explained(t *testing.T, log, objects string) *Rollout {
	t.Helper()
	var e Evidence
	require.NoError(t, e.Read("k.log", strings.NewReader(log)))
	if objects != "" {
		cluster, err := dump.Read(t.Context(), dump.Source{Name: "dump.yaml", Text: strings.NewReader("# a dump\n" + objects)})
		require.NoError(t, err)
		e.Cluster = cluster
		e.AddEvents(cluster.Events())
	}
	r, err := e.Explain()
	require.NoError(t, err)
	return r
}

func TestAStallHasTheCauseThatTheEvidenceShows(t *testing.T) {
	const pdb = "Pdb prevents pod evictions (PodDisruptionBudget=[shop/web])"
	const noCapacity = `"error":"creating instance, insufficient capacity"`
	pause := replaced("main-a", 0, 4) + replaced("main-b", 64, 68)
	longDrain := replaced("main-a", 3, 64)
	pool := func(schedule string) string {
		return "apiVersion: karpenter.sh/v1\nkind: NodePool\nmetadata: {name: main}\n" +
			"spec: {disruption: {budgets: [{nodes: '0', duration: 1h, schedule: '" + schedule + "'}]}}\n"
	}
	for name, c := range map[string]struct{ log, objects, want string }{
		"no evidence":  {pause, "", "unexplained nodepool/main"},
		"a log twice":  {pause + pause, "", "unexplained nodepool/main"},
		"a long drain": {longDrain, "", "drain node/ip-main-a"},
		"a refused eviction": {
			longDrain, event("FailedDraining", "Node", "ip-main-a", "evicting pod violates a PDB (Pod=shop/db-0)", 4, 60),
			"pdb pod/shop/db-0",
		},
		"a PDB":               {pause, event("DisruptionBlocked", "Node", "ip-main-b", pdb, 0, 62), "pdb pdb/shop/web"},
		"a PDB for a moment":  {pause, event("DisruptionBlocked", "Node", "ip-main-b", pdb, 4, 5), "unexplained nodepool/main"},
		"another node's PDB":  {pause, event("DisruptionBlocked", "Node", "ip-main-z", pdb, 0, 62), "unexplained nodepool/main"},
		"a schedule":          {pause, pool("4 8 * * *"), "schedule nodepool/main"},
		"a schedule at night": {pause, pool("0 22 * * *"), "unexplained nodepool/main"},
		"no capacity": {
			pause + line(10, "failed launching nodeclaim", "main-x", noCapacity) +
				line(40, "failed launching nodeclaim", "main-y", noCapacity), "", "capacity nodepool/main",
		},
		"no capacity in another pool": {
			pause + line(30, "failed launching nodeclaim", "gpu-x", noCapacity), "", "unexplained nodepool/main",
		},
		"a node that never joins": {
			pause + line(20, "launched nodeclaim", "main-x") + line(35, "deleted nodeclaim", "main-x"), "",
			"registration nodepool/main",
		},
	} {
		stalls := explained(t, c.log, c.objects).Stalls
		require.Len(t, stalls, 1, name)
		assert.Equal(t, c.want, stalls[0].Cause+" "+stalls[0].Object, name)
		assert.InDelta(t, 3600, stalls[0].Seconds, 0, name)
	}
}

func TestTheDriftOfAReplacementIsAnotherRollout(t *testing.T) {
	r := explained(t, replaced("main-a", 0, 4)+line(1, "created nodeclaim", "main-c")+replaced("main-b", 5, 9)+
		replaced("main-c", 600, 604), "")
	assert.Equal(t, new(540.0), r.Summary.RolloutSeconds)
	assert.Empty(t, r.Stalls)
	assert.Contains(t, r.Notes[0], "2 rollouts")
}

func TestANodeThatStillWaitsMakesTheRolloutStuck(t *testing.T) {
	r := explained(t, line(0, "marking drifted", "main-b")+replaced("main-a", 0, 4),
		event("DisruptionBlocked", "NodePool", "main", "No allowed disruptions due to blocking budget", 240, 244))
	assert.Nil(t, r.Summary.RolloutSeconds)
	assert.Equal(t, 1, r.Summary.NodesOutdated)
	require.Len(t, r.Findings, 1)
	assert.Equal(t, result.HarmStuck, r.Findings[0].Harm)
	assert.Equal(t, "budget", r.Findings[0].Cause)
}

func readShared(t *testing.T, path ...string) string {
	t.Helper()
	if _, err := os.Stat(shared); err != nil {
		t.Skip("../shared is absent")
	}
	text, err := os.ReadFile(filepath.Join(shared, filepath.Join(path...)))
	require.NoError(t, err)
	return string(text)
}

func TestNineHoursWithAStallAreOneRollout(t *testing.T) {
	r := explained(t, readShared(t, "cases/explain/nine-hours-with-a-stall/karpenter.log"), "")
	assert.Equal(t, 6, r.Summary.NodesReplaced)
	assert.InDelta(t, 31980, lo.FromPtr(r.Summary.RolloutSeconds), 30)
	require.Len(t, r.Stalls, 1)
	assert.Equal(t, result.Unexplained, r.Stalls[0].Cause)
}

func TestRecordedLogsAgreeWithTheirEventLogs(t *testing.T) {
	for name, atOnce := range map[string]int{"01-budget-1": 1, "07-two-pdbs-daemonset": 2} {
		r := explained(t, readShared(t, "recordings", name, "karpenter.log"), "")
		rows, err := csv.NewReader(strings.NewReader(readShared(t, "recordings", name, "events.csv"))).ReadAll()
		require.NoError(t, err)
		nodes := lo.KeyBy(r.Timeline, func(n result.RealNode) string { return n.Name })
		gone, end := 0, 0.0
		for _, row := range rows[1:] {
			seconds, err := strconv.ParseFloat(row[0], 64)
			require.NoError(t, err)
			switch n := nodes[row[2]]; row[3] {
			case "disruption-reason":
				assert.InDelta(t, seconds, lo.FromPtr(n.DisruptedSeconds), 0.5, row)
			case "node-gone":
				assert.InDelta(t, seconds, lo.FromPtr(n.GoneSeconds), 0.5, row)
				gone, end = gone+1, seconds
			}
		}
		assert.InDelta(t, end, lo.FromPtr(r.Summary.RolloutSeconds), 0.5, name)
		assert.Equal(t, result.RealSummary{
			RolloutSeconds: r.Summary.RolloutSeconds, NodesReplaced: gone, NodesLaunched: gone, MaxConcurrentDisruptions: atOnce,
		}, r.Summary, name)
		assert.Empty(t, r.Stalls, name)
	}
}
