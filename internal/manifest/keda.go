package manifest

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/driftsim/driftsim/internal/kinds"
	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/models/cluster"
)

const (
	kedaMaxReplicas    = 100
	kedaPaused         = "autoscaling.keda.sh/paused"
	kedaPausedReplicas = "autoscaling.keda.sh/paused-replicas"
)

// kedaTargetKeys are the names under which KEDA's scalers take the load that one replica is for.
var kedaTargetKeys = []string{
	"threshold", "queueLength", "lagThreshold", "listLength", "targetValue", "targetMetricValue", "targetQueryValue",
	"queryValue", "messageCount", "shardCount", "pendingEntriesCount", "value",
}

// kedaDefaultTargets are those of the scalers that need none to be given.
var kedaDefaultTargets = map[string]string{"aws-sqs-queue": "5", "kafka": "10", "apache-kafka": "10", "redis": "5"}

// kedaHPA gives the HPA that KEDA makes for a ScaledObject. A paused one has none.
func (o *Object) kedaHPA(v tree.Value, _ Set) []*Object {
	spec, annotations := v.Get("spec"), v.Get("metadata", "annotations")
	target := spec.Need("scaleTargetRef", "{name: web}")
	if annotations.Get(kedaPaused).Text == "true" || annotations.Get(kedaPausedReplicas).Given() || !target.Given() {
		return nil
	}
	least, most := spec.Get("minReplicaCount").Int(0, MaxPods, 0), spec.Get("maxReplicaCount").Int(1, MaxPods, kedaMaxReplicas)
	if least > most {
		spec.Get("minReplicaCount").Fail("%d is above maxReplicaCount, %d; lower the first or raise the second", least, most)
		return nil
	}
	var notes Notes
	var metrics []*tree.Node
	loads := map[string]*cluster.Load{}
	for _, trigger := range spec.Need("triggers", "[{type: cpu, metricType: Utilization, metadata: {value: '60'}}]").List() {
		metrics = append(metrics, o.kedaMetric(trigger, loads, &notes))
	}
	config := spec.Get("advanced", "horizontalPodAutoscalerConfig")
	hpa := literal(spec, "{minReplicas: %d, maxReplicas: %d}", max(least, 1), most).
		With(withFields(literal(target, "{kind: Deployment}"), target, "kind", "name"), "scaleTargetRef").
		With(listAt(spec, metrics...), "metrics")
	made := o.make(v, "HorizontalPodAutoscaler", cmp.Or(config.Get("name").Text, "keda-hpa-"+o.Name), withFields(hpa, config, "behavior"))
	if made == nil {
		return nil
	}
	if least == 0 || spec.Get("idleReplicaCount").Given() {
		notes.WarnOf(o.Ref(), "KEDA's scaling to zero is not modelled, so these keep at least one pod even when idle: %s.")
	}
	if spec.Get("advanced", "scalingModifiers").Given() {
		notes.WarnOf(o.Ref(), "KEDA's scalingModifiers are not modelled, so each trigger counts by itself: %s.")
	}
	made.HPA.ScaledObject = o.Name
	made.Loads, made.Warnings, made.Assumptions = loads, append(made.Warnings, notes.Warnings...), notes.Assumptions
	return []*Object{made}
}

// kedaMetric turns a trigger into a metric, named after the trigger or else its type. A cron trigger also adds its load.
func (o *Object) kedaMetric(trigger tree.Value, loads map[string]*cluster.Load, notes *Notes) *tree.Node {
	scaler, metadata := trigger.Need("type", "cpu").Word(), trigger.Get("metadata")
	metricType := trigger.Get("metricType").OneOf("Utilization", "AverageValue", "Value")
	if scaler == cluster.CPULoad || scaler == cluster.MemoryLoad {
		return kedaResourceMetric(scaler, cmp.Or(metricType, metadata.Get("type").Text), metadata)
	}
	name := cmp.Or(trigger.Get("name").Text, scaler)
	target := tree.Word(trigger.Node, cmp.Or(kedaDefaultTargets[scaler], "1"))
	switch i := slices.IndexFunc(kedaTargetKeys, func(key string) bool { return metadata.Get(key).Given() }); {
	case scaler == "cron":
		if loads[name] != nil {
			name += "-" + strconv.Itoa(len(loads)+1)
		}
		if load := cronLoad(metadata); load != nil {
			loads[name] = load
		}
	case i >= 0 && tree.Unfilled(metadata.Get(kedaTargetKeys[i]).Text) == "":
		target = metadata.Get(kedaTargetKeys[i]).Node
	case i >= 0 || kedaDefaultTargets[scaler] == "":
		notes.AssumeOf(o.Ref()+" ("+name+")",
			"The target of these KEDA triggers is not known, so their load under `demand` is a number of replicas: %s.")
	}
	metric := literal(trigger, "{type: External, external: {metric: {name: %q}}}", name)
	if metricType == "Value" {
		return metric.With(literal(trigger, "{type: Value}").With(target, "value"), "external", "target")
	}
	return metric.With(literal(trigger, "{type: AverageValue}").With(target, "averageValue"), "external", "target")
}

func kedaResourceMetric(resource, metricType string, metadata tree.Value) *tree.Node {
	value := metadata.Need("value", `"60"`)
	target := literal(value, "{type: AverageValue}").With(value.Node, "averageValue")
	if metricType != "AverageValue" {
		target = literal(value, "{type: Utilization, averageUtilization: %d}", value.Int(1, 1<<31-1, 1))
	}
	source := literal(value, "{name: %s}", resource).With(target, "target")
	if container := metadata.Get("containerName"); container.Given() {
		return literal(value, "{type: ContainerResource}").With(source.With(container.Node, "container"), "containerResource")
	}
	return literal(value, "{type: Resource}").With(source, "resource")
}

// cronLoad is the replicas that a cron trigger asks for through the week. It is nil for one that does not repeat weekly.
func cronLoad(metadata tree.Value) *cluster.Load {
	const week = 7 * 24 * time.Hour
	start, end := readSchedule(metadata.Need("start", `"0 8 * * 1-5"`)), readSchedule(metadata.Need("end", `"0 18 * * 1-5"`))
	replicas := metadata.Need("desiredReplicas", `"10"`).Int(0, MaxPods, 0)
	load := &cluster.Load{Period: week, Zone: metadata.Need("timezone", "Europe/Berlin").TimeZone()}
	if !repeatsWeekly(start) || !repeatsWeekly(end) {
		return nil
	}
	monday := time.Date(2001, time.January, 1, 0, 0, 0, 0, time.UTC) // any Monday would do
	for at := monday; at.Before(monday.Add(week)); {
		point, next := cluster.LoadPoint{At: at.Sub(monday)}, start.Next(at)
		if ends := end.Next(at); ends.Before(next) { // the window is open
			point.Value, next = float64(replicas), ends
		}
		load.Points, at = append(load.Points, point), next
	}
	return load
}

func repeatsWeekly(schedule cron.Schedule) bool {
	const everyDay, everyMonth = 1<<32 - 2, 1<<13 - 2 // a bit for each, from 1
	s, ok := schedule.(*cron.SpecSchedule)
	return ok && s.Dom&everyDay == everyDay && s.Month&everyMonth == everyMonth
}

// scaleForKEDA does what KEDA does without the HPA: it wakes a workload that has no replicas, and holds a paused one.
func scaleForKEDA(objects Catalog, scaledObject *Object, faults *tree.Faults) {
	v := scaledObject.Value(faults)
	ref, annotations := v.Get("spec", "scaleTargetRef"), v.Get("metadata", "annotations")
	target := objects[kinds.Ref(cmp.Or(ref.Get("kind").Text, "Deployment"), scaledObject.Namespace, ref.Get("name").Text)]
	if target == nil || !target.OfKind().Scalable() {
		return // the HPA is left out with a warning
	}
	if held := annotations.Get(kedaPausedReplicas); held.Given() {
		replicas := int(held.Int(0, MaxPods, 0))
		put(objects, target.Scaled(target.WithReplicas(replicas, held.Node), replicas))
	} else if target.Workload.Replicas == 0 && annotations.Get(kedaPaused).Text != "true" {
		put(objects, target.Scaled(target.WithReplicas(1, ref.Node), 1))
	}
}
