package ec2_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/ec2"
	"github.com/driftsim/driftsim/models/internal/modeltest"
)

func launch(cfg ec2.Config, boot ec2.Boot) (modeltest.World, *ec2.Cloud, *cluster.Node) {
	w := modeltest.New(1)
	cloud, n := ec2.NewCloud(cfg, w.Cluster), w.NewNode("default")
	w.CreateClaim(n, "", 0, nil)
	cloud.Launch(n, ec2.Offering{Model: cloud.Models(class(al2023))[0], Zone: "us-east-1a", CapacityType: "spot"}, boot)
	return w, cloud, n
}

func noSchedule(keys ...string) (taints []corev1.Taint) {
	for _, key := range keys {
		taints = append(taints, corev1.Taint{Key: key, Effect: corev1.TaintEffectNoSchedule})
	}
	return taints
}

func TestAnInstanceLivesByTheDefaultLatencies(t *testing.T) {
	w, cloud, n := launch(offering("m5.large"), ec2.Boot{})
	joined, ready, gone := w.Times(cluster.NodeCreated), w.Times(cluster.NodeReady), w.Times(cluster.InstanceGone)
	w.Run(100 * time.Second)
	w.Reach(n, cluster.Registered)
	assert.False(t, cloud.Terminate(n))
	w.Run(59 * time.Second)
	assert.False(t, cloud.Terminate(n), "asking again does not restart the wait")
	w.Run(time.Second)
	assert.True(t, cloud.Terminate(n))
	assert.Equal(t, 2500*time.Millisecond, cloud.LaunchTime(n))
	assert.Equal(t, modeltest.Seconds(20, 24, 160), slices.Concat(*joined, *ready, *gone))
	assert.True(t, n.Present(), "Karpenter's finalizer holds the Node")
}

func TestANodeJoinsWithItsTaintsLabelsAndPrice(t *testing.T) {
	w, _, n := launch(offering("m5.large"),
		ec2.Boot{Labels: map[string]string{"team": "shop"}, Taints: noSchedule("team"), StartupTaints: noSchedule("cni")})
	w.Run(20 * time.Second)
	unregistered := corev1.Taint{Key: "karpenter.sh/unregistered", Effect: corev1.TaintEffectNoExecute}
	assert.ElementsMatch(t, append(noSchedule("team", "cni", "node.kubernetes.io/not-ready"), unregistered), n.Taints.List)
	assert.Subset(t, n.Shape.Labels, map[string]string{
		"team": "shop", "beta.kubernetes.io/arch": "amd64", "failure-domain.beta.kubernetes.io/zone": "us-east-1a",
	})
	assert.InDelta(t, 0.0384, n.Price, 1e-9, "60% off 0.096")
}

func TestTerminationCutsABootShort(t *testing.T) {
	for at, joins := range map[time.Duration]bool{10 * time.Second: false, 22 * time.Second: true} {
		w, cloud, n := launch(offering("m5.large"), ec2.Boot{})
		w.Run(at)
		cloud.Terminate(n)
		w.Run(time.Hour)
		assert.Equal(t, joins, n.Reached(cluster.NodeCreated), at)
		assert.False(t, n.Reached(cluster.NodeReady), at)
		assert.False(t, n.Present(), at)
	}
}

// The node is Ready at 24s.
func TestStartupTaintsGoOnceReadyAndRegistered(t *testing.T) {
	cfg := offering("m5.large")
	cfg.StartupTaints = map[string]ec2.StartupTaint{"cni": {After: engine.Fixed(30 * time.Second)}, "broken": {Never: true}}
	for registerAt, want := range map[time.Duration]map[string]float64{
		21 * time.Second: {"unlisted": 24, "cni": 54},
		time.Minute:      {"unlisted": 60, "cni": 90},
	} {
		w, _, n := launch(cfg, ec2.Boot{Taints: noSchedule("team"), StartupTaints: noSchedule("unlisted", "cni", "broken")})
		removed := map[string]float64{}
		w.On(func(e cluster.Event) { removed[e.Taint.Key] = e.At.Seconds() }, cluster.TaintRemoved)
		w.Run(registerAt)
		w.Reach(n, cluster.Registered)
		w.Run(time.Hour)
		assert.Equal(t, want, removed)
	}
}

func TestAPoolsLatenciesDoNotDependOnOtherPools(t *testing.T) {
	cfg := offering("m5.large")
	cfg.Latency.Launch = engine.Uniform(0, time.Minute)
	launches := func(pools ...string) (times []time.Duration) {
		w := modeltest.New(1)
		cloud := ec2.NewCloud(cfg, w.Cluster)
		for _, pool := range pools {
			times = append(times, cloud.LaunchTime(w.NewNode(pool)))
		}
		return times
	}
	alone, mixed := launches("web", "web"), launches("batch", "web", "batch", "web")
	assert.Equal(t, alone, []time.Duration{mixed[1], mixed[3]})
	assert.Len(t, slices.Compact(slices.Sorted(slices.Values(mixed))), 4)
}
