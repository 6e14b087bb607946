package karpenter

import (
	"slices"

	"github.com/driftsim/driftsim/models/ec2"
)

// maxShortlists bounds the memory of a shortlists cache.
const maxShortlists = 512

// shortlists caches the shortlists that follow from a choice alone, with nothing hidden and no reservation allowed.
// Models never change, so it is cleared only when it is full.
type shortlists struct {
	byKey map[choiceKey][]knownShortlist
	size  int
}

// choiceKey is the same for equal choices.
type choiceKey struct {
	first                     *ec2.Model
	models                    int
	onDemand, spot, minValues bool
}

type knownShortlist struct {
	models    []*ec2.Model
	zones     []string
	offerings []ec2.Offering
}

// of returns the cloud's shortlist for a choice. The caller must change neither.
func (s *shortlists) of(cloud *ec2.Cloud, choice ec2.Choice) []ec2.Offering {
	if len(choice.Hidden) > 0 || choice.Reserved || len(choice.Models) == 0 {
		return cloud.Shortlist(choice)
	}
	key := choiceKey{choice.Models[0], len(choice.Models), choice.OnDemand, choice.Spot, choice.MinValues}
	for _, known := range s.byKey[key] {
		if slices.Equal(known.zones, choice.Zones) && slices.Equal(known.models, choice.Models) {
			return known.offerings
		}
	}
	if s.byKey == nil || s.size == maxShortlists {
		*s = shortlists{byKey: map[choiceKey][]knownShortlist{}}
	}
	offerings := cloud.Shortlist(choice)
	s.byKey[key] = append(s.byKey[key], knownShortlist{choice.Models, choice.Zones, offerings})
	s.size++
	return offerings
}
