package manifest

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/models/cluster"
)

func (o *Object) readLimitRange(v tree.Value) {
	o.LimitRange = &corev1.LimitRange{}
	if !o.decode(v, o.LimitRange) {
		return
	}
	for i := range o.LimitRange.Spec.Limits {
		item, at := &o.LimitRange.Spec.Limits[i], v.Get("spec", "limits").Index(i)
		at.Need("type", "Container").OneOf("Container", "Pod", "PersistentVolumeClaim")
		if item.Type != corev1.LimitTypeContainer {
			continue
		}
		checkAmounts(at.Get("default"), item.Default)
		checkAmounts(at.Get("defaultRequest"), item.DefaultRequest)
		checkAmounts(at.Get("max"), item.Max)
		checkAmounts(at.Get("min"), item.Min)
		// The API server fills the defaults in when it stores the LimitRange.
		item.Default = filledFrom(item.Default, item.Max)
		item.DefaultRequest = filledFrom(item.DefaultRequest, item.Default, item.Min)
	}
}

// filledFrom gives each resource the amount that the first list to have it gives.
func filledFrom(lists ...corev1.ResourceList) corev1.ResourceList {
	filled := corev1.ResourceList{}
	for _, list := range slices.Backward(lists) {
		maps.Copy(filled, list)
	}
	return filled
}

// applyLimitRanges fills in the requests and limits that containers lack, as the LimitRanger plugin does.
func applyLimitRanges(in Set, _ tree.Value, w *cluster.Manifest, notes *Notes) {
	for _, o := range in.All("LimitRange", w.Namespace) {
		for _, item := range o.LimitRange.Spec.Limits {
			if item.Type != corev1.LimitTypeContainer {
				continue
			}
			for _, c := range containersOf(&w.Template.Spec) {
				// A container's own limit has become its request before any plugin sees the pod.
				own := filledFrom(c.Resources.Requests, c.Resources.Limits)
				c.Resources.Requests = filledFrom(own, item.DefaultRequest)
				c.Resources.Limits = filledFrom(c.Resources.Limits, item.Default)
				if len(c.Resources.Requests) > len(own) {
					notes.AssumeOf(w.Key(), "Containers get the requests that they lack from their namespace's LimitRange: %s.")
				}
				if cause := whyOutOfRange(c.Resources, item); cause != "" {
					notes.WarnOf(fmt.Sprintf("%s (%s)", w.Ref(), cause),
						"A LimitRange would make the cluster refuse these pods, so an evicted one would not come back; "+
							"the run lets them in: %s.")
				}
			}
		}
	}
}

func whyOutOfRange(r corev1.ResourceRequirements, item corev1.LimitRangeItem) string {
	for _, name := range slices.Sorted(maps.Keys(r.Requests)) {
		request, least := r.Requests[name], item.Min[name]
		limit, limited := r.Limits[name]
		most, bounded := item.Max[name]
		switch {
		case request.Cmp(least) < 0:
			return fmt.Sprintf("%s request %s, min %s", name, &request, &least)
		case bounded && limit.Cmp(most) > 0:
			return fmt.Sprintf("%s limit %s, max %s", name, &limit, &most)
		case limited && request.Cmp(limit) > 0:
			return fmt.Sprintf("%s request %s, default limit %s", name, &request, &limit)
		}
	}
	return ""
}
