package manifest

import (
	"math"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/karpenter/release"
)

func (o *Object) readDeployment(v tree.Value) {
	var deployment appsv1.Deployment
	if spec := v.Get("spec"); o.decode(v, &deployment) {
		o.readWorkload(spec, deployment.Spec.Selector, deployment.Spec.Template)
		o.readReplicas(spec, deployment.Spec.Replicas)
		o.Workload.Strategy, o.Paused = readStrategy(spec.Get("strategy"), deployment.Spec.Strategy), deployment.Spec.Paused
		o.KarpenterVersion = release.Installed(deployment.Labels, &deployment.Spec.Template.Spec)
	}
}

func (o *Object) readReplicas(spec tree.Value, replicas *int32) {
	o.Workload.Replicas = int(ptr.Deref(replicas, 1))
	if n := o.Workload.Replicas; n < 0 || n > MaxPods {
		spec.Get("replicas").Fail("%d is out of range; give 0 to %d", n, MaxPods)
	}
	o.Workload.MinReady = time.Duration(spec.Get("minReadySeconds").Int(0, maxSeconds, 0)) * time.Second
}

func readStrategy(v tree.Value, given appsv1.DeploymentStrategy) cluster.Strategy {
	rolling, quarter := ptr.Deref(given.RollingUpdate, appsv1.RollingUpdateDeployment{}), intstr.FromString("25%")
	s := cluster.Strategy{
		Recreate: v.Get("type").OneOf("RollingUpdate", "Recreate") == "Recreate",
		MaxSurge: ptr.Deref(rolling.MaxSurge, quarter), MaxUnavailable: ptr.Deref(rolling.MaxUnavailable, quarter),
	}
	at := v.Get("rollingUpdate")
	// A surge may be above 100%.
	if surge, err := intstr.GetScaledValueFromIntOrPercent(&s.MaxSurge, 100, true); err != nil || surge < 0 || surge > math.MaxInt32 {
		at.Get("maxSurge").Fail("%q is neither a count nor a percentage; write a number without quotes, or one such as 25%%",
			s.MaxSurge.String())
	}
	checkPodCount(at.Get("maxUnavailable"), rolling.MaxUnavailable)
	zero := func(amount intstr.IntOrString) bool { return strings.Trim(amount.String(), "0%") == "" }
	if s.Recreate && given.RollingUpdate != nil {
		at.Fail("does not go with the type Recreate; remove it, or set it to null")
	} else if zero(s.MaxSurge) && zero(s.MaxUnavailable) {
		at.Get("maxUnavailable").Fail("is 0 and so is maxSurge, which leaves no way to update; raise one of them")
	}
	return s
}

func (o *Object) readStatefulSet(v tree.Value) {
	var set appsv1.StatefulSet
	if spec := v.Get("spec"); o.decode(v, &set) {
		o.readWorkload(spec, set.Spec.Selector, set.Spec.Template)
		o.readReplicas(spec, set.Spec.Replicas)
		o.Workload.ClaimTemplates = set.Spec.VolumeClaimTemplates
		o.Workload.Stateful = cluster.StatefulSpec{
			Parallel:     spec.Get("podManagementPolicy").OneOf("OrderedReady", "Parallel") == "Parallel",
			FirstOrdinal: int(spec.Get("ordinals", "start").Int(0, math.MaxInt32, 0)),
			DropsVolumes: spec.Get("persistentVolumeClaimRetentionPolicy", "whenScaled").OneOf("Retain", "Delete") == "Delete",
		}
	}
}

func (o *Object) readDaemonSet(v tree.Value) {
	var daemonSet appsv1.DaemonSet
	if o.decode(v, &daemonSet) {
		o.readWorkload(v.Get("spec"), daemonSet.Spec.Selector, daemonSet.Spec.Template)
	}
}
