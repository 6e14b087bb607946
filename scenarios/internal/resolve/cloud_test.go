package resolve_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	. "github.com/driftsim/driftsim/internal/scenariotest"
)

func TestBadCloudFaults(t *testing.T) {
	event := func(body string) string { return "events: [{at: 1m, " + body + "}]" }
	for _, c := range []struct{ line, field, message string }{
		{event("shortage: {instanceType: m5.larg}"), "events[0].shortage.instanceType", "did you mean m5.large?"},
		{event("shortage: {instanceFamily: m55}"), "events[0].shortage.instanceFamily", "not known"},
		{event("shortage: {instanceType: m5.large, instanceFamily: m5}"), "events[0].shortage.instanceFamily", "keep one"},
		{event("shortage: {zone: mars-1a}"), "events[0].shortage.zone", "not known"},
		{event("shortage: {for: 0s}"), "events[0].shortage.for", "more than 0s"},
		{event("shortage: {for: 30d}"), "events[0].shortage.for", "raise timeout"},
		{event("zoneOutage: {for: 5m}"), "events[0].zoneOutage.zone", "missing"},
		{event("spotStorm: {share: 50%}"), "events[0].spotStorm.for", "missing"},
		{event("spotStorm: {share: 100%, for: 5m}"), "events[0].spotStorm.share", "interruptSpot"},
		{event("interruptSpot: {}"), "events[0].interruptSpot.nodes", "missing"},
		{event("interruptSpot: {nodes: {capacityType: on-demand}}"), "events[0].interruptSpot.nodes.capacityType", "failNodes"},
		{event("releaseAMI: {stuckTaint: cni}"), "events[0].releaseAMI.stuckTaint", "no NodePool has"},
		{event("releaseAMI: {broken: true, stuckTaint: cni}"), "events[0].releaseAMI.stuckTaint", "remove this or broken"},
		{"cloud: {quotas: {onDemand: {standard: 8}}}", "cloud.quotas.onDemand", "on-demand"},
		{"cloud: {quotas: {spot: 8}}", "cloud.quotas.spot", "mapping"},
		{"cloud: {quotas: {spot: {g: -1}}}", "cloud.quotas.spot.g", "whole number"},
		{"cloud: {createFleetLimit: {perSecond: 0}}", "cloud.createFleetLimit.perSecond", "out of range"},
		{"cloud: {spotInterruptions: {share: 5%}}", "cloud.spotInterruptions.per", "30d"},
		{"cloud: {latencyOverrides: [{register: 5s}]}", "cloud.latencyOverrides[0]", "amiFamily"},
		{"cloud: {latencyOverrides: [{amiFamily: AL2}]}", "cloud.latencyOverrides[0]", "register"},
		{"cloud: {instanceTypes: [{name: c4, cpu: 4, memory: 8Gi, price: 1}], latencyOverrides: [{instanceFamily: c4, ready: 1s}]}",
			"cloud.latencyOverrides[0].instanceFamily", "use instanceType"},
	} {
		t.Run(c.line, func(t *testing.T) {
			_, err := Parse(Header+c.line, Pool, Class, Web)
			AssertFault(t, err, 3, c.field, c.message)
		})
	}
}

func TestCloudAssumptions(t *testing.T) {
	const interrupt = "events: [{at: 0s, interruptSpot: {nodes: {}}}]\n"
	windows, gpu := Swap(Class, "al2023", "windows2022"), Swap(Web, "{requests:", "{limits: {nvidia.com/gpu: 1}, requests:")
	for _, c := range []struct{ scenario, setting, pool, class, web, words string }{
		{"", "cloud: {latency: {register: 1m}}", Pool, windows, Web, "Windows nodes take 5m to register"},
		{"", "cloud: {latency: {terminate: 1m}}", Pool, Class, gpu, "GPU instances take 5m50s to terminate"},
		{"", "cloud: {spotInterruptions: {share: 0%, per: 1d}}", Swap(Pool, "on-demand", "spot"), Class, Web, "Only events interrupt"},
		{interrupt, "karpenter: {interruptionQueue: true}", Pool, Class, Web, "has an interruption queue"},
	} {
		assumed := func(scenario string) string {
			return strings.Join(MustParse(t, Header+scenario, c.pool, c.class, c.web).Assumptions(), "\n")
		}
		assert.Contains(t, assumed(c.scenario), c.words)
		assert.NotContains(t, assumed(c.scenario+c.setting), c.words)
	}
}
