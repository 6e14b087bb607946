package manifest

import (
	"maps"
	"slices"
	"strconv"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/driftsim/driftsim/internal/tree"
)

// monitoringKind is what the Prometheus operator makes for one of its kinds. It makes no PDB.
type monitoringKind struct {
	app       string // the main container, and the prefix of the StatefulSet's name
	grace     int    // terminationGracePeriodSeconds
	container string // the main container's defaults, as YAML
}

var (
	prometheus = monitoringKind{
		app: "prometheus", grace: 600,
		container: "{startupProbe: {periodSeconds: 15, failureThreshold: 60}, readinessProbe: {periodSeconds: 5}}",
	}
	alertmanager = monitoringKind{
		app: "alertmanager", grace: 120,
		container: "{resources: {requests: {memory: 200Mi}}, readinessProbe: {initialDelaySeconds: 3, periodSeconds: 5}}",
	}
	thanosRuler = monitoringKind{app: "thanos-ruler", grace: 120, container: "{resources: {requests: {memory: 200Mi}}}"}
)

const (
	configReloader = "{name: config-reloader, resources: {requests: {cpu: 10m, memory: 50Mi}}}"
	shardLabel     = "operator.prometheus.io/shard"
	maxShards      = 1000
)

// statefulSets returns one for each shard.
func (k monitoringKind) statefulSets(o *Object, v tree.Value, _ Set) (made []*Object) {
	spec := v.Get("spec")
	pod := withFields(literal(v, "{terminationGracePeriodSeconds: %d}", k.grace), spec, podPlacement...)
	pod = withFields(pod, spec, "initContainers").With(listAt(v, k.containers(spec)...), "containers")
	var claims []*tree.Node
	if claim := spec.Get("storage", "volumeClaimTemplate", "spec"); claim.Given() && !spec.Get("storage", "emptyDir").Given() {
		claims = append(claims, claim.Node)
	}
	for shard := range max(spec.Get("shards").Int(0, maxShards, 1), 1) {
		name := k.app + "-" + o.Name
		if shard > 0 {
			name += "-shard-" + strconv.FormatInt(shard, 10)
		}
		labels := map[string]string{
			"app.kubernetes.io/name": k.app, "app.kubernetes.io/instance": o.Name,
			"app.kubernetes.io/managed-by": "prometheus-operator", k.app: o.Name,
		}
		if k == prometheus {
			labels["operator.prometheus.io/name"], labels[shardLabel] = o.Name, strconv.FormatInt(shard, 10)
		}
		made = append(made, o.makeWorkload(v, operatorWorkload{
			kind: "StatefulSet", name: name, replicas: spec.Get("replicas").Int(0, MaxPods, 1),
			labels: labels, metadata: spec.Get("podMetadata"), claims: claims,
			pod: pod.With(spreadConstraints(spec.Get("topologySpreadConstraints"), labels), "topologySpreadConstraints"),
		}))
	}
	return made
}

// spreadConstraints fills in the selectors of those that ask for the operator's labels, of one shard or of all.
func spreadConstraints(v tree.Value, labels map[string]string) *tree.Node {
	var constraints []*tree.Node
	for _, given := range v.List() {
		constraint := given.Without("additionalLabelSelectors")
		scope := given.Get("additionalLabelSelectors").OneOf("OnResource", "OnShard")
		for _, key := range slices.Sorted(maps.Keys(labels)) {
			if scope == "OnShard" || scope == "OnResource" && key != shardLabel {
				constraint = constraint.With(tree.Word(given.Node, labels[key]), "labelSelector", "matchLabels", key)
			}
		}
		constraints = append(constraints, constraint)
	}
	return listAt(v, constraints...)
}

// containers are the operator's own, with the user's merged into those of the same name.
func (k monitoringKind) containers(spec tree.Value) []*tree.Node {
	main := literal(spec, "%s", k.container).With(tree.Word(spec.Node, k.app), "name")
	resources := spec.Get("resources")
	requests := withFields(literal(spec, "{}"), tree.Read(main, "", nil).Get("resources", "requests"), "memory")
	requests = withFields(requests, resources.Get("requests"), resources.Get("requests").Keys...)
	main = withFields(main, spec, "resources").With(requests, "resources", "requests")
	if limit := spec.Get("maximumStartupDurationSeconds"); limit.Given() && k == prometheus {
		seconds := limit.Int(60, maxSeconds, 60)
		failures := (seconds + 59) / 60
		probe := literal(limit, "{periodSeconds: %d, failureThreshold: %d}", (seconds+failures-1)/failures, failures)
		main = main.With(probe, "startupProbe")
	}
	containers := []*tree.Node{main, literal(spec, configReloader)}
	if thanos := spec.Get("thanos"); thanos.Given() {
		containers = append(containers, withFields(literal(thanos, "{name: thanos-sidecar}"), thanos, "resources"))
	}
	for _, given := range spec.Get("containers").List() {
		i := slices.IndexFunc(containers, func(c *tree.Node) bool { return tree.Read(c, "", nil).Get("name").Text == given.Get("name").Text })
		if i < 0 {
			containers = append(containers, given.Node)
			continue
		}
		merged, err := jsonpatch.MergePatch(containers[i].JSON(), given.JSON())
		if err != nil {
			given.Fail("%v; write a container", err)
			continue
		}
		containers[i] = tree.FromJSON(merged, given.Node)
	}
	return containers
}
