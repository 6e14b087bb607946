package scheduler_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/internal/modeltest"
	"github.com/driftsim/driftsim/models/kube/scheduler"
)

func preferred(kind, term string) string {
	return "affinity: {" + kind +
		": {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 10, podAffinityTerm: {" + term + "}}]}}"
}

// The first node holds one db pod. Ties are random, so many seeds show every node that can win.
func TestScores(t *testing.T) {
	const (
		first, second = 0, 1
		likesSSD      = "affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: " +
			"[{weight: 1, preference: {matchExpressions: [{key: ssd, operator: Exists}]}}]}}"
	)
	ssd, soft := map[string]string{"ssd": "yes"}, []corev1.Taint{{Key: "old", Effect: corev1.TaintEffectPreferNoSchedule}}
	nothing, half := modeltest.Requesting("cpu: 0, memory: 0"), modeltest.Requesting("cpu: 2, memory: 8Gi")
	for name, c := range map[string]struct {
		first, second node
		db, web       string
		want          []int
	}{
		"a tie":                            {db: nothing, want: []int{first, second}},
		"LeastAllocated takes the emptier": {db: half, web: modeltest.Requesting("cpu: 1, memory: 4Gi"), want: []int{second}},
		"by share, not by amount": {
			first: node{MilliCPU: 32_000, Memory: 128 * modeltest.Gi}, db: half, web: half, want: []int{first},
		},
		"a pod without requests has weight": {want: []int{second}},
		// Both are left half free on average, but the second with 75% of its CPU and 25% of its memory in use.
		"BalancedAllocation": {
			db: modeltest.Requesting("cpu: 500m, memory: 4Gi"), web: modeltest.Requesting("cpu: 1500m, memory: 4Gi"),
			second: node{MilliCPU: 2000}, want: []int{first},
		},
		"PreferNoSchedule outweighs emptiness": {db: half, second: node{Taints: soft}, want: []int{first}},
		"unless it is tolerated": {
			db: half, second: node{Taints: soft}, web: "tolerations: [{key: old, operator: Exists}]", want: []int{second},
		},
		"node affinity outweighs emptiness": {db: half, first: node{Labels: ssd}, web: likesSSD, want: []int{first}},
		"a taint outweighs node affinity": {
			db: half, second: node{Labels: ssd, Taints: soft}, web: likesSSD, want: []int{first},
		},
		"web likes db": {
			db: half, web: preferred("podAffinity", about("db", host)), want: []int{first},
		},
		"db likes web": {
			db: half + ", " + preferred("podAffinity", about("web", host)), want: []int{first},
		},
		"db needs web": {
			db: half + ", " + required("podAffinity", about("web", host)), want: []int{first},
		},
		"web dislikes db": {
			db: nothing, web: preferred("podAntiAffinity", about("db", host)), want: []int{second},
		},
		"db dislikes web": {
			db: nothing + ", " + preferred("podAntiAffinity", about("web", host)), want: []int{second},
		},
		"a dislike of the zone is of both": {
			db: nothing, web: preferred("podAntiAffinity", about("db", zone)), want: []int{first, second},
		},
		"a soft spread": {
			db: nothing, second: node{Zone: "b"}, web: softSpread("db", zone), want: []int{second},
		},
		"a soft spread needs its label": {
			db: half, first: node{Labels: ssd}, web: softSpread("db", "ssd"), want: []int{first},
		},
	} {
		winners := map[int]bool{}
		for seed := range engine.Seed(16) {
			w := modeltest.New(seed)
			w.Bound(w.AddWorkload(modeltest.Deployment("db", 0, c.db)), w.AddNode(c.first))
			w.AddNode(c.second)
			winners[deploy(w, c.web, 1).Pods[0].Node.ID] = true
		}
		assert.Equal(t, c.want, slices.Sorted(maps.Keys(winners)), name)
	}
}

func softSpread(app, topologyKey string) string {
	return "topologySpreadConstraints: [{whenUnsatisfiable: ScheduleAnyway, maxSkew: 1, " + about(app, topologyKey) + "}]"
}

// The pods request nothing, so only spreading tells the nodes apart.
func TestDefaultSpreading(t *testing.T) {
	nothing := modeltest.Requesting("cpu: 0, memory: 0")
	for seed := range engine.Seed(16) {
		w := start(seed, node{}, node{}, node{})
		web := w.AddWorkload(modeltest.Deployment("web", 0, nothing))
		schedule(w, web, 9)
		assert.Equal(t, []int{3, 3, 3}, perNode(w, web), "over hosts")

		w = start(seed, node{}, node{}, node{}, node{Zone: "b"})
		web = w.AddWorkload(modeltest.Deployment("web", 0, nothing))
		schedule(w, web, 2)
		assert.Equal(t, 1, perNode(w, web)[3], "over zones")
	}
}

// With one web pod on the first of two nodes in one zone, the raw spread scores are round(ln 4 + ln 3 + 6) = 8
// and round(ln 3 + 6) = 7, which become 87 and 100. At weight 2, the second node wins unless it is 26 points fuller.
func TestDefaultSpreadingIsWeighedAgainstFreeRoom(t *testing.T) {
	nothing := modeltest.Requesting("cpu: 0, memory: 0")
	for _, c := range []struct {
		load, spec string
		want       int
	}{
		{"cpu: 1000m, memory: 4Gi", nothing, 1},
		{"cpu: 1080m, memory: 4423Mi", nothing, 0},
		// Any constraint of its own, even about other pods, switches the default off.
		{"cpu: 1000m, memory: 4Gi", nothing + ", " + softSpread("cache", zone), 0},
	} {
		w := modeltest.New(1)
		web := w.AddWorkload(modeltest.Deployment("web", 0, c.spec))
		w.Bound(web, w.AddNode(node{}))
		w.Bound(w.AddWorkload(modeltest.Deployment("db", 0, modeltest.Requesting(c.load))), w.AddNode(node{}))
		scheduler.Start(w.Cluster, false)
		assert.Equal(t, c.want, schedule(w, web, 1).Node.ID, "%+v", c)
	}
}
