package resolve

import (
	"cmp"
	"slices"

	"github.com/driftsim/driftsim/models/ec2"
)

// zone is an availability zone. Until the list is complete it may lack its name or its ID.
type zone struct{ name, id string }

type zoneList []zone

func (zones zoneList) hasName(name string) bool {
	return slices.ContainsFunc(zones, func(z zone) bool { return z.name == name })
}

func (zones zoneList) hasID(id string) bool {
	return slices.ContainsFunc(zones, func(z zone) bool { return z.id == id })
}

func (zones zoneList) names() (names []string) {
	for _, z := range zones {
		names = append(names, z.name)
	}
	return names
}

// sameRegion is false only if a name and an ID both tell their regions, and those differ.
func sameRegion(name, id string) bool {
	ofName, ofID := ec2.PlaceOfName(name).Region, ec2.PlaceOfID(id).Region
	return ofName == "" || ofID == "" || ofName == ofID
}

// sameNumber pairs a with az1, b with az2 and so on.
func sameNumber(name, id string) bool {
	place := ec2.PlaceOfName(name)
	return place.Region != "" && place == ec2.PlaceOfID(id)
}

// join gives zones that lack a name or an ID the first unused one that suits them.
func (zones zoneList) join(words zoneWords, suits func(name, id string) bool) {
	for i := range zones {
		z := &zones[i]
		for _, id := range words.ids {
			if z.id == "" && !zones.hasID(id) && suits(z.name, id) {
				z.id = id
			}
		}
		for _, name := range words.names {
			if z.name == "" && !zones.hasName(name) && suits(name, z.id) {
				z.name = name
			}
		}
	}
}

// learn adds to cloud.zones the pairs that the rest of the input shows. A zone whose
// name is written where an ID belongs has that for its ID.
func (zones zoneList) learn(named *namedZones) {
	for _, pair := range named.shown {
		zones.join(zoneWords{[]string{pair.name}, []string{pair.id}}, func(name, id string) bool { return pair == zone{name, id} })
	}
	zones.join(named.mentioned, func(name, id string) bool { return name == id })
}

// pair guesses which of the names and IDs in use belong together. The cluster is taken to work, so
// a name that something requires gets an ID that something requires before any other name does.
func (zones zoneList) pair(named *namedZones) {
	bothRequired := func(name, id string) bool {
		return slices.Contains(named.required.names, name) && slices.Contains(named.required.ids, id)
	}
	zones.join(named.required, func(name, id string) bool { return bothRequired(name, id) && sameNumber(name, id) })
	zones.join(named.required, func(name, id string) bool { return bothRequired(name, id) && sameRegion(name, id) })
	zones.join(named.required, sameNumber)
	zones.join(named.required, sameRegion)
}

// withIDs adds a zone for each ID that none has yet.
func (zones zoneList) withIDs(ids []string) zoneList {
	for _, id := range ids {
		if !zones.hasID(id) {
			zones = append(zones, zone{id: id})
		}
	}
	return zones
}

// complete makes up the missing names and IDs: that of the same number if it is free, or else the first
// that is. A zone that is not written as AWS writes them has the same word for both.
func (zones zoneList) complete() {
	const mostZones = 9
	var made zoneWords
	for _, z := range zones {
		region := cmp.Or(ec2.PlaceOfName(z.name), ec2.PlaceOfID(z.id)).Region
		for number := 1; region != "" && number <= mostZones; number++ {
			place := ec2.Place{Region: region, Number: number}
			made.names, made.ids = append(made.names, place.Name()), append(made.ids, place.ID())
		}
	}
	zones.join(made, sameNumber)
	zones.join(made, func(name, id string) bool { return ec2.PlaceOfName(name).Region == ec2.PlaceOfID(id).Region })
	for i, z := range zones {
		zones[i] = zone{cmp.Or(z.name, z.id), cmp.Or(z.id, z.name)}
	}
}

// filledUp sorts the zones, with more of their region if there are few and no subnets show that these are all.
func (zones zoneList) filledUp(named *namedZones) zoneList {
	region := named.regionOf(zones)
	for number := 1; region != "" && len(zones) < defaultZoneCount && !named.hasSubnets; number++ {
		if name := (ec2.Place{Region: region, Number: number}).Name(); !zones.hasName(name) {
			zones = append(zones, zone{name: name})
		}
	}
	zones.complete()
	slices.SortFunc(zones, func(a, b zone) int { return cmp.Compare(a.name, b.name) })
	return zones
}

// regionOf is the region of the zones or, if there are none, the one that the manifests speak of.
func (named *namedZones) regionOf(zones zoneList) string {
	if len(zones) > 0 {
		return ec2.PlaceOfName(zones[0].name).Region
	}
	regions := []string{ec2.PlaceOfName(named.region + "a").Region}
	for _, name := range named.mentioned.names {
		regions = append(regions, ec2.PlaceOfName(name).Region)
	}
	for _, id := range named.mentioned.ids {
		regions = append(regions, ec2.PlaceOfID(id).Region)
	}
	return cmp.Or(cmp.Or(regions...), ec2.PlaceOfName(ec2.Defaults().Zones[0]).Region)
}
