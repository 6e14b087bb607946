package resolve

import (
	"slices"
	"strings"
	"time"

	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/internal/document"
	"github.com/driftsim/driftsim/internal/manifest"
	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/models/ec2"
	"github.com/driftsim/driftsim/models/karpenter/release"
)

// cloud is EC2 as the Scenario has it, with the means to look up what other parts name in it.
type cloud struct {
	ec2.Config
	// assumedZones words the pairs of a zone's name and ID that the input does not show.
	assumedZones []string
	notes        *manifest.Notes
}

func readCloud(doc *document.Scenario, h *history, behavior release.Behavior, notes *manifest.Notes) *cloud {
	written, c := doc.Cloud, &cloud{notes: notes}
	c.Latency = readLatency(written.Latency, h, notes)
	named := zonesNamed(doc.Nodes, h)
	c.readZones(written.Zones, named)
	c.StartupTaints = readStartupTaints(written.StartupTaints, h, notes)
	c.Types = ec2.Catalogue()
	if written.InstanceTypes.Given() {
		c.Types = readInstanceTypes(written.InstanceTypes)
	}
	c.readPrices(written.Prices)
	c.Sizing.Estimate, c.Sizing.PrefixDelegation = readEstimate(doc.Karpenter, h), readPrefixDelegation(written, h)
	c.Overrides = append(defaultOverrides(written.Latency, h, notes), c.readOverrides(written.LatencyOverrides)...)
	c.Quotas = readQuotas(written.Quotas)
	limit := written.CreateFleetLimit
	c.FleetLimit = engine.Bucket{Burst: limit.Burst.Value, Every: time.Duration(float64(time.Second) / limit.PerSecond.Value)}

	c.SpotDiscount = float64(written.SpotDiscount.Value)
	if c.SpotDiscount == 1 {
		written.SpotDiscount.Fail("would make spot free; write a percentage below 100, such as 60%%")
	}
	if risk := written.SpotInterruptions; risk.Given() {
		c.Interruptions = readRisk(risk.Share, risk.Per)
		assumeQueue(doc, h, notes)
	} else if !written.InstanceTypes.Given() && slices.ContainsFunc(h.pools(), (*manifest.Object).AllowsSpot) {
		notes.Assume("Only events interrupt spot instances (cloud.spotInterruptions).")
	}
	if h.faults.Len() == 0 {
		classes := c.classesInUse(doc.Nodes, h)
		c.readSubnets(classes, named.required.names)
		c.readAMIs(classes, h)
		gates := doc.Karpenter.FeatureGates
		c.readReservations(written.CapacityReservations, classes, gates.ReservedCapacity.Or(!behavior.ReservedCapacityOff))
		c.readOverlays(classes, h, gates.NodeOverlay.Value)
	}
	return c
}

func readQuotas(written document.Quotas) map[ec2.Quota]int64 {
	quotas := map[ec2.Quota]int64{}
	add := func(capacityType string, groups document.Map[document.Field[int64]]) {
		for i, vCPUs := range groups.Items {
			if vCPUs.Given() {
				quotas[ec2.Quota{CapacityType: capacityType, Group: groups.Keys[i]}] = vCPUs.Value
			}
		}
	}
	add(karpv1.CapacityTypeOnDemand, written.OnDemand)
	add(karpv1.CapacityTypeSpot, written.Spot)
	return quotas
}

func readStartupTaints(written document.List[document.StartupTaint], h *history, notes *manifest.Notes) map[string]ec2.StartupTaint {
	taints := map[string]ec2.StartupTaint{}
	for _, entry := range written.Items {
		if _, repeated := taints[entry.Key.Value]; repeated {
			entry.Key.Fail("%s is given twice; remove one", entry.Key.Value)
		}
		checkStartupTaint(entry.Key, h)
		if strings.EqualFold(entry.RemoveAfter.Text(), "never") {
			taints[entry.Key.Value] = ec2.StartupTaint{Never: true}
		} else {
			taints[entry.Key.Value] = ec2.StartupTaint{After: entry.RemoveAfter.Dist()}
		}
	}
	for _, key := range startupTaintKeys(h) {
		if _, given := taints[key]; !given {
			notes.AssumeOf(key, "These startup taints go as soon as the node is Ready (cloud.startupTaints): %s.")
		}
	}
	return taints
}

func startupTaintKeys(h *history) (keys []string) {
	for _, pool := range h.pools() {
		for _, taint := range pool.NodePool.Spec.Template.Spec.StartupTaints {
			keys = append(keys, taint.Key)
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

func checkStartupTaint(key document.Field[string], h *history) {
	if keys := startupTaintKeys(h); !slices.Contains(keys, key.Value) {
		key.Fail("no NodePool has the startup taint %q; %s", key.Value, tree.Suggest(key.Value, keys))
	}
}
