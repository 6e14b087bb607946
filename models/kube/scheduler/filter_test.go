package scheduler_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/internal/modeltest"
)

const (
	host = corev1.LabelHostname
	zone = corev1.LabelTopologyZone
)

func about(app, topologyKey string) string {
	return fmt.Sprintf("labelSelector: {matchLabels: {app: %s}}, topologyKey: %s", app, topologyKey)
}

// required is a pod spec with one required term of podAffinity or podAntiAffinity.
func required(kind, term string) string {
	return "affinity: {" + kind + ": {requiredDuringSchedulingIgnoredDuringExecution: [{" + term + "}]}}"
}

func spread(topologyKey, options string) string {
	return "topologySpreadConstraints: [{whenUnsatisfiable: DoNotSchedule, " + about("web", topologyKey) + ", " + options + "}]"
}

func TestNodeFilters(t *testing.T) {
	ssd := node{Labels: map[string]string{"disk": "ssd", "generation": "6"}}
	tainted := func(effect corev1.TaintEffect) node {
		return node{Taints: []corev1.Taint{{Key: "team", Value: "shop", Effect: effect}}}
	}
	affinity := func(terms string) string {
		return "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [" +
			terms + "]}}}"
	}
	const isSSD, isNew = "{key: disk, operator: In, values: [ssd]}", "{key: generation, operator: Gt, values: ['6']}"
	for _, c := range []struct {
		node node
		spec string
		want int // of 5 pods
	}{
		{node{}, modeltest.Requesting("cpu: 1"), 4},
		{node{}, modeltest.Requesting("cpu: 1001m"), 3},
		{node{}, modeltest.Requesting("memory: 8Gi"), 2},
		{node{}, modeltest.Requesting("nvidia.com/gpu: 1"), 0},
		{node{Pods: 3}, "", 3},
		{ssd, "nodeSelector: {disk: ssd}", 5},
		{ssd, "nodeSelector: {disk: hdd}", 0},
		{ssd, affinity("{matchExpressions: [" + isSSD + ", " + isNew + "]}"), 0},
		{ssd, affinity("{matchExpressions: [" + isNew + "]}, {matchExpressions: [" + isSSD + "]}"), 5},
		{ssd, affinity("{matchExpressions: [{key: gpu, operator: NotIn, values: [t4]}]}"), 5},
		{ssd, affinity("{matchExpressions: [{key: " + host + ", operator: Exists}]}"), 5},
		{tainted(corev1.TaintEffectNoSchedule), "", 0},
		{tainted(corev1.TaintEffectNoExecute), "", 0},
		{tainted(corev1.TaintEffectPreferNoSchedule), "", 5},
		{tainted(corev1.TaintEffectNoSchedule), "tolerations: [{key: team, value: shop}]", 5},
		{tainted(corev1.TaintEffectNoSchedule), "tolerations: [{key: team, value: data}]", 0},
		{tainted(corev1.TaintEffectNoSchedule), "tolerations: [{operator: Exists, effect: NoExecute}]", 0},
		{node{}, "containers: [{ports: [{containerPort: 80}]}]", 5},
		{node{}, "containers: [{ports: [{containerPort: 80, hostPort: 80}]}]", 1},
		{node{}, "hostNetwork: true, containers: [{ports: [{containerPort: 80}]}]", 1},
	} {
		w := start(1, c.node)
		web := w.AddWorkload(modeltest.Deployment("web", 0, c.spec))
		schedule(w, web, 5)
		assert.Equal(t, []int{c.want}, perNode(w, web), "%s on %+v", c.spec, c.node)
	}
}

// One db pod is on the first node. Each node has room for one web pod, so web ends up on all that pass.
func TestFiltersBetweenPods(t *testing.T) {
	port := func(fields string) string { return "containers: [{ports: [{" + fields + "}]}]" }
	away := func(term string) string { return required("podAntiAffinity", term) }
	near := func(term string) string { return required("podAffinity", term) }
	for name, c := range map[string]struct {
		db, web, dbNamespace string
		want                 []int
	}{
		"one port": {
			db: port("hostPort: 80, protocol: TCP"), web: port("hostPort: 80"), want: []int{0, 1, 1},
		},
		"two ports": {db: port("hostPort: 80"), web: port("hostPort: 81"), want: []int{1, 1, 1}},
		"two protocols": {
			db: port("hostPort: 80, protocol: UDP"), web: port("hostPort: 80"), want: []int{1, 1, 1},
		},
		"two addresses": {
			db: port("hostPort: 80, hostIP: 192.0.2.1"), web: port("hostPort: 80, hostIP: 192.0.2.2"), want: []int{1, 1, 1},
		},
		"one address and all": {
			db: port("hostPort: 80, hostIP: 192.0.2.1"), web: port("hostPort: 80"), want: []int{0, 1, 1},
		},
		"web shuns db's node":              {web: away(about("db", host)), want: []int{0, 1, 1}},
		"web shuns db's zone":              {web: away(about("db", zone)), want: []int{0, 0, 1}},
		"db keeps web off its node":        {db: away(about("web", host)), want: []int{0, 1, 1}},
		"db keeps web out of its zone":     {db: away(about("web", zone)), want: []int{0, 0, 1}},
		"a missing label repels nothing":   {web: away(about("db", "rack")), want: []int{1, 1, 1}},
		"web needs db's node":              {web: near(about("db", host)), want: []int{1, 0, 0}},
		"web needs db's zone":              {web: near(about("db", zone)), want: []int{1, 1, 0}},
		"db's need does not bind web":      {db: near(about("web", host)), want: []int{1, 1, 1}},
		"web needs a pod that is absent":   {web: near(about("cache", zone)), want: []int{0, 0, 0}},
		"a missing label attracts nothing": {web: near(about("web", "rack")), want: []int{0, 0, 0}},
		"a term sees its own namespace":    {dbNamespace: "shop", web: away(about("db", host)), want: []int{1, 1, 1}},
		"or those listed": {
			dbNamespace: "shop", web: away(about("db", host) + ", namespaces: [shop]"), want: []int{0, 1, 1},
		},
		"or those selected": {
			dbNamespace: "shop", web: away(about("db", host) + ", namespaceSelector: {matchLabels: {team: shop}}"),
			want: []int{0, 1, 1},
		},
		"matchLabelKeys narrows a term": {
			web: away("labelSelector: {}, matchLabelKeys: [app], topologyKey: " + host), want: []int{1, 1, 1},
		},
		"so does mismatchLabelKeys": {
			web: away("labelSelector: {}, mismatchLabelKeys: [app], topologyKey: " + zone), want: []int{0, 0, 1},
		},
	} {
		w, db := modeltest.New(1), modeltest.Deployment("db", 0, c.db)
		if c.dbNamespace != "" {
			db.Namespace = c.dbNamespace
		}
		w.Bound(w.AddWorkload(db), w.AddNode(node{Pods: 2}))
		w.AddNode(node{Pods: 1})
		w.AddNode(node{Pods: 1, Zone: "b"})
		web := deploy(w, c.web, 3)
		assert.Equal(t, c.want, perNode(w, web), name)
	}
}

func TestTheFirstPodOfAGroupMayGoAnywhere(t *testing.T) {
	w := start(1, node{}, node{Zone: "b"})
	web := w.AddWorkload(modeltest.Deployment("web", 0, required("podAffinity", about("web", zone))))
	schedule(w, web, 4)
	assert.ElementsMatch(t, []int{0, 4}, perNode(w, web))
}

func TestAPodFollowsAPartnerThatIsBoundAfterIt(t *testing.T) {
	w := start(1, node{})
	p := w.CreatePod(w.AddWorkload(modeltest.Deployment("web", 0, required("podAffinity", about("db", host)))), nil, 0)
	schedule(w, w.AddWorkload(modeltest.Deployment("db", 0, "")), 1)
	assert.NotNil(t, p.Node)
}

func TestAntiAffinityBindsWorkloadsThatWereThereFirst(t *testing.T) {
	w := start(1, node{}, node{Zone: "b"})
	web := w.AddWorkload(modeltest.Deployment("web", 0, ""))
	first := schedule(w, web, 1)
	schedule(w, w.AddWorkload(modeltest.Deployment("db", 0, required("podAntiAffinity", about("web", host)))), 1)
	schedule(w, web, 3)
	assert.Len(t, first.Node.Pods, 4)
}

func TestATerminatingPodRepelsButDoesNotCountInASpread(t *testing.T) {
	for spec, refused := range map[string]bool{
		required("podAntiAffinity", about("web", host)): true, spread(zone, "maxSkew: 1, minDomains: 2"): false,
	} {
		w := start(1, node{})
		web := w.AddWorkload(modeltest.Deployment("web", 0, spec))
		w.Evict(schedule(w, web, 1))
		assert.Equal(t, refused, schedule(w, web, 1).Unschedulable, spec)
	}
}

func TestHardSpread(t *testing.T) {
	a, b := node{}, node{Zone: "b"}
	full, tainted := node{Zone: "c", Pods: 1}, node{Zone: "c", Taints: []corev1.Taint{maintenance}}
	spot, onlySpot := node{Labels: map[string]string{"spot": "yes"}}, "nodeSelector: {spot: 'yes'}, "
	for name, c := range map[string]struct {
		nodes []node
		spec  string
		want  []int // of 10 pods
	}{
		"a full zone holds the others back": {[]node{a, b, full}, spread(zone, "maxSkew: 1"), []int{2, 2, 1}},
		"by maxSkew":                        {[]node{a, b, full}, spread(zone, "maxSkew: 3"), []int{4, 4, 1}},
		"and so does a full node":           {[]node{a, a, full}, spread(host, "maxSkew: 1"), []int{2, 2, 1}},
		"too few zones":                     {[]node{a, b}, spread(zone, "maxSkew: 2, minDomains: 3"), []int{2, 2}},
		"enough zones":                      {[]node{a, b}, spread(zone, "maxSkew: 1, minDomains: 2"), []int{5, 5}},
		"too few nodes":                     {[]node{a, a}, spread(host, "maxSkew: 1, minDomains: 3"), []int{1, 1}},
		"a tainted node is still a zone":    {[]node{a, b, tainted}, spread(zone, "maxSkew: 1"), []int{1, 1, 0}},
		"unless taints are honoured": {
			[]node{a, b, tainted}, spread(zone, "maxSkew: 1, nodeTaintsPolicy: Honor"), []int{5, 5, 0},
		},
		"a tainted node is still a host": {[]node{a, tainted}, spread(host, "maxSkew: 1"), []int{1, 0}},
		"unless taints are honoured for hosts": {
			[]node{a, tainted}, spread(host, "maxSkew: 1, nodeTaintsPolicy: Honor"), []int{10, 0},
		},
		"an unselected node is no zone": {[]node{spot, b}, onlySpot + spread(zone, "maxSkew: 1"), []int{10, 0}},
		"unless affinity is ignored": {
			[]node{spot, b}, onlySpot + spread(zone, "maxSkew: 1, nodeAffinityPolicy: Ignore"), []int{1, 0},
		},
		"a node without the label is refused": {[]node{spot, b}, spread("spot", "maxSkew: 1"), []int{10, 0}},
	} {
		w := start(1, c.nodes...)
		web := w.AddWorkload(modeltest.Deployment("web", 0, c.spec))
		schedule(w, web, 10)
		assert.Equal(t, c.want, perNode(w, web), name)
	}
}

func TestAZoneStopsCountingWhenItsLastNodeIsGone(t *testing.T) {
	w := start(1, node{}, node{Zone: "b", Taints: []corev1.Taint{maintenance}})
	web := w.AddWorkload(modeltest.Deployment("web", 0, spread(zone, "maxSkew: 1")))
	schedule(w, web, 3)
	before := perNode(w, web)
	w.Reach(w.Nodes[1], cluster.NodeGone)
	w.Run(0)
	assert.Equal(t, []int{1, 0, 3, 0}, slices.Concat(before, perNode(w, web)))
}
