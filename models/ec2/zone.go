package ec2

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

// LabelEBSZone is the zone's name as the EBS CSI driver puts it on every node.
const LabelEBSZone = "topology.ebs.csi.aws.com/zone"

// The AWS provider's operator adds this entry to Karpenter's table as its process starts. The
// controllers read the table directly, so it is added here too. Nothing changes it afterwards.
func init() { karpv1.NormalizedLabels[LabelEBSZone] = corev1.LabelTopologyZone }

// NormalLabel is the key that Karpenter reads in place of a node label's key, which for most is the same.
func NormalLabel(key string) string { return cmp.Or(karpv1.NormalizedLabels[key], key) }

// ZoneID is the ID of one of the zones. A zone that has none goes by its name.
func (cfg *Config) ZoneID(zone string) string { return cmp.Or(cfg.ZoneIDs[zone], zone) }

// IDsOf lists the IDs of some zones, in their order.
func (cfg *Config) IDsOf(zones []string) []string {
	return lo.Map(zones, func(zone string, _ int) string { return cfg.ZoneID(zone) })
}

// compassPoints are the words in regions' names, by their abbreviations in zone IDs.
var compassPoints = map[string]string{
	"n": "north", "s": "south", "e": "east", "w": "west", "c": "central",
	"ne": "northeast", "nw": "northwest", "se": "southeast", "sw": "southwest",
}

var (
	zoneName = regexp.MustCompile(`^([a-z]{2}(?:-[a-z]+)+-\d)([a-z])$`)
	zoneID   = regexp.MustCompile(`^([a-z]{2})(g?)([ns][ew]?|[ewc])(\d)-az([1-9])$`)
)

// Place is a region and a number in it, from 1: us-east-2b and use2-az2 are both the second of us-east-2.
// That does not make them one zone, since each account pairs names and IDs in its own way.
type Place struct {
	Region string
	Number int
}

// PlaceOfName reads a name such as us-east-2b. It returns the zero Place for any other form.
func PlaceOfName(name string) Place {
	parts := zoneName.FindStringSubmatch(name)
	if parts == nil {
		return Place{}
	}
	return Place{parts[1], int(parts[2][0]-'a') + 1}
}

// PlaceOfID reads an ID such as use2-az2. It returns the zero Place for any other form.
func PlaceOfID(id string) Place {
	parts := zoneID.FindStringSubmatch(id)
	if parts == nil {
		return Place{}
	}
	area := parts[1]
	if parts[2] != "" {
		area += "-gov"
	}
	return Place{area + "-" + compassPoints[parts[3]] + "-" + parts[4], int(parts[5][0] - '0')}
}

// Name writes the place as a zone's name.
func (p Place) Name() string { return p.Region + string(rune('a'+p.Number-1)) }

// ID writes the place as a zone's ID.
func (p Place) ID() string {
	words := strings.Split(p.Region, "-")
	for i, word := range words {
		if word == "gov" {
			words[i] = "g"
		}
		for short, long := range compassPoints {
			if word == long {
				words[i] = short
			}
		}
	}
	return strings.Join(words, "") + "-az" + strconv.Itoa(p.Number)
}
