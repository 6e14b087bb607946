package resolve

import (
	"fmt"
	"slices"
	"strings"

	"github.com/driftsim/driftsim/internal/manifest"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/kube/hpa"
)

// hpasOf lists every version of the HPAs that scale a workload.
func hpasOf(o *manifest.Object, h *history) (scalers []*hpa.Spec) {
	ref := o.Ref()
	for _, objects := range h.handedOut {
		for _, scaler := range objects.HPAs {
			if scaler.Target == ref {
				scalers = append(scalers, scaler)
			}
		}
	}
	return scalers
}

// checkHPAs says what each HPA cannot go by, and leaves out those that would do nothing.
func checkHPAs(h *history, notes *manifest.Notes) {
	scalers := map[string]int{}
	for _, o := range h.final.Sorted("HorizontalPodAutoscaler") {
		scalers[o.HPA.Target]++
	}
	for _, o := range h.versions {
		if o.HPA == nil {
			continue
		}
		switch target := h.final[o.HPA.Target]; {
		case target == nil || !target.OfKind().Scalable():
			notes.WarnOf(o.Ref()+" ("+o.HPA.Target+")",
				"HPAs whose target is not a Deployment, StatefulSet or Rollout of the input are left out: %s.")
		case scalers[o.HPA.Target] > 1:
			notes.WarnOf(o.Ref(), "HPAs that share a target are left out, since Kubernetes lets neither act on its metrics: %s.")
		default:
			checkMetrics(o, h.latest(target), notes)
			continue
		}
		for _, objects := range h.handedOut {
			objects.HPAs = slices.DeleteFunc(objects.HPAs, func(s *hpa.Spec) bool { return s == o.HPA })
		}
	}
}

func checkMetrics(o *manifest.Object, target *cluster.Manifest, notes *manifest.Notes) {
	var unloaded []string
	for i, m := range o.HPA.Metrics {
		subject := o.Ref() + " (" + m.Load + ")"
		switch {
		case target.Loads[m.Load] == nil:
			unloaded = append(unloaded, m.Load)
		case !m.Measurable(target):
			notes.WarnOf(subject, "A container has no request for the resource whose utilization its HPA reads, "+
				"so that metric fails and the HPA never scales down: %s.")
		case m.Kind == hpa.Value:
			notes.WarnOf(subject, "A metric with a Value target does not fall here as pods are added, "+
				"so the HPA runs to a bound whenever it is off target: %s.")
		case slices.ContainsFunc(o.HPA.Metrics[:i], func(other hpa.Metric) bool { return other.Load == m.Load }):
			notes.WarnOf(subject, "Metrics of one name get the same load, whatever their selectors: %s.")
		}
	}
	subject := o.Ref()
	if unloaded != nil {
		subject += " (" + strings.Join(unloaded, ", ") + ")"
	}
	if len(unloaded) == len(o.HPA.Metrics) {
		notes.WarnOf(subject, "These HPAs only keep the replicas within their bounds, "+
			"since the Scenario's `demand` gives no load for their metrics: %s.")
	} else if unloaded != nil {
		notes.WarnOf(subject, "The Scenario's `demand` gives no load for these metrics, so their HPAs go by the others: %s.")
	}
}

// sizeAtStart gives each workload the replicas that its HPA would have given it by 0s.
func sizeAtStart(h *history, notes *manifest.Notes) {
	sizes := map[string]int{}
	for _, scaler := range h.handedOut[0].HPAs {
		o, versions := h.initial[scaler.Target], h.workloads[scaler.Target]
		if o == nil {
			continue
		}
		size := scaler.SizeFor(versions[0])
		h.pods += size - versions[0].Replicas
		if h.pods > manifest.MaxPods {
			o.Value(h.faults).Get("spec").Fail("its HPA brings the workloads to %d pods, above the limit of %d; check the unit of its load",
				h.pods, manifest.MaxPods)
		}
		for i, version := range versions {
			if i > 0 && !version.KeepsReplicas {
				break
			}
			version.Replicas = size
		}
		h.initial[o.Ref()], sizes[o.Ref()] = o.Scaled(o.WithReplicas(size, o.Source), size), size
		notes.AssumeOf(fmt.Sprintf("%s (%d)", o.Workload.Key(), size),
			"Workloads with an HPA start with the replicas that it would choose at 0s: %s.")
	}
	for i, version := range h.versions {
		if size, scaled := sizes[version.Ref()]; scaled && !version.Value(nil).Get("spec", "replicas").Given() {
			h.versions[i] = version.Scaled(version.WithReplicas(size, version.Source), size)
		}
	}
}
