package resolve

import (
	"fmt"
	"maps"
	"slices"

	"github.com/samber/lo"
	"sigs.k8s.io/karpenter/pkg/apis/v1alpha1"

	"github.com/driftsim/driftsim/internal/manifest"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/ec2"
)

// readOverlays keeps the NodeOverlays that Karpenter would apply.
func (c *cloud) readOverlays(classes []classInUse, h *history, gate bool) {
	var objects []v1alpha1.NodeOverlay
	for _, o := range h.initial.Sorted("NodeOverlay") {
		if gate {
			objects = append(objects, *o.NodeOverlay)
			c.noteCapacity(o)
		} else {
			c.notes.WarnOf(o.Ref(), "NodeOverlays have no effect without their feature gate; "+
				"if your cluster has it, set karpenter.featureGates.NodeOverlay: %s.")
		}
	}
	for _, overlay := range ec2.NewOverlays(objects) {
		rival, conflicts := lo.Find(c.Overlays, func(earlier *ec2.Overlay) bool { return c.conflict(overlay, earlier, classes) })
		if conflicts {
			c.notes.WarnOf(overlay.Name+" (with "+rival.Name+")",
				"Karpenter ignores a NodeOverlay that conflicts with another of the same weight: %s.")
		} else {
			c.Overlays = append(c.Overlays, overlay)
		}
	}
}

func (c *cloud) conflict(a, b *ec2.Overlay, classes []classInUse) bool {
	return slices.ContainsFunc(classes, func(class classInUse) bool {
		models := c.Models(class.NodeClass)
		return slices.ContainsFunc(class.pools, func(pool *manifest.Object) bool { return a.Conflicts(b, pool.NodePool, models) })
	})
}

func (c *cloud) noteCapacity(o *manifest.Object) {
	for _, name := range slices.Sorted(maps.Keys(o.NodeOverlay.Spec.Capacity)) {
		subject := fmt.Sprintf("%s (%s)", o.Ref(), name)
		if cluster.Modelled(name) {
			c.notes.AssumeOf(subject, "Nodes really have the capacity that a NodeOverlay tells Karpenter of: %s.")
		} else {
			c.notes.WarnOf(subject, "This capacity of a NodeOverlay is left out, since the resource is not modelled: %s.")
		}
	}
}
