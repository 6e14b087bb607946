package resolve

import (
	"slices"

	"github.com/driftsim/driftsim/internal/tree"
)

// readPrices replaces the prices of some types, for the autoscaler's choices as well as for the bill.
func (r *resolver) readPrices(v tree.Value) {
	cloud := &r.out.Cloud
	if v.Mapping(); len(v.Keys) == 0 {
		return
	}
	cloud.Types = slices.Clone(cloud.Types) // the catalogue is shared
	for _, name := range v.Keys {
		entry := v.Get(name)
		named := entry
		named.Node = &tree.Node{Place: entry.Place, Kind: tree.String, Text: name}
		listed := r.findType(named)
		if listed == nil {
			continue
		}
		priced := *listed
		if entry.Kind != tree.Map {
			priced.Price = readPrice(entry)
		} else if entry.Fields("onDemand", "spot") {
			priced.Price = readPrice(entry.Need("onDemand", "0.2"))
		}
		if spot := entry.Get("spot"); spot.Given() {
			if priced.SpotPrice, priced.Spot = readPrice(spot), true; priced.SpotPrice > priced.Price {
				spot.Fail("%s is above the on-demand price, which EC2 never charges; swap or correct them", spot.Text)
			}
		}
		cloud.Types[slices.Index(cloud.Types, listed)] = &priced
		r.out.Priced = append(r.out.Priced, name)
	}
}

func readPrice(v tree.Value) float64 {
	usd := v.Float()
	if usd <= 0 || usd > 1e6 {
		v.Fail("%q is not a price; give US dollars an hour, above 0", v.Text)
	}
	return usd
}
