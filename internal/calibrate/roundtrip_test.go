package calibrate

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim"
	"github.com/driftsim/driftsim/sim/result"
)

const cluster = `
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: default}
spec:
  template:
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      requirements: [{key: node.kubernetes.io/instance-type, operator: In, values: [m5.large]}]
      startupTaints: [{key: example.com/agent, effect: NoSchedule}]
  disruption: {consolidateAfter: Never, budgets: [{nodes: "1"}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 60
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: main, image: web, resources: {requests: {cpu: 1}}}]
`

func load(t *testing.T, settings ...string) *scenarios.Scenario {
	t.Helper()
	s, err := scenarios.Parse("cluster.yaml", []byte(cluster))
	require.NoError(t, err)
	s, err = s.With(settings...)
	require.NoError(t, err)
	return s
}

// recording has the seconds of each event of a simulated run, by the name of its node or pod.
type recording struct {
	order []string
	at    map[string]map[string]float64
}

func record(t *testing.T, s *scenarios.Scenario) recording {
	t.Helper()
	r := recording{at: map[string]map[string]float64{}}
	_, err := sim.Run(t.Context(), s, sim.Options{OnEvent: func(e result.Event) {
		if r.at[e.Name] == nil {
			r.order, r.at[e.Name] = append(r.order, e.Name), map[string]float64{}
		}
		r.at[e.Name][e.Event] = e.Seconds
	}})
	require.NoError(t, err)
	return r
}

func (r recording) log() string {
	var lines []string
	for _, name := range r.order {
		for event, message := range map[string]string{
			"nodeclaim-created": "created nodeclaim", "launched": "launched nodeclaim", "registered": "registered nodeclaim",
			"initialized":       "initialized nodeclaim",
			"disruption-reason": "disrupting node(s)", "node-deleting": "tainted node", "node-gone": "deleted node",
		} {
			if at, ok := r.at[name][event]; ok {
				lines = append(lines, logLine(at, message, fmt.Sprintf(`"NodeClaim":{"name":%[1]q},"reason":"drifted","pod-count":1,"disrupted-nodes":[{"NodeClaim":{"name":%[1]q}}]`, name)))
			}
		}
	}
	return strings.Join(lines, "")
}

// objects are the claims, nodes and pods, each as it last was.
func (r recording) objects(container string) (objects []string) {
	for _, name := range r.order {
		switch at := r.at[name]; {
		case at["initialized"] > 0:
			objects = append(objects,
				boot{name: name, taint: "example.com/agent", created: at["nodeclaim-created"], launched: at["launched"],
					registered: at["registered"], ready: at["node-ready"], initialized: at["initialized"]}.objects())
		case at["instance-terminating"] > 0:
			objects = append(objects, fmt.Sprintf(`{"apiVersion":"karpenter.sh/v1","kind":"NodeClaim","metadata":{"name":%q},"status":{"conditions":[%s]}}`,
				name, condition("InstanceTerminating", at["instance-terminating"])))
		case at["pod-ready"] > 0:
			objects = append(objects, pod{name: name, container: container, bound: at["pod-bound"], running: at["pod-running"],
				probed: at["pod-ready"]}.object())
		}
	}
	return objects
}

var known = []string{"cloud.latency={launch: 2.5s, register: {min: 20s, max: 50s}, ready: 14s, terminate: 42s}"}

func TestALogGivesBackTheLatenciesThatMadeIt(t *testing.T) {
	f := fitted(t, record(t, load(t, known...)).log())
	assert.Equal(t, "2.5s", field(t, f.Latency, "launch").Value)
	// 60 draws of a uniform 30 s wide have a standard error of 1.1 s; of the 5 s pass, 0.2 s.
	assert.InDelta(t, 35, field(t, f.Latency, "register").MeanSeconds, 3)
	ready := field(t, f.Latency, "ready")
	assert.InDelta(t, 14, ready.MeanSeconds, 0.6)
	assert.NotContains(t, ready.Value, "{", "the node controller's pass is no spread of the nodes'")
	assert.Equal(t, 60, ready.Samples)
}

func TestADumpGivesBackStartupTaintsAndWithALogTermination(t *testing.T) {
	r := record(t, load(t, append(known, "cloud.startupTaints=[{key: example.com/agent, removeAfter: 25s}]")...))
	f := fitted(t, "", r.objects("")...)
	assert.InDelta(t, 2.5, field(t, f.Latency, "launch").MeanSeconds, 0.5)
	assert.NotContains(t, field(t, f.Latency, "launch").Value, "{", "whole seconds are no spread")
	assert.Equal(t, "14s", field(t, f.Latency, "ready").Value)
	require.Len(t, f.StartupTaints, 1)
	assert.InDelta(t, 25, f.StartupTaints[0].Fits[0].MeanSeconds, 0.5)

	// The poll at 45 s finds the instance gone, as it would after anything from 40 s on.
	assert.InDelta(t, 42.5, field(t, fitted(t, r.log(), r.objects("")...).Latency, "terminate").MeanSeconds, 0.5)
}

func TestTheFitPredictsTheRolloutThatItCameFrom(t *testing.T) {
	r := record(t, load(t, append(known, "cloud.startupTaints=[{key: example.com/agent, removeAfter: 25s}]")...))
	unregistered := strings.ReplaceAll(r.log(), "registered nodeclaim", "")
	for name, f := range map[string]*Fitted{"log": fitted(t, r.log()), "log and dump": fitted(t, r.log(), r.objects("")...),
		"no registration": fitted(t, unregistered)} {
		// The scenario's own wait for the taint must not count on top of the fit.
		_, err := f.Check(t.Context(), load(t, "cloud.latency.terminate=42s", "cloud.startupTaints=[{key: example.com/agent, "+
			"removeAfter: 1m}]", "workloads=[{target: '*', warmup: 1s}]"), sim.SweepOptions{Seeds: 3})
		require.NoError(t, err, name)
		assert.InDelta(t, 60, *f.Rollout.Measures[0].Actual, 0, name)
		for _, m := range f.Rollout.Measures {
			assert.InEpsilon(t, *m.Actual, *m.Predicted.P50, 0.12, "%s: %s", name, m.Name)
		}
		assert.InEpsilon(t, *f.Rollout.Measures[1].Actual, *f.Rollout.Measures[1].Predicted.P50, 0.04, name)
	}
}

func TestProbesAreNotCountedTwice(t *testing.T) {
	meanStart := func(r recording) (mean float64) {
		for _, at := range r.at {
			if at["pod-ready"] > 0 {
				mean += (at["pod-ready"] - at["pod-running"]) / 60
			}
		}
		return mean
	}
	for _, probes := range []string{
		`"readinessProbe":{"periodSeconds":10}`,
		`"readinessProbe":{"periodSeconds":15,"initialDelaySeconds":20,"successThreshold":3}`,
		`"readinessProbe":{"periodSeconds":5,"initialDelaySeconds":90}`,
		`"startupProbe":{"periodSeconds":20,"failureThreshold":30},"readinessProbe":{"periodSeconds":10}`,
		`"readinessProbe":{"periodSeconds":30},"livenessProbe":{"periodSeconds":1,"failureThreshold":45}`,
	} {
		container := `{"name":"main","image":"web","resources":{"requests":{"cpu":"1"}},` + strings.ReplaceAll(probes, `Probe":{`,
			`Probe":{"tcpSocket":{"port":80},`) + `}`
		require.True(t, json.Valid([]byte(container)))
		with := func(startup string) recording {
			return record(t, load(t, append(known, "deployment/web:spec.template.spec.containers[0]="+container,
				"workloads=[{target: '*', imagePull: 12s, startup: "+startup+"}]")...))
		}
		real := with("43s")
		fits := fitted(t, "", real.objects(container)...).Workloads[0].Fits
		assert.Equal(t, "12s", field(t, fits, "imagePull").Value)
		assert.InDelta(t, meanStart(real), meanStart(with(field(t, fits, "startup").Value)), 1.5, probes)
	}
}

var epoch = time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC)

func after(seconds float64) time.Time {
	return epoch.Add(time.Duration(seconds * float64(time.Second)))
}
