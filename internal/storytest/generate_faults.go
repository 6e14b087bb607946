package storytest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// withFaults adds a few things that go wrong to the scenario that g has written.
func (g *Generator) withFaults(s Story, seed int) Story {
	g.Rand = rand.New(rand.NewPCG(uint64(seed), 5))
	events := g.scripted
	for range 1 + g.IntN(4) {
		// Off the whole second, which is where the scenario's other events and many timers fall.
		events = append(events, fmt.Sprintf("{at: %dms, %s}", 1+g.IntN(300_000), g.fault()))
	}
	// Last, since no event may name an object that is gone.
	app := g.pick(g.apps...)
	gone := []string{g.kinds[app] + "/" + app, "nodepool/" + g.pick(g.pools...)}
	for _, object := range g.deletable {
		gone = append(gone, object, object)
	}
	s = s.Events(flow("", "", slices.Concat(events, []string{g.maybe(35, "{at: 310s, delete: {target: "+g.pick(gone...)+"}}")})...))
	if g.IntN(3) == 0 && !g.slack { // so long a run of consolidation would be slow
		s = s.Set("karpenter.featureGates.NodeRepair=true", "duration=45m")
	}
	if g.IntN(4) == 0 {
		s = s.Set("karpenter.interruptionQueue=false")
	}
	if g.IntN(4) == 0 && !g.slack { // or few scenarios would have spot nodes
		s = s.Set("nodepool/general:spec.template.spec.requirements=[" + strings.ReplaceAll(g.instanceTypes(), "[on-demand]", "[spot, on-demand]") + "]")
	}
	if app = g.pick(g.apps...); g.IntN(2) == 0 {
		s = s.Set(strings.ToLower(g.kinds[app]) + "/" + app + ":spec.template.spec.priorityClassName=" + g.pick("filler", "system-cluster-critical"))
	}
	return s
}

func (g *Generator) fault() string {
	nodes := "nodes: " + g.pick("{count: 1}", "{count: 1}", "{count: 2}", "{zone: a}", "{}")
	failure := func() string {
		return "failNodes: " + mapping(nodes, "mode: "+g.pick("unreachable", "notReady"), g.maybe(50, "for: "+g.pick("30s", "2m", "8m", "33m")))
	}
	app, commonType := g.pick(g.apps...), "instanceType: c4"
	if g.catalogue {
		commonType = "instanceFamily: m6a"
	}
	return g.pick(failure(), failure(), failure(),
		"taint: "+mapping(nodes, "key: "+g.pick("maintenance", "dedicated"), "effect: "+g.pick("NoExecute", "NoSchedule", "PreferNoSchedule")),
		"untaint: {key: "+g.pick("maintenance", "dedicated")+"}",
		g.pick("cordon", "cordon", "uncordon")+": {"+nodes+"}",
		"drain: "+mapping(nodes, g.maybe(50, "timeout: 1m")),
		"delete: {"+nodes+"}",
		"shortage: "+mapping(g.maybe(40, "zone: a"), g.maybe(40, "capacityType: "+g.pick("spot", "on-demand")), g.maybe(40, commonType), g.maybe(70, "for: 4m")),
		"zoneOutage: "+mapping("zone: "+g.pick("a", "b"), g.maybe(70, "for: 4m")),
		g.pick("interruptSpot: {"+nodes+"}", "spotStorm: {share: 60%, for: 4m}"),
		"releaseAMI: {broken: true, detectAfter: 0s}",
		"delete: {pods: "+mapping("of: "+g.kinds[app]+"/"+app, g.maybe(70, "count: 2"), g.maybe(30, "force: true"))+"}")
}
