package resolve

import (
	"github.com/driftsim/driftsim/internal/manifest"
	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/models/clusterautoscaler"
)

// checkRequests warns of ProvisioningRequests that nothing will serve, and finds the Jobs that wait for one.
func checkRequests(a *spec.Autoscaler, flagGiven bool, h *history, notes *manifest.Notes) {
	templates := map[string]bool{}
	for _, o := range h.versions {
		if o.PodTemplate != nil {
			templates[o.PodTemplate.Key()] = true
		}
	}
	for _, o := range h.versions {
		if o.Workload != nil {
			checkConsumer(a, o, h, notes)
		}
		switch request := o.ProvisioningRequest; {
		case request == nil:
		case !a.Runs:
			notes.WarnOf(request.Key(), "Karpenter does not handle ProvisioningRequests, and no node group scales to serve them, "+
				"so these get no condition and no node: %s.")
		case !a.EnableProvisioningRequests:
			notes.WarnOf(request.Key(), "enableProvisioningRequests is false, so these get no condition and no node: %s.")
		case !request.Handled():
			notes.WarnOf(request.Key(), "The Cluster Autoscaler leaves alone a ProvisioningRequest that names a processorInstance, "+
				"or a class other than "+clusterautoscaler.AtomicScaleUp+" and "+clusterautoscaler.CheckCapacity+": %s.")
		default:
			if !flagGiven {
				notes.Assume("The Cluster Autoscaler runs with --enable-provisioning-requests, which is off by default.")
			}
			for _, set := range request.PodSets {
				if !templates[o.Namespace+"/"+set.Template] {
					notes.WarnOf(request.Key()+" ("+set.Template+")",
						"These ProvisioningRequests name a PodTemplate that is not in the input, and so fail: %s.")
				}
			}
		}
	}
}

func checkConsumer(a *spec.Autoscaler, o *manifest.Object, h *history, notes *manifest.Notes) {
	v, key := o.Value(h.faults), clusterautoscaler.Consumed(o.Workload)
	switch {
	case key == "":
		if v.Get("metadata", "annotations", clusterautoscaler.ConsumeAnnotation).Given() {
			notes.WarnOf(o.Ref(), clusterautoscaler.ConsumeAnnotation+" counts only on pods; move it to spec.template.metadata.annotations: %s.")
		}
	case h.requests[key] == nil:
		if a.Runs && a.EnableProvisioningRequests {
			notes.WarnOf(o.Ref(), "These pods consume a ProvisioningRequest that is not in the input, and still never cause a scale-up: %s.")
		}
	case o.Kind == "Job" && v.Get("spec", "suspend").Bool():
		if a.Held == nil {
			a.Held = map[string]int{}
		}
		a.Held[o.Ref()] = int(v.Get("spec", "parallelism").Int(0, manifest.MaxPods, 1))
		notes.AssumeOf(o.Ref(), "These suspended Jobs start when the ProvisioningRequest that they consume is Provisioned, "+
			"as Kueue would start them: %s.")
		if v.Get("spec", "activeDeadlineSeconds").Given() {
			notes.WarnOf(o.Ref(), "The activeDeadlineSeconds of a Job that waits for a ProvisioningRequest is not modelled: %s.")
		}
	}
}
