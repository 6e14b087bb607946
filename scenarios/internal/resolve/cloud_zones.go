package resolve

import (
	"cmp"
	"slices"
	"strings"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/models/ec2"
)

const defaultZoneCount = 3

func (r *resolver) readZones(v tree.Value) {
	named := r.zonesNamed()
	var zones zoneList
	if v.Given() {
		zones = readZoneList(v)
		zones.learn(named)
	} else {
		zones = named.zones()
	}
	given := slices.Clone(zones)
	zones.pair(named)
	if !v.Given() {
		zones = zones.withIDs(named.required.ids)
	}
	zones.complete()
	if !v.Given() {
		zones = zones.filledUp(named)
		r.assumeZones(zones.names())
	}

	cloud := &r.out.Cloud
	cloud.Zones, cloud.ZoneIDs = zones.names(), map[string]string{}
	for _, z := range zones {
		cloud.ZoneIDs[z.name] = z.id
		if !slices.Contains(given, z) && z.id != z.name {
			r.assumedZones = append(r.assumedZones, z.name+" is "+z.id)
		}
	}
	if len(named.mentioned.ids) > 0 {
		r.assumeZoneIDs()
	}
}

func (r *resolver) assumeZones(names []string) {
	if slices.Equal(names, ec2.Defaults().Zones) {
		r.assumptions.say("Default zones (cloud.zones): %s.", strings.Join(names, ", "))
	} else {
		r.assumptions.say("Zones follow those that the manifests name (cloud.zones): %s.", strings.Join(names, ", "))
	}
}

func (r *resolver) assumeZoneIDs() {
	for _, pair := range r.assumedZones {
		r.assumptions.about("Which zone has which ID differs by account, and the input does not show it (cloud.zones): %s.", pair)
	}
}

// readZoneList reads cloud.zones, whose entries are names, IDs or {name, id}.
func readZoneList(v tree.Value) (zones zoneList) {
	var taken []string
	for _, entry := range filled(v) {
		var z zone
		switch {
		case entry.Kind == tree.Map:
			entry.Fields("name", "id")
			z.name = readLabelValue(entry.Need("name", "us-east-1a"), taken)
			z.id = readLabelValue(entry.Need("id", "use1-az4"), taken)
			if !sameRegion(z.name, z.id) {
				entry.Get("id").Fail("%s is in %s, and %s is not; correct one of them", z.id, ec2.PlaceOfID(z.id).Region, z.name)
			}
		case ec2.PlaceOfID(entry.Text).Region != "":
			z.id = readLabelValue(entry, taken)
		default:
			z.name = readLabelValue(entry, taken)
		}
		zones = append(zones, z)
		taken = slices.DeleteFunc(append(taken, z.name, z.id), func(word string) bool { return word == "" })
	}
	return zones
}

// zoneAmong returns the name of the zone, of those allowed, that a field gives by name or ID. It is "" for null.
func (r *resolver) zoneAmong(v tree.Value, allowed []string) string {
	if name := r.zoneName(v.Text); name != v.Text && slices.Contains(allowed, name) {
		r.assumeZoneIDs()
		return name
	}
	return v.OneOf(allowed...)
}

// zoneName turns a zone's ID into its name, and leaves any other word as it is.
func (r *resolver) zoneName(word string) string {
	if i := slices.Index(r.out.Cloud.AllZoneIDs(), word); i >= 0 {
		return r.out.Cloud.Zones[i]
	}
	return word
}

// nameEventZones replaces the IDs in events, which are read before the zones are known, by names.
func (r *resolver) nameEventZones() {
	rename := func(zone *string) { *zone = r.zoneName(*zone) }
	for _, e := range r.out.Events {
		if e.OnNodes != nil {
			rename(&e.OnNodes.Nodes.Zone)
		}
		if e.Delete != nil && e.Delete.Nodes != nil {
			rename(&e.Delete.Nodes.Zone)
		}
		if e.InEC2 != nil && e.InEC2.Begin != nil {
			rename(&e.InEC2.Begin.Zone)
		}
		if e.InEC2 != nil && e.InEC2.Interrupt != nil {
			rename(&e.InEC2.Interrupt.Zone)
		}
	}
}

// readNodeZone returns the zone that an entry of `nodes` gives in its field or its labels, or "".
func (r *resolver) readNodeZone(entry tree.Value) string {
	zone := r.zoneAmong(entry.Get("zone"), r.out.Cloud.Zones)
	for _, key := range entry.Get("labels").Keys {
		if key != awsv1.LabelTopologyZoneID && karpv1.NormalizedLabels[key] != corev1.LabelTopologyZone {
			continue
		}
		label := entry.Get("labels", key)
		labelled := r.zoneAmong(label, r.out.Cloud.Zones)
		if zone != "" && labelled != "" && labelled != zone {
			label.Fail("is the zone %s, and the node is in %s; change one of them, or cloud.zones", labelled, zone)
		}
		zone = cmp.Or(zone, labelled)
	}
	return zone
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

func (r *resolver) zonesNamed() *namedZones {
	named := &namedZones{}
	for _, o := range r.versions {
		if o.NodeClass != nil {
			for _, subnet := range o.Value(r.faults).Get("status", "subnets").List() {
				named.show(subnet.Get("zone").Text, subnet.Get("zoneID").Text)
			}
		}
	}
	named.hasSubnets = len(named.shown) > 0
	var ofNodes []string
	for _, entry := range r.doc.Get("nodes").List() {
		if name := entry.Get("zone").Text; ec2.PlaceOfID(name).Region == "" {
			named.show(name, entry.Get("labels", awsv1.LabelTopologyZoneID).Text)
			ofNodes = append(ofNodes, name)
		}
	}
	for _, o := range r.versions {
		for _, q := range nodeRules(o) {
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
	for _, w := range r.admitted() {
		named.requireVolumeZones(&w.Volumes)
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
