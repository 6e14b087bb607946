package manifest

import (
	"math"
	"strings"
	"time"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/kube/hpa"
)

// The defaults of the API and of kube-controller-manager.
const (
	defaultUtilization  = 80
	defaultTolerance    = 0.1
	defaultDownWindow   = 5 * time.Minute
	defaultPolicyPeriod = 15 * time.Second
)

func (o *Object) readHPA(v tree.Value) {
	spec, v1 := v.Get("spec"), v.Get("apiVersion").Text == "autoscaling/v1"
	if v1 && !o.decode(v, &autoscalingv1.HorizontalPodAutoscaler{}) || !v1 && !o.decode(v, &autoscalingv2.HorizontalPodAutoscaler{}) {
		return
	}
	target := spec.Need("scaleTargetRef", "{apiVersion: apps/v1, kind: Deployment, name: web}")
	if !target.Given() {
		return
	}
	s := &hpa.Spec{
		Namespace: o.Namespace, Name: o.Name,
		Target: strings.ToLower(target.Need("kind", "Deployment").Word()) + "/" + o.Namespace + "/" + target.Need("name", "web").Word(),
		Min:    int(spec.Get("minReplicas").Int(0, MaxPods, 1)), Max: int(spec.Need("maxReplicas", "10").Int(1, MaxPods, MaxPods)),
		Up: hpa.Rules{Tolerance: defaultTolerance}, Down: hpa.Rules{Tolerance: defaultTolerance, Window: defaultDownWindow},
	}
	o.HPA = s
	if s.Min > s.Max {
		spec.Get("minReplicas").Fail("%d is above maxReplicas, %d; lower the first or raise the second", s.Min, s.Max)
	} else if s.Min == 0 {
		s.Min = 1
		o.warn("Scaling to zero is not modelled, so minReplicas counts as 1: %s.")
	}
	cpu := hpa.Metric{Load: cluster.CPULoad, Target: defaultUtilization}
	if v1 {
		cpu.Target = spec.Get("targetCPUUtilizationPercentage").Int(1, math.MaxInt32, defaultUtilization)
		s.Metrics = []hpa.Metric{cpu}
		for _, key := range []string{"metrics", "behavior"} {
			if v.Get("metadata", "annotations", "autoscaling.alpha.kubernetes.io/"+key).Given() {
				o.warn("Metrics and behavior in the annotations of an autoscaling/v1 HPA are not read; export it as autoscaling/v2: %s.")
			}
		}
		return
	}
	if len(spec.Get("metrics").Items) == 0 {
		s.Metrics = []hpa.Metric{cpu}
	}
	for _, entry := range spec.Get("metrics").List() {
		o.readMetric(entry)
	}
	if behavior := spec.Get("behavior"); behavior.Given() {
		all := hpa.Policy{Percent: true, Value: 100, Period: defaultPolicyPeriod}
		s.Behavior, s.Up.Policies, s.Down.Policies = true, []hpa.Policy{{Value: 4, Period: defaultPolicyPeriod}, all}, []hpa.Policy{all}
		readRules(behavior.Get("scaleUp"), &s.Up)
		readRules(behavior.Get("scaleDown"), &s.Down)
	}
}

func (o *Object) readMetric(v tree.Value) {
	kind := v.Need("type", "Resource").OneOf("Resource", "ContainerResource", "Pods", "Object", "External")
	if kind == "" {
		return
	}
	source := v.Need(strings.ToLower(kind[:1])+kind[1:], "{name: cpu, target: {type: Utilization, averageUtilization: 60}}")
	if !source.Given() {
		return
	}
	var m hpa.Metric
	target, ofResource := source.Need("target", "{type: AverageValue, averageValue: 100}"), strings.HasSuffix(kind, "Resource")
	if ofResource {
		m.Load = source.Need("name", "cpu").Word()
	} else {
		m.Load = source.Get("metric").Need("name", "requests_per_second").Word()
	}
	if kind == "ContainerResource" {
		o.Warnings = append(o.Warnings, Note{"ContainerResource metrics are not modelled, and play no part in these HPAs: %s.",
			o.Ref() + " (" + m.Load + ")"})
		return
	}
	// The controller goes by which value is there, more than by the target's type.
	amount := target.Get("averageValue")
	switch whole := kind == "Object" || kind == "External"; {
	case ofResource && !amount.Given():
		m.Target = target.Need("averageUtilization", "60").Int(1, math.MaxInt32, 1)
		o.HPA.Metrics = append(o.HPA.Metrics, m)
		return
	case whole && (!amount.Given() || kind == "Object" && target.Get("type").Text == "Value"):
		m.Kind, amount = hpa.Value, target.Need("value", "100")
	case whole:
		m.Kind = hpa.PerReplica
	default:
		m.Kind, amount = hpa.PodAverage, target.Need("averageValue", "100")
	}
	if q := amount.Quantity(); q.IsZero() || q.AsApproximateFloat64() > MaxLoad {
		amount.Fail("%s is out of range; give more than 0 and at most 1P", amount.Text)
	} else {
		m.Target = q.MilliValue()
	}
	o.HPA.Metrics = append(o.HPA.Metrics, m)
}

// MaxLoad bounds a load and a metric's target, whose thousandths must fit an integer.
const MaxLoad = 1e15

func readRules(v tree.Value, rules *hpa.Rules) {
	seconds := func(v tree.Value, low, high int64, fallback time.Duration) time.Duration {
		return time.Duration(v.Int(low, high, int64(fallback/time.Second))) * time.Second
	}
	rules.Window = seconds(v.Get("stabilizationWindowSeconds"), 0, 3600, rules.Window)
	selected := v.Get("selectPolicy").OneOf("Max", "Min", "Disabled")
	rules.Least, rules.Disabled = selected == "Min", selected == "Disabled"
	if tolerance := v.Get("tolerance"); tolerance.Given() {
		rules.Tolerance = new(tolerance.Quantity()).AsApproximateFloat64()
	}
	for i, policy := range v.Get("policies").List() {
		rules.Policies = append(rules.Policies[:i], hpa.Policy{
			Percent: policy.Need("type", "Percent").OneOf("Pods", "Percent") == "Percent",
			Value:   int(policy.Need("value", "10").Int(1, math.MaxInt32, 1)),
			Period:  seconds(policy.Need("periodSeconds", "60"), 1, 1800, 0),
		})
	}
}
