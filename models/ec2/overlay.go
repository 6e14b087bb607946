package ec2

import (
	"cmp"
	"maps"
	"slices"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/apis/v1alpha1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/driftsim/driftsim/models/cluster"
)

// Overlay is a NodeOverlay.
type Overlay struct {
	Name         string
	weight       int32
	requirements scheduling.Requirements
	price        string // a price or an adjustment, or ""
	capacity     corev1.ResourceList
}

// NewOverlays reads NodeOverlays, and puts them in Karpenter's order of precedence.
func NewOverlays(objects []v1alpha1.NodeOverlay) []*Overlay {
	list := v1alpha1.NodeOverlayList{Items: slices.Clone(objects)}
	list.OrderByWeight()
	return lo.Map(list.Items, func(object v1alpha1.NodeOverlay, _ int) *Overlay {
		spec := object.Spec
		overlay := &Overlay{
			Name: object.Name, weight: lo.FromPtr(spec.Weight), requirements: scheduling.NewRequirements(),
			price: lo.FromPtr(cmp.Or(spec.Price, spec.PriceAdjustment)), capacity: spec.Capacity,
		}
		for _, r := range spec.Requirements {
			overlay.requirements.Add(scheduling.NewRequirement(r.Key, r.Operator, r.Values...))
		}
		return overlay
	})
}

// offeringLabels are the keys in which a model's offerings differ.
var offeringLabels = append([]string{
	corev1.LabelTopologyZone, awsv1.LabelTopologyZoneID, karpv1.CapacityTypeLabelKey,
}, ReservationLabels...)

// offerings lists those of a model, in a pool, that the overlay applies to.
func (overlay *Overlay) offerings(pool *karpv1.NodePool, m *Model) []Offering {
	own := lo.Assign(pool.Spec.Template.Labels, map[string]string{karpv1.NodePoolLabelKey: pool.Name})
	for key, r := range overlay.requirements {
		switch {
		case slices.Contains(ModelLabels, key):
			if !m.Meets(r) {
				return nil
			}
		case !slices.Contains(offeringLabels, key) && !allowLabels(overlay.requirements, []string{key}, own):
			return nil
		}
	}
	return slices.DeleteFunc(m.Offerings(), func(o Offering) bool {
		return !allowLabels(overlay.requirements, offeringLabels, o.OwnLabels())
	})
}

// Conflicts reports whether two overlays of one weight set the same price or resource of a pool's models.
func (overlay *Overlay) Conflicts(other *Overlay, pool *karpv1.NodePool, models []*Model) bool {
	bothPrice := overlay.price != "" && other.price != ""
	sameResource := len(lo.Intersect(lo.Keys(overlay.capacity), lo.Keys(other.capacity))) > 0
	if overlay.weight != other.weight || !bothPrice && !sameResource {
		return false
	}
	return slices.ContainsFunc(models, func(m *Model) bool {
		these, those := overlay.offerings(pool, m), other.offerings(pool, m)
		return sameResource && len(these) > 0 && len(those) > 0 || bothPrice && lo.Some(these, those)
	})
}

// Overlaid returns a class's models as the overlays make them for one pool.
func (cfg *Config) Overlaid(pool *karpv1.NodePool, models []*Model) []*Model {
	if len(cfg.Overlays) == 0 {
		return models
	}
	return lo.Map(models, func(m *Model, _ int) *Model {
		for _, overlay := range slices.Backward(cfg.Overlays) { // so that the first has the last word
			m = cfg.overlay(m, overlay, overlay.offerings(pool, m))
		}
		return m
	})
}

func (cfg *Config) overlay(m *Model, overlay *Overlay, offerings []Offering) *Model {
	if len(offerings) == 0 {
		return m
	}
	changed := *m
	if overlay.price != "" {
		changed.quotes = map[quoteKey]float64{}
		maps.Copy(changed.quotes, m.quotes)
		for _, o := range offerings {
			changed.quotes[o.quoteKey()] = cloudprovider.AdjustedPrice(cfg.plainQuote(o), overlay.price)
		}
	}
	for r, name := range cluster.ResourceNames {
		if amount, given := overlay.capacity[name]; given {
			changed.Capacity[r], changed.Allocatable[r] = amount.Value(), amount.Value()
		}
	}
	return &changed
}
