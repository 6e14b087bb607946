package amend

import (
	"fmt"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/kube/hpa"
	"github.com/driftsim/driftsim/sim/internal/world"
)

// Replicas gives a workload at least so many replicas, through whatever scales it.
func Replicas(in *world.World, w *cluster.Workload, from, to int) Edit {
	h := HPAOf(in, w)
	if h == nil {
		return Edit{
			Text: fmt.Sprintf("Give %s {n} replicas.", w.Ref()), Set: []string{w.Ref() + ":spec.replicas={n}"},
			From: from, To: to,
		}
	}
	scaler := ScalerOf(h.Spec)
	edit := Edit{
		Text: fmt.Sprintf("Raise the %s of %s to {n}.", scaler.Min, scaler.Name),
		Set:  []string{scaler.Ref + ":spec." + scaler.Min + "={n}"}, From: from, To: min(to, h.Max),
	}
	if from > h.Max {
		edit.Text = fmt.Sprintf("Raise the %s and %s of %s to {n}.", scaler.Min, scaler.Max, scaler.Name)
		edit.Set, edit.To = append(edit.Set, scaler.Ref+":spec."+scaler.Max+"={n}"), to
	}
	return edit
}

// HPAOf returns the HPA that scales a workload, or nil.
func HPAOf(in *world.World, w *cluster.Workload) *hpa.Autoscaler {
	if in.HPAs == nil {
		return nil
	}
	return lo.FindOrElse(in.HPAs.All, nil, func(a *hpa.Autoscaler) bool {
		return a.Workload != nil && a.Workload.Owner == w.Owner
	})
}

// Scaler is the object that sets an HPA's bounds, with the names of those fields.
type Scaler struct{ Ref, Name, Min, Max string }

// ScalerOf returns the HPA itself, or the ScaledObject that made it.
func ScalerOf(h *hpa.Spec) Scaler {
	if h.ScaledObject != "" {
		key := h.Namespace + "/" + h.ScaledObject
		return Scaler{"scaledobject/" + key, "ScaledObject " + key, "minReplicaCount", "maxReplicaCount"}
	}
	key := h.Namespace + "/" + h.Name
	return Scaler{"hpa/" + key, "HPA " + key, "minReplicas", "maxReplicas"}
}
