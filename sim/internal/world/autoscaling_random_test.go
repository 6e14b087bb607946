package world_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"

	. "github.com/driftsim/driftsim/internal/storytest"
)

func TestTheAutoscalerRecoversFromRandomTrouble(t *testing.T) {
	for seed := range uint64(40) {
		draw := rand.New(rand.NewPCG(seed, 0))
		events := []string{"{at: 1h, scale: {target: deployment/web, replicas: 7}}"}
		for i := range 8 {
			actions := []string{
				fmt.Sprintf("scale: {target: deployment/web, replicas: %d}", draw.IntN(30)),
				fmt.Sprintf("failNodes: {nodes: {count: %d}, mode: unreachable, for: %dm}", 1+draw.IntN(5), 1+draw.IntN(40)),
				"failNodes: {nodes: {count: 1}, mode: notReady, for: 30m}", "delete: {nodes: {count: 1}}",
				"shortage: {for: 10m}", "zoneOutage: {zone: a, for: 20m}",
				"apply: " + ProvisioningRequest(fmt.Sprint("r", i), AtomicClass, 1+draw.IntN(6)),
			}
			events = append(events, fmt.Sprintf("{at: %ds, %s}", draw.IntN(3000), actions[draw.IntN(len(actions))]))
		}
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			s := ScalingGroup().Add(WorkerTemplate, PDB("web", "web", "maxUnavailable: 1")).Events(events...).Set("duration=5h", fmt.Sprint("seed=", seed),
				AutoscalerFlag+"nodeGroups[1]={name: more, instanceType: c4, zones: [b], max: 4}", fmt.Sprint(AutoscalerFlag, "balanceSimilarNodeGroups=", seed%2 == 0))
			run := s.Run(t, "fast")
			assert.Equal(t, 4, run.Summary.FinalNodes, "seven pods, two to a node")
			assert.Empty(t, run.Blockers)
			for _, r := range run.ProvisioningRequests {
				assert.Contains(t, ConditionsOf(r), "BookingExpired")
				assert.LessOrEqual(t, r.NodesReady, r.NodesAsked)
				assert.True(t, r.ReadyAfterSeconds == nil || r.NodesReady == r.NodesAsked, "%s is Ready without its nodes", r.Name)
			}
			AssertSameLog(t, run.Log, s.Run(t, "fast").Log)
		})
	}
}
