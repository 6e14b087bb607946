package diagnose_test

import (
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/driftsim/driftsim/internal/storytest"
	"github.com/driftsim/driftsim/sim/result"
)

func TestForcedDeletionsAndOutagesNameTheirCause(t *testing.T) {
	oneNode := ThreeNodes().Sized(1, 2)
	guarded := func(s Story, rule string) Story { return s.Add(PDB("web", "web", rule)) }
	grace := Template + "terminationGracePeriod=2m"
	spot := OnSpot().Sized(1, 2).Events("{at: 1m, interruptSpot: {nodes: {count: 1}}}")
	for name, c := range map[string]struct {
		story  Story
		forced int
		harm   result.Harm
		cause  string
	}{
		"do-not-disrupt": {oneNode.Set(grace, WebPod+DoNotDisrupt+"true"), 2, result.HarmOutage, "terminationGracePeriod"},
		"a strict PDB": {guarded(ThreeNodes(), "maxUnavailable: 0").Set(grace), 6, result.HarmForced,
			"terminationGracePeriod"},
		"no guard to pass": {oneNode.Set(Template + "terminationGracePeriod=10s"), 0, result.HarmOutage,
			"terminationGracePeriod"},
		"a spot notice": {guarded(spot, "maxUnavailable: 0"), 2, result.HarmOutage, "spotNotice"},
		"no queue": {guarded(spot, "maxUnavailable: 1").Set("karpenter.interruptionQueue=false"), 2, result.HarmOutage,
			"spotWithoutDrain"},
		"a toleration": {guarded(oneNode, "maxUnavailable: 1").Set(WebPod + "spec.tolerations=[{operator: Exists}]"), 2,
			result.HarmOutage, "toleratesDrain"},
		"one replica": {ThreeNodes().Sized(1, 1), 0, result.HarmOutage, "singleReplica"},
		"no PDB":      {oneNode, 0, result.HarmOutage, "noPDB"},
		"a loose PDB": {guarded(oneNode, "maxUnavailable: 2"), 0, result.HarmOutage, "loosePDB"},
		"no probe": {guarded(oneNode, "maxUnavailable: 1").Set(WebPod+"spec.containers[0].readinessProbe=null",
			"workloads[0].startup=2m"), 0, result.HarmOutage, "readinessProbe"},
		"a dead node": {oneNode.Events(Failing("0s", 1, "unreachable")), 0, result.HarmOutage, "nodeLost"},
	} {
		t.Run(name, func(t *testing.T) {
			OnEachEngine(t, func(t *testing.T, engine string) {
				run := c.story.Run(t, engine)
				assert.Equal(t, c.forced, run.Summary.ForcedDeletions)
				require.NotEmpty(t, run.Findings)
				assert.Equal(t, c.harm, run.Findings[0].Harm)
				assert.Equal(t, c.cause, run.Findings[0].Cause)
			})
		})
	}
}

func TestAnAddedPDBEndsAnOutage(t *testing.T) {
	run := ThreeNodes().Sized(1, 2).Set("pdb/default/web={maxUnavailable: 1, selector: {matchLabels: {app: web}}}").Run(t, "fast")
	assert.Equal(t, result.Settled, run.Outcome)
	assert.Zero(t, run.Web().OutageSeconds)
	assert.Zero(t, run.Summary.ForcedDeletions)
	assert.False(t, lo.SomeBy(run.Findings, func(f result.Finding) bool { return f.Harm == result.HarmOutage }))
}
