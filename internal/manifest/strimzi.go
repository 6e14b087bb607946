package manifest

import (
	"slices"
	"strconv"

	"github.com/driftsim/driftsim/internal/tree"
)

// kafkaOf returns the Kafka that a KafkaNodePool belongs to, or nil.
func kafkaOf(pool *Object, in Set) *Object {
	return in.Find("Kafka", pool.Namespace, pool.Value(nil).Get("metadata", "labels", "strimzi.io/cluster").Text)
}

// kafkaCluster gives what Strimzi makes for a Kafka, but for the pods of its node pools.
func (o *Object) kafkaCluster(v tree.Value, in Set) (made []*Object) {
	spec := v.Get("spec")
	kafka := spec.Need("kafka", "{listeners: []}")
	var brokers int64
	pools := slices.DeleteFunc(slices.Clone(in.All("KafkaNodePool", o.Namespace)), func(pool *Object) bool { return kafkaOf(pool, in) != o })
	for _, pool := range pools {
		brokers += pool.Value(v.Faults()).Get("spec", "replicas").Int(0, MaxPods, 0)
	}
	if len(pools) == 0 {
		if !kafka.Get("replicas").Given() {
			kafka.Fail("has no replicas, and no KafkaNodePool of the input has the label strimzi.io/cluster: %s; add its pools", o.Name)
		}
		brokers = kafka.Get("replicas").Int(0, MaxPods, 0)
		made = append(made, o.makeWorkload(v, o.strimziPodSet("kafka", kafka)))
	}
	made = append(made, o.strimziPDB(v, "kafka", kafka, brokers))

	if zookeeper := spec.Get("zookeeper"); zookeeper.Given() {
		ensemble := o.strimziPodSet("zookeeper", zookeeper)
		made = append(made, o.makeWorkload(v, ensemble), o.strimziPDB(v, "zookeeper", zookeeper, ensemble.replicas))
	}
	if entity := spec.Get("entityOperator"); entity.Get("topicOperator").Given() || entity.Get("userOperator").Given() {
		made = append(made, o.strimziDeployment(v, "entity-operator", entity, entity.Get("topicOperator"), entity.Get("userOperator")))
	}
	if cruiseControl := spec.Get("cruiseControl"); cruiseControl.Given() {
		made = append(made, o.strimziDeployment(v, "cruise-control", cruiseControl, cruiseControl))
	}
	if exporter := spec.Get("kafkaExporter"); exporter.Given() {
		made = append(made, o.strimziDeployment(v, "kafka-exporter", exporter, exporter))
	}
	return made
}

// kafkaNodePool gives the pods of a pool. What the pool leaves out, it takes from its Kafka.
func (o *Object) kafkaNodePool(v tree.Value, in Set) []*Object {
	kafka := kafkaOf(o, in)
	if kafka == nil {
		return nil // Link tells of it
	}
	spec := v.Get("spec")
	spec.Need("replicas", "3")
	inherited := withFields(literal(spec, "{}"), kafka.Value(nil).Get("spec", "kafka"), "resources", "template", "readinessProbe")
	spec.Node = withFields(inherited, spec, "replicas", "storage", "resources", "template")
	pods := kafka.strimziPodSet("kafka", spec)
	pods.name, pods.labels["strimzi.io/pool-name"] = kafka.Name+"-"+o.Name, o.Name
	for _, role := range []string{"broker", "controller"} {
		has := slices.ContainsFunc(v.Get("spec", "roles").List(), func(given tree.Value) bool { return given.Text == role })
		pods.labels["strimzi.io/"+role+"-role"] = strconv.FormatBool(has)
	}
	return []*Object{o.makeWorkload(v, pods)}
}

// strimziSelector selects all the pods of one component of a Kafka, in whichever pool.
func (o *Object) strimziSelector(component string) map[string]string {
	return map[string]string{"strimzi.io/cluster": o.Name, "strimzi.io/kind": "Kafka", "strimzi.io/name": o.Name + "-" + component}
}

// strimziWorkload has a container for each of the given specs that is not null.
func (o *Object) strimziWorkload(component string, spec tree.Value, containerSpecs ...tree.Value) operatorWorkload {
	var containers []*tree.Node
	for i, given := range containerSpecs {
		if given.Given() {
			container := literal(given, "{name: %s-%d, readinessProbe: {initialDelaySeconds: 15}}", component, i)
			containers = append(containers, withFields(container, given, "resources", "readinessProbe"))
		}
	}
	labels := o.strimziSelector(component)
	labels["strimzi.io/component-type"], labels["app.kubernetes.io/name"], labels["app.kubernetes.io/instance"] = component, component, o.Name
	template := spec.Get("template", "pod")
	return operatorWorkload{
		name: o.Name + "-" + component, labels: labels, metadata: template.Get("metadata"),
		pod: withFields(literal(spec, "{}"), template, podPlacement...).With(listAt(spec, containers...), "containers"),
	}
}

// strimziPodSet runs as a StatefulSet: a StrimziPodSet also makes each pod again under its name, with its volumes.
func (o *Object) strimziPodSet(component string, spec tree.Value) operatorWorkload {
	w := o.strimziWorkload(component, spec, spec)
	w.kind, w.replicas = "StatefulSet", spec.Get("replicas").Int(0, MaxPods, 0)
	storage := spec.Get("storage")
	for _, volume := range append(storage.Get("volumes").List(), storage) {
		if volume.Get("type").OneOf("ephemeral", "persistent-claim", "jbod") == "persistent-claim" {
			w.claims = append(w.claims, claimOfClass(volume.Get("class")))
		}
	}
	return w
}

func (o *Object) strimziDeployment(v tree.Value, component string, spec tree.Value, containerSpecs ...tree.Value) *Object {
	w := o.strimziWorkload(component, spec, containerSpecs...)
	w.kind, w.replicas = "Deployment", 1
	return o.makeWorkload(v, w)
}

// strimziPDB turns maxUnavailable into minAvailable, as Strimzi does for pods that no built-in controller counts.
func (o *Object) strimziPDB(v tree.Value, component string, spec tree.Value, replicas int64) *Object {
	unavailable := spec.Get("template", "podDisruptionBudget", "maxUnavailable").Int(0, MaxPods, 1)
	return o.makePDB(v, o.Name+"-"+component, max(replicas-unavailable, 0), o.strimziSelector(component))
}
