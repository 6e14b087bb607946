package storytest

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/driftsim/driftsim/sim/result"
)

// Chaos is a random cluster, and random faults that end within an hour.
type Chaos struct {
	*Generator
	Story
	apps map[string]chaosApp
	// lasting is set if one fault never ends, so that the cluster need not settle.
	lasting bool
}

type chaosApp struct {
	kind                        string
	replicas, cpu, minAvailable int
}

func NewChaos(seed int) *Chaos {
	c := &Chaos{Generator: &Generator{Rand: rand.New(rand.NewPCG(uint64(seed), 5))}, apps: map[string]chaosApp{"agent": {cpu: 100}}}
	c.Story = ThreeNodes().Set("nodes=null", "timeout=4h", "deployment/web:spec.replicas=0", "cloud.zones=[a, b, c]",
		"workloads[0].startup={min: 5s, max: 1m}", "karpenter.featureGates.NodeRepair="+c.pick("false", "true"),
		"karpenter.interruptionQueue="+c.pick("false", "true"), Budgets+`[{nodes: "`+c.pick("1", "2", "30%", "100%")+`"}]`,
		Pool+"disruption.consolidateAfter="+c.pick("Never", "1m"), Pool+"disruption.consolidationPolicy=WhenEmpty",
		Template+"startupTaints=[{key: cni, effect: NoSchedule}]", Template+"terminationGracePeriod="+c.pick("null", "5m")).Allowing(c.pick("c4", "c2, c4", "c4, c8")).
		Add(`{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: agent}, spec: {selector: {matchLabels: {app: agent}}, template: {
			metadata: {labels: {app: agent}}, spec: {priorityClassName: system-node-critical, containers: [{name: main, resources: {requests: {cpu: 100m}}}]}}}}`)
	if c.IntN(3) == 0 {
		c.catalogue, c.Story = true, c.Allowing("m5.xlarge, m5.2xlarge").Set("cloud.instanceTypes=null", Template+"requirements[0].values=[spot, on-demand]")
	}
	var events []string
	for _, name := range []string{"api", "db", "worker"}[:1+c.IntN(3)] {
		app := c.addApp(name)
		events = append(events, fmt.Sprintf("{at: 0s, scale: {target: %s/%s, replicas: %d}}", app.kind, name, app.replicas))
	}
	events = append(events, "{at: 5m, "+c.pick("drift", "releaseAMI")+": {}}")
	for range 1 + c.IntN(4) {
		events = append(events, c.fault(60+c.IntN(900))...)
	}
	if c.lasting = c.IntN(4) == 0; c.lasting {
		events = append(events, "{at: 6m, "+c.pick("shortage: {}", "releaseAMI: {broken: true}", "zoneOutage: {zone: a}", "failNodes: {nodes: {count: 2}}",
			"taint: {nodes: {}, key: lasting, effect: NoExecute}", "releaseAMI: {stuckTaint: cni}")+"}")
	}
	c.Story = c.Events(events...)
	if seed%3 == 2 {
		if c.Story = c.BesideGroup(c.pick("1", "3")); c.catalogue {
			c.Story = c.Set(FirstGroup+"instanceType=m5.xlarge", FirstGroup+"capacityType=spot")
		}
	}
	return c
}

func (c *Chaos) addApp(name string) chaosApp {
	app := chaosApp{kind: c.pick("Deployment", "Deployment", "StatefulSet"), replicas: 2 + c.IntN(10), cpu: 300 * (1 + c.IntN(6))}
	manifest := strings.Replace(Deployment(name, 0, fmt.Sprint(app.cpu, "m")), "Deployment", app.kind, 1)
	pod := fmt.Sprintf("%s/%s:spec.template.spec.", app.kind, name)
	c.Story = c.Add(manifest).Set(pod+"priorityClassName="+c.pick("null", "null", "system-cluster-critical"),
		pod+"tolerations="+c.pick("null", "null", "[{operator: Exists, effect: NoExecute, tolerationSeconds: 30}]", "[{key: chaos, operator: Exists}]"))
	if c.IntN(3) > 0 {
		app.minAvailable = 1 + c.IntN(app.replicas-1)
		c.Story = c.Add(PDB(name, name, fmt.Sprint("minAvailable: ", app.minAvailable)))
	}
	c.apps[name] = app
	return app
}

// fault gives the events of one fault, and of its end.
func (c *Chaos) fault(at int) []string {
	lasts := 10 + c.IntN(2400)
	nodes := "nodes: " + c.pick("{count: 1}", "{count: 2}", "{count: 60%}", "{zone: a}", "{}")
	begin := func(action string, fields ...string) string {
		return fmt.Sprintf("{at: %ds, %s: %s}", at, action, mapping(fields...))
	}
	end := func(action string, fields ...string) string {
		return fmt.Sprintf("{at: %ds, %s: %s}", at+lasts, action, mapping(fields...))
	}
	forSome := fmt.Sprintf("for: %ds", lasts)
	faults := [][]string{
		{begin("taint", nodes, "key: chaos", "effect: "+c.pick("NoExecute", "NoExecute", "NoSchedule")), end("untaint", "key: chaos")},
		{begin("failNodes", nodes, "mode: "+c.pick("unreachable", "notReady"), forSome)},
		{begin(c.pick("cordon", "drain"), nodes), end("uncordon")},
		{begin("delete", nodes)},
		{begin("delete", "pods: {of: "+c.apps["api"].kind+"/api, count: 2}")},
		{begin("shortage", c.pick("", "zone: a", "capacityType: on-demand"), forSome)},
		{begin("zoneOutage", "zone: "+c.pick("a", "b"), forSome)},
		{begin("releaseAMI", "broken: true"), end("releaseAMI")},
	}
	if c.catalogue {
		faults = append(faults, []string{begin("interruptSpot", nodes)}, []string{begin("spotStorm", "share: 80%", forSome)})
	}
	return faults[c.IntN(len(faults))]
}

func (c *Chaos) Check(t *testing.T, p Played) (settled bool) {
	a := auditLog(t, p.Log, c.apps)
	if p.Outcome != result.Settled {
		assert.NotEmpty(t, p.Remedies, "the result does not say why the cluster is not settled")
		assert.NotContains(t, strings.Join(p.Remedies, " "), "No lasting block")
		// Every PDB allows an eviction once its pods are Ready.
		assert.True(t, c.lasting, "the cluster does not settle although its faults have ended: %v", p.Remedies)
		return false
	}
	for name, app := range c.apps {
		if active, serving := a.standing(name); app.kind != "" {
			assert.Equal(t, [2]int{app.replicas, app.replicas}, [2]int{active, serving}, "active and serving pods of %s", name)
		}
	}
	waited := 0.0
	for _, w := range p.Waits {
		waited += w.Seconds
		for fault, during := range w.During {
			assert.LessOrEqual(t, during, w.Seconds+0.001, "%s during %s", w.Cause, fault)
		}
	}
	// A second trigger can come after the first rollout is over.
	assert.LessOrEqual(t, waited, p.Rollout(t)+0.02, "waits")
	return true
}
