package resolve

import (
	"reflect"

	"github.com/driftsim/driftsim/internal/manifest"
	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/models/clusterautoscaler"
)

type requestState struct {
	byKey map[string]*manifest.Object
}

func (r *resolver) admitRequest(o *manifest.Object, out *spec.Objects) {
	if o.PodTemplate != nil {
		out.PodTemplates = append(out.PodTemplates, r.admitPods(o, o.PodTemplate))
	}
	request := o.ProvisioningRequest
	if request == nil {
		return
	}
	if r.requests.byKey == nil {
		r.requests.byKey = map[string]*manifest.Object{}
	}
	if earlier := r.requests.byKey[request.Key()]; earlier == nil {
		r.requests.byKey[request.Key()], out.Requests = o, append(out.Requests, request)
	} else if !reflect.DeepEqual(earlier.ProvisioningRequest, request) {
		o.Value(r.faults).Get("spec").Fail("the spec of a ProvisioningRequest cannot change; apply one of another name")
	}
}

// checkRequests warns of requests that nothing will serve, and finds the Jobs that wait for one.
func (r *resolver) checkRequests(enabled tree.Value) {
	a, templates := &r.out.Autoscaler, map[string]bool{}
	for _, o := range r.versions {
		if o.PodTemplate != nil {
			templates[o.PodTemplate.Key()] = true
		}
	}
	for _, o := range r.versions {
		if o.Workload != nil {
			r.checkConsumer(o)
		}
		switch request := o.ProvisioningRequest; {
		case request == nil:
		case !a.Runs:
			r.warnings.about("Karpenter does not handle ProvisioningRequests, and no node group scales to serve them, so these get no condition and no node: %s.", request.Key())
		case !a.EnableProvisioningRequests:
			r.warnings.about("enableProvisioningRequests is false, so these get no condition and no node: %s.", request.Key())
		case !request.Handled():
			r.warnings.about("The Cluster Autoscaler leaves alone a ProvisioningRequest that names a processorInstance, or a class other than "+
				clusterautoscaler.AtomicScaleUp+" and "+clusterautoscaler.CheckCapacity+": %s.", request.Key())
		default:
			if !enabled.Given() {
				r.assumptions.say("The Cluster Autoscaler runs with --enable-provisioning-requests, which is off by default.")
			}
			for _, set := range request.PodSets {
				if !templates[o.Namespace+"/"+set.Template] {
					r.warnings.about("These ProvisioningRequests name a PodTemplate that is not in the input, and so fail: %s.", request.Key()+" ("+set.Template+")")
				}
			}
		}
	}
}

func (r *resolver) checkConsumer(o *manifest.Object) {
	a, v, key := &r.out.Autoscaler, o.Value(r.faults), clusterautoscaler.Consumed(o.Workload)
	switch {
	case key == "":
		if v.Get("metadata", "annotations", clusterautoscaler.ConsumeAnnotation).Given() {
			r.warnings.about(clusterautoscaler.ConsumeAnnotation+" counts only on pods; move it to spec.template.metadata.annotations: %s.", o.Ref())
		}
	case r.requests.byKey[key] == nil:
		if a.Runs && a.EnableProvisioningRequests {
			r.warnings.about("These pods consume a ProvisioningRequest that is not in the input, and still never cause a scale-up: %s.", o.Ref())
		}
	case o.Kind == "Job" && v.Get("spec", "suspend").Bool():
		if a.Held == nil {
			a.Held = map[string]int{}
		}
		a.Held[o.Ref()] = int(v.Get("spec", "parallelism").Int(0, manifest.MaxPods, 1))
		r.assumptions.about("These suspended Jobs start when the ProvisioningRequest that they consume is Provisioned, as Kueue would start them: %s.", o.Ref())
		if v.Get("spec", "activeDeadlineSeconds").Given() {
			r.warnings.about("The activeDeadlineSeconds of a Job that waits for a ProvisioningRequest is not modelled: %s.", o.Ref())
		}
	}
}
