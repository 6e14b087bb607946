package resolve

import (
	"maps"
	"slices"
	"strings"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/internal/document"
	"github.com/driftsim/driftsim/models/ec2"
)

const defaultZoneCount = 3

func (c *cloud) readZones(written document.List[document.Zone], named *namedZones) {
	zones := named.zones()
	if written.Given() {
		zones = readZoneList(written)
		zones.learn(named)
	}
	given := slices.Clone(zones)
	zones.pair(named)
	if !written.Given() {
		zones = zones.withIDs(named.required.ids)
	}
	zones.complete()
	if !written.Given() {
		zones = zones.filledUp(named)
		c.assumeZones(zones.names())
	}

	c.Zones, c.ZoneIDs = zones.names(), map[string]string{}
	for _, z := range zones {
		c.ZoneIDs[z.name] = z.id
		if !slices.Contains(given, z) && z.id != z.name {
			c.assumedZones = append(c.assumedZones, z.name+" is "+z.id)
		}
	}
	if len(named.mentioned.ids) > 0 {
		c.assumeZoneIDs()
	}
}

func (c *cloud) assumeZones(names []string) {
	if slices.Equal(names, ec2.Defaults().Zones) {
		c.notes.Assume("Default zones (cloud.zones): %s.", strings.Join(names, ", "))
	} else {
		c.notes.Assume("Zones follow those that the manifests name (cloud.zones): %s.", strings.Join(names, ", "))
	}
}

func (c *cloud) assumeZoneIDs() {
	for _, pair := range c.assumedZones {
		c.notes.AssumeOf(pair, "Which zone has which ID differs by account, and the input does not show it (cloud.zones): %s.")
	}
}

func readZoneList(written document.List[document.Zone]) (zones zoneList) {
	var taken []string
	for _, entry := range written.Items {
		var z zone
		switch {
		case !entry.NameOrID.Given():
			z = zone{name: readLabelValue(entry.Name, taken), id: readLabelValue(entry.ID, taken)}
			if !sameRegion(z.name, z.id) {
				entry.ID.Fail("%s is in %s, and %s is not; correct one of them", z.id, ec2.PlaceOfID(z.id).Region, z.name)
			}
		case ec2.PlaceOfID(entry.NameOrID.Value).Region != "":
			z.id = readLabelValue(entry.NameOrID, taken)
		default:
			z.name = readLabelValue(entry.NameOrID, taken)
		}
		zones, taken = append(zones, z), append(taken, z.name, z.id)
	}
	return zones
}

// zoneAmong returns the name of the zone, of those allowed, that a field gives by name or ID. It is "" if none is given.
func (c *cloud) zoneAmong(written document.Source, allowed []string) string {
	if !written.Given() {
		return ""
	}
	i := slices.Index(c.IDsOf(c.Zones), written.Text())
	if i >= 0 && c.Zones[i] != written.Text() && slices.Contains(allowed, c.Zones[i]) {
		c.assumeZoneIDs()
		return c.Zones[i]
	}
	return written.Written().OneOf(allowed...)
}

type zoneWords struct{ names, ids []string }

func (w *zoneWords) add(key string, values ...string) {
	merge := func(list []string) []string {
		list = slices.DeleteFunc(append(list, values...), func(value string) bool { return value == "" })
		slices.Sort(list)
		return slices.Compact(list)
	}
	switch key {
	case corev1.LabelTopologyZone:
		w.names = merge(w.names)
	case awsv1.LabelTopologyZoneID:
		w.ids = merge(w.ids)
	}
}

// namedZones is all that the input, outside cloud.zones, says of zones.
type namedZones struct {
	// required are the zones that something must run in. mentioned also has those that are ruled out, or are a DaemonSet's.
	required, mentioned zoneWords
	// shown are the names and IDs that the input shows side by side.
	shown      zoneList
	hasSubnets bool // a node class's status lists them
	region     string
}

func (named *namedZones) require(key string, values ...string) {
	named.required.add(key, values...)
	named.mentioned.add(key, values...)
}

func (named *namedZones) show(name, id string) {
	if name != "" && id != "" && name != id && !named.shown.hasName(name) && !named.shown.hasID(id) {
		named.shown = append(named.shown, zone{name, id})
	}
}

func zonesNamed(nodes document.List[document.Nodes], h *history) *namedZones {
	named := &namedZones{}
	for _, o := range h.versions {
		for _, subnet := range o.Selected.Subnets {
			named.show(subnet.Zone, subnet.ZoneID)
		}
	}
	named.hasSubnets = len(named.shown) > 0
	var ofNodes []string
	for _, entry := range nodes.Items {
		if name := entry.Zone.Value; ec2.PlaceOfID(name).Region == "" {
			named.show(name, entry.Labels.Written().Get(awsv1.LabelTopologyZoneID).Text)
			ofNodes = append(ofNodes, name)
		}
	}
	for _, o := range h.versions {
		for _, q := range o.NodeRules() {
			named.mentioned.add(q.Key, q.Values...)
			if q.Operator != corev1.NodeSelectorOpIn || o.Kind == "DaemonSet" {
				continue
			}
			named.require(q.Key, q.Values...)
			if q.Key == corev1.LabelTopologyRegion && len(q.Values) == 1 {
				named.region = q.Values[0]
			}
		}
	}
	for _, w := range h.admitted() { // its volumes are in some zones, or may be made only in some
		named.require(corev1.LabelTopologyZone, slices.Collect(maps.Values(w.Volumes.Zones))...)
		for _, term := range w.Volumes.Allowed {
			for _, rule := range term.Requirements() {
				named.require(rule.Key, rule.Values...)
			}
		}
	}
	// Where manifests go by IDs, the starting nodes' zones are among those that the IDs stand for.
	for _, name := range ofNodes {
		if ids := named.required.ids; len(ids) > 0 && ec2.PlaceOfName(name).Region != "" && sameRegion(name, ids[0]) {
			named.require(corev1.LabelTopologyZone, name)
		}
	}
	return named
}

// zones starts the list where cloud.zones is not given.
func (named *namedZones) zones() zoneList {
	zones := slices.Clone(named.shown)
	for _, name := range named.required.names {
		if !zones.hasName(name) {
			zones = append(zones, zone{name: name})
		}
	}
	return zones
}
