package storytest

import (
	"fmt"
	"math/rand/v2"
)

const awsInstance = "karpenter.k8s.aws/instance-"

// withSlack gives consolidation much to do. The pools start with more and dearer nodes than their pods need, and have
// budgets that let several go at once. Later, workloads grow in small steps, each onto a small node, and then shrink.
func (g *Generator) withSlack(s Story, seed int) Story {
	g.Rand = rand.New(rand.NewPCG(uint64(seed), 9))
	var nodes []string
	for i, name := range g.pools {
		if !g.ties && i > 0 { // Karpenter takes the pools in map order
			break
		}
		spec := "nodepool/" + name + ":spec."
		s = s.Set(spec+"template.spec.requirements="+g.manyTypes(""), spec+"disruption="+mapping(
			"consolidationPolicy: "+g.pick("WhenEmptyOrUnderutilized", "Balanced"),
			"consolidateAfter: "+g.pick("0s", "20s", "45s"),
			`budgets: [{nodes: "`+g.pick("2", "2", "3", "100%")+`"}]`))
		machine := "instanceType: " + g.pick("c4", "r4", "c8")
		if g.catalogue {
			machine = "instanceType: m6idn.xlarge, capacityType: spot"
		}
		count := 2
		if i == 0 {
			count = 5 + g.IntN(4)
		}
		nodes = append(nodes, mapping("nodePool: "+name, machine, fmt.Sprint("count: ", count)))
	}
	// These pods may go anywhere. The scheduler spreads them, so that few nodes are simply empty.
	s = s.Add(Deployment("plain", 10+g.IntN(4), g.pick("100m", "250m"))).
		Set("deployment/plain:spec.template.spec.tolerations=[{key: dedicated, operator: Exists}]")
	if g.IntN(4) == 0 {
		s = s.Set(`deployment/web:spec.template.metadata.annotations["controller.kubernetes.io/pod-deletion-cost"]=` +
			g.pick(`"-100000000"`, `"400000000"`))
	}
	if g.IntN(4) > 0 { // the first event is mostly a drift, which would replace the nodes before consolidation does
		g.scripted = g.scripted[1:]
	}
	for _, app := range g.apps[:2] {
		if g.kinds[app] != "Job" {
			g.scripted = append(g.scripted, g.growAndShrink(app)...)
		}
	}
	return s.Events(flow("", "", g.scripted...)).Set("duration=8m", "nodes="+list(nodes...),
		fmt.Sprint("karpenter.featureGates.SpotToSpotConsolidation=", g.IntN(10) > 0))
}

// manyTypes is a pool's requirements, with any others that are given. From the catalogue it allows 14 or 28 types,
// since it takes 15 cheaper ones to swap a single spot node for another.
func (g *Generator) manyTypes(others string) string {
	if !g.catalogue {
		return list(others, Requirement("node.kubernetes.io/instance-type", "In", "c2, c4, r4, c8"))
	}
	return list(others, Requirement(awsInstance+"cpu", "In", `"2", "4"`), Requirement(awsInstance+"generation", "In", `"6"`),
		Requirement(awsInstance+"category", "In", g.pick("m", "c, m", "c, m")),
		g.maybe(15, "{key: "+awsInstance+"family, operator: Exists, minValues: "+g.pick("3", "7")+"}"),
		Requirement("karpenter.sh/capacity-type", "In", g.pick("spot", "spot, on-demand")))
}

// growAndShrink ends by 310s, when a fault may delete the workload.
func (g *Generator) growAndShrink(app string) (events []string) {
	scale := func(second, replicas int) {
		events = append(events, fmt.Sprintf("{at: %dms, scale: {target: %s/%s, replicas: %d}}",
			1000*second+g.IntN(10_000), g.kinds[app], app, replicas))
	}
	scale(120, 6+g.IntN(3))
	scale(165, 9+g.IntN(3))
	scale(295, 2+g.IntN(4))
	return events
}

// withBestEffort asks some pools for more variety than large pods, limits or shortages leave them.
func (g *Generator) withBestEffort(s Story, seed int) Story {
	g.Rand = rand.New(rand.NewPCG(uint64(seed), 11))
	for _, name := range g.pools[:1+g.IntN(len(g.pools))] {
		variety := "{key: node.kubernetes.io/instance-type, operator: Exists, minValues: " + g.pick("3", "4", "4") + "}"
		if g.catalogue {
			variety = g.pick("{key: "+awsInstance+"size, operator: Exists, minValues: 2}",
				"{key: "+awsInstance+"family, operator: Exists, minValues: 10}",
				"{key: "+awsInstance+"memory, operator: Exists, minValues: 3}")
		}
		s = s.Set("nodepool/" + name + ":spec.template.spec.requirements=" + g.manyTypes(variety))
	}
	return s.Set("karpenter.minValuesPolicy=BestEffort",
		"deployment/web:spec.template.spec.containers[0].resources.requests.cpu="+g.pick("900m", "2", "2"))
}
