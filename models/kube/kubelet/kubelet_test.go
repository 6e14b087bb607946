package kubelet_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/internal/modeltest"
	"github.com/driftsim/driftsim/models/kube/kubelet"
)

const s = time.Second

// bind gives the kubelet one pod at 0s.
func bind(spec string, timing cluster.Timing) (modeltest.World, *cluster.Pod) {
	w, m := modeltest.New(1), modeltest.Deployment("web", 1, spec)
	m.Timing = timing
	kubelet.Start(w.Cluster, false)
	return w, w.Bound(w.AddWorkload(m), w.AddNode(modeltest.Node{}))
}

const probed = "containers: [{readinessProbe: {periodSeconds: 1}}]"

var slow = cluster.Timing{ImagePull: engine.Fixed(20 * s), Startup: engine.Fixed(33 * s), Warmup: engine.Fixed(60 * s)}

func TestPullThenStartThenWarm(t *testing.T) {
	w, _ := bind(probed, slow)
	running, ready, warm := w.Times(cluster.PodRunning), w.Times(cluster.PodReady), w.Times(cluster.PodWarm)
	w.Run(time.Hour)
	assert.Equal(t, modeltest.Seconds(20, 53, 113), slices.Concat(*running, *ready, *warm))
}

func TestAPodWithoutAProbeIsReadyBeforeItServes(t *testing.T) {
	w, p := bind("", slow)
	ready, started, warm := w.Times(cluster.PodReady), w.Times(cluster.PodStarted), w.Times(cluster.PodWarm)
	w.Run(30 * s)
	assert.False(t, p.Workload.IsUp())
	w.Run(time.Hour)
	assert.Equal(t, modeltest.Seconds(20, 53, 113), slices.Concat(*ready, *started, *warm))
}

func TestALivenessProbeAloneLeavesAPodReadyBetweenKills(t *testing.T) {
	w, _ := bind("containers: [{livenessProbe: {}}]", cluster.Timing{Startup: engine.Fixed(90 * s)})
	ready, killed, warm := w.Times(cluster.PodReady), w.Times(cluster.PodRestarting), w.Times(cluster.PodWarm)
	w.Run(time.Hour)
	assert.Len(t, *killed, 7)
	assert.Len(t, *ready, 7)
	assert.Empty(t, *warm)
}

func TestInstantPodsSkipEveryWait(t *testing.T) {
	w, m := modeltest.New(1), modeltest.Deployment("web", 1, "containers: [{readinessProbe: {initialDelaySeconds: 60}}]")
	m.Timing = slow
	kubelet.Start(w.Cluster, true)
	p := w.Bound(w.AddWorkload(m), w.AddNode(modeltest.Node{}))
	w.Run(0)
	assert.True(t, p.Warm)
}

func TestReadinessWaitsForAProbe(t *testing.T) {
	for spec, want := range map[string]float64{
		"containers: [{livenessProbe: {initialDelaySeconds: 90}}]":                                         0,
		"containers: [{readinessProbe: {}}]":                                                               40,
		"containers: [{readinessProbe: {periodSeconds: 5}}]":                                               35,
		"containers: [{readinessProbe: {initialDelaySeconds: 15}}]":                                        40,
		"containers: [{readinessProbe: {initialDelaySeconds: 55}}]":                                        60,
		"containers: [{readinessProbe: {successThreshold: 3}}]":                                            60,
		"containers: [{readinessProbe: {periodSeconds: 30}}, {readinessProbe: {}}]":                        60,
		"containers: [{}], initContainers: [{restartPolicy: Always, readinessProbe: {periodSeconds: 25}}]": 0,
		"containers: [{}, {readinessProbe: {initialDelaySeconds: 5}}]":                                     10,
		"containers: [{readinessProbe: {}}, {readinessProbe: {periodSeconds: 30}}]":                        40,
		"containers: [{name: istio-proxy, readinessProbe: {}, resources: {requests: {memory: 1Gi}}}, {}]":  0,
		"containers: [{}], readinessGates: [{conditionType: target-health.elbv2.k8s.aws/web}]":             33,
		"containers: [{}], readinessGates: [{conditionType: example.com/other}]":                           0,
	} {
		w, _ := bind(spec, cluster.Timing{Startup: engine.Fixed(33 * s)})
		ready := w.Times(cluster.PodReady)
		w.Run(time.Hour)
		assert.Equal(t, modeltest.Seconds(want), *ready, spec)
	}
}

// A startup probe's ticker is not aligned to the container's start, so many pods fill a whole period.
func TestStartupProbe(t *testing.T) {
	for probes, from := range map[string]float64{
		"startupProbe: {failureThreshold: 9}":     33,
		"startupProbe: {initialDelaySeconds: 50}": 50,
		// Readiness is probed as soon as startup passes, and its delay counts from the container's start.
		"startupProbe: {failureThreshold: 9}, readinessProbe: {initialDelaySeconds: 30, periodSeconds: 60}": 33,
	} {
		w, p := bind("containers: [{"+probes+"}]", cluster.Timing{Startup: engine.Fixed(33 * s)})
		for range 99 {
			w.Bound(p.Workload, p.Node)
		}
		ready := w.Times(cluster.PodReady)
		w.Run(time.Hour)
		require.Len(t, *ready, 100)
		assert.InDelta(t, from+0.5, slices.Min(*ready).Seconds(), 0.5, probes)
		assert.InDelta(t, from+9.5, slices.Max(*ready).Seconds(), 0.5, probes)
	}
}

func TestStopSequence(t *testing.T) {
	for name, c := range map[string]struct{ grace, preStop, shutdown, want time.Duration }{
		"an early exit ends the wait":            {30 * s, 0, 5 * s, 5 * s},
		"SIGTERM follows preStop":                {30 * s, 10 * s, 5 * s, 15 * s},
		"SIGKILL ends the grace":                 {30 * s, 10 * s, time.Hour, 30 * s},
		"SIGKILL is at least 2s after SIGTERM":   {30 * s, 29 * s, time.Hour, 31 * s},
		"preStop runs for at most the grace":     {30 * s, time.Hour, time.Hour, 32 * s},
		"an early exit ends the last 2s as well": {30 * s, time.Hour, s, 31 * s},
		"no grace skips everything":              {0, 10 * s, 5 * s, 0},
	} {
		w, p := bind("", cluster.Timing{PreStop: c.preStop, Shutdown: engine.Fixed(c.shutdown)})
		gone := w.Times(cluster.PodGone)
		w.Run(0)
		w.Delete(p, c.grace)
		w.Run(time.Hour)
		assert.Equal(t, []time.Duration{c.want}, *gone, name)
	}
}

// The pod is evicted at 0s with 600s of grace, and deleted again at 10s.
func TestShortenedGrace(t *testing.T) {
	for name, c := range map[string]struct{ shutdown, grace, want time.Duration }{
		"it counts from the first request":  {time.Hour, 60 * s, 60 * s},
		"one already over leaves 2s":        {time.Hour, s, 12 * s},
		"it does not delay an earlier exit": {20 * s, 60 * s, 20 * s},
	} {
		w, p := bind("terminationGracePeriodSeconds: 600", cluster.Timing{Shutdown: engine.Fixed(c.shutdown)})
		gone := w.Times(cluster.PodGone)
		w.Run(0)
		w.Evict(p)
		w.Run(10 * s)
		w.Delete(p, c.grace)
		w.Run(time.Hour)
		assert.Equal(t, []time.Duration{c.want}, *gone, name)
	}
}

func TestAPodEvictedWhileStartingNeverTurnsReady(t *testing.T) {
	timing := slow
	timing.Shutdown = engine.Fixed(25 * s)
	// During the pull there is no container to stop.
	for evictAt, want := range map[time.Duration]float64{10 * s: 10, 40 * s: 65} {
		w, p := bind(probed, timing)
		ready, gone := w.Times(cluster.PodReady), w.Times(cluster.PodGone)
		w.Run(evictAt)
		w.Evict(p)
		w.Run(time.Hour)
		assert.Empty(t, *ready)
		assert.Equal(t, modeltest.Seconds(want), *gone)
	}
}

func TestNothingServesOnATerminatingInstance(t *testing.T) {
	w, p := bind("", slow)
	w.Run(time.Minute)
	require.True(t, p.Ready)
	w.Bound(p.Workload, p.Node)
	w.Reach(p.Node, cluster.InstanceTerminating)
	w.Reach(p.Node, cluster.Drained)
	w.Run(time.Hour)
	assert.Equal(t, []int{2, 0, 0}, []int{p.Workload.Active, p.Workload.Ready, p.Workload.Warm})
}

const impatient = "containers: [{readinessProbe: {periodSeconds: 1}, livenessProbe: {initialDelaySeconds: 30}}]"

func TestALivenessProbeKillsASlowStartAndBacksOff(t *testing.T) {
	w, p := bind(impatient, cluster.Timing{Startup: engine.Fixed(90 * s), Shutdown: engine.Fixed(4 * s)})
	kills := w.Times(cluster.PodRestarting)
	w.Run(24 * time.Hour)
	require.Len(t, *kills, 7)
	startedAt := time.Duration(0)
	for i, backOff := range modeltest.Seconds(0, 10, 20, 40, 80, 160, 300) {
		assert.InDelta(t, 55, ((*kills)[i] - startedAt).Seconds(), 5, "kill %d", i)
		startedAt = (*kills)[i] + 4*s + backOff
	}
	assert.True(t, p.Running && !p.Ready)
	assert.Equal(t, engine.Never, w.Loop.NextWork())

	gone, now := w.Times(cluster.PodGone), w.Now()
	w.Evict(p)
	w.Run(time.Hour)
	assert.Equal(t, []time.Duration{now}, *gone, "in back-off there is no container to stop")
}

func TestWhichStartsAProbeKills(t *testing.T) {
	const large = "resources: {requests: {memory: 2Gi}}"
	for name, c := range map[string]struct {
		spec           string
		startup        time.Duration
		fewest, utmost int // of 100 pods, those that are Ready at their first try
	}{
		"one that answers the third probe is safe": {impatient, 50 * s, 100, 100},
		"between the two the ticker decides":       {impatient, 55 * s, 35, 65},
		"one that misses it is not":                {impatient, 60 * s, 0, 0},
		"a startup probe holds liveness off": {
			"containers: [{livenessProbe: {}, startupProbe: {failureThreshold: 30}}]", 90 * s, 100, 100,
		},
		"and kills in its place": {
			"containers: [{livenessProbe: {failureThreshold: 30}, startupProbe: {}}]", 90 * s, 0, 0,
		},
		"readiness never kills":                 {"containers: [{readinessProbe: {}}]", 90 * s, 100, 100},
		"a small container is not the slow one": {"containers: [{livenessProbe: {}}, {" + large + "}]", 90 * s, 100, 100},
	} {
		w, p := bind(c.spec, cluster.Timing{Startup: engine.Fixed(c.startup)})
		for range 99 {
			w.Bound(p.Workload, w.AddNode(modeltest.Node{}))
		}
		w.Run(c.startup + 10*s)
		assert.GreaterOrEqual(t, p.Workload.Ready, c.fewest, name)
		assert.LessOrEqual(t, p.Workload.Ready, c.utmost, name)
	}
}

func TestReadinessGatesFollowTheProbes(t *testing.T) {
	w, _ := bind("containers: [{readinessProbe: {}}]",
		cluster.Timing{Startup: engine.Fixed(33 * s), Gates: engine.Fixed(15 * s)})
	ready := w.Times(cluster.PodReady)
	w.Run(time.Hour)
	assert.Equal(t, modeltest.Seconds(55), *ready)
}
