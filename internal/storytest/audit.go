package storytest

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/driftsim/driftsim/sim/result"
)

// audit replays an event log against a chaos's own description of its cluster,
// so that it shares no bookkeeping with the simulator. It can follow only pods
// whose creation is in the log, so the workloads must start with no replicas.
type audit struct {
	t     *testing.T
	apps  map[string]chaosApp
	nodes map[string]*auditedNode
	pods  map[string]*auditedPod
	ready map[string]int // by workload
}

// allocatableCPU is in millicores. EC2's types lose 6% of the first core, 1% of the second, 0.5% of the next two and 0.25% of the rest.
var allocatableCPU = map[string]int{"c2": 2000, "c4": 4000, "c8": 8000, "m5.xlarge": 3920, "m5.2xlarge": 7910}

type auditedNode struct {
	freeCPU int
	present bool
	// oldAgent is set while the pod of the DaemonSet that it had at 0s has not shown in the log.
	oldAgent bool
}

type auditedPod struct {
	app, node          string
	ready, terminating bool
}

func auditLog(t *testing.T, log EventLog, apps map[string]chaosApp) *audit {
	a := &audit{t: t, apps: apps, nodes: map[string]*auditedNode{}, pods: map[string]*auditedPod{}, ready: map[string]int{}}
	for _, e := range log {
		switch {
		case e.Kind == "Pod":
			a.pod(e)
		case e.Event == "present":
			a.nodes[e.Name] = &auditedNode{freeCPU: allocatableCPU[Detail(e, "type")] - apps["agent"].cpu, present: true, oldAgent: true}
		case e.Event == "launched":
			a.nodes[e.Name] = &auditedNode{freeCPU: allocatableCPU[Detail(e, "type")]}
		case e.Event == "node-created" || e.Event == "node-gone":
			a.nodes[e.Name].present = e.Event == "node-created"
		}
	}
	return a
}

func (a *audit) pod(e result.Event) {
	p := a.pods[e.Name]
	if e.Event == "pod-created" {
		assert.Nil(a.t, p, "a pod is created twice: %v", e)
		a.pods[e.Name] = &auditedPod{app: Detail(e, "workload")}
		return
	}
	if n := a.nodes[Detail(e, "node")]; p == nil && n != nil && n.oldAgent && Detail(e, "workload") == "agent" {
		p, n.oldAgent = &auditedPod{app: "agent", node: Detail(e, "node")}, false
		a.pods[e.Name] = p
	}
	if !assert.NotNil(a.t, p, "a pod that does not exist: %v", e) {
		return
	}
	app := a.apps[p.app]
	switch e.Event {
	case "pod-bound":
		p.node = Detail(e, "node")
		n := a.nodes[p.node]
		n.freeCPU -= app.cpu
		assert.True(a.t, n.present && n.freeCPU >= 0, "a node is over-committed or absent: %v", e)
	case "pod-ready":
		a.setReady(p, true)
	case "pod-not-ready":
		a.setReady(p, false)
	case "pod-evicted", "pod-deleted":
		if Detail(e, "via") == "eviction-api" && p.ready {
			assert.Greater(a.t, a.ready[p.app], app.minAvailable, "an eviction breaks a PDB: %v", e)
		}
		a.setReady(p, false)
		p.terminating = true
	case "pod-gone":
		assert.True(a.t, p.terminating, "a pod vanishes: %v", e)
		if delete(a.pods, e.Name); p.node != "" {
			a.nodes[p.node].freeCPU += app.cpu
		}
	}
}

func (a *audit) setReady(p *auditedPod, ready bool) {
	if p.ready && !ready {
		a.ready[p.app]--
	} else if !p.ready && ready {
		a.ready[p.app]++
	}
	p.ready = ready
}

// standing counts a workload's pods that are not terminating, and those of them that are Ready on a node that exists.
func (a *audit) standing(app string) (active, serving int) {
	for _, p := range a.pods {
		if p.app == app && !p.terminating {
			if active++; p.ready && a.nodes[p.node].present {
				serving++
			}
		}
	}
	return active, serving
}
