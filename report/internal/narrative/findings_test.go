package narrative

import (
	"strings"
	"testing"

	"github.com/driftsim/driftsim/sim/result"
)

func TestFindingsAreToldOnceWithTheirFixes(t *testing.T) {
	fix := result.Fix{Text: "Run 3 replicas", Set: []string{"deployment/web.spec.replicas=3", "a.b={c: 1}"},
		Outcome: result.Settled, RolloutSeconds: new(600.0), MinWarmShare: 0.5, CostDollars: 2, Risk: "it costs more"}
	run := result.Run{Remedies: []string{"PDB web allows no eviction.", "Raise the limit."}, Findings: []result.Finding{
		{Harm: result.HarmStuck, Object: "pdb/default/web", Source: "web.yaml:7", Text: "PDB web allows no eviction.",
			Cost: result.Cost{Pods: 2}, Fixes: []result.Fix{fix}, Tried: 2},
		{Harm: result.HarmStuck, Object: "pdb/default/api", Text: "So does api.", Fixes: []result.Fix{fix}, Tried: 1},
		{Harm: result.HarmIdle, Text: "A node is idle.", Tried: 1},
	}}
	var p story
	p.findings(run, run)
	want := `
Findings, worst first
  1. PDB web allows no eviction. (PDB default/web at web.yaml:7; cost: 2 pods)
     Fix: Run 3 replicas. Simulated: rollout in 10m, least warm 50%, cost $2.00. Risk: it costs
     more.
       --set deployment/web.spec.replicas=3 --set 'a.b={c: 1}'
  2. So does api.
     Fix: as for 1.
  3. A node is idle. Nothing safe that was tried helps.

What would free it
  - Raise the limit.`
	if got := strings.Join(p.Lines(), "\n"); got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
}
