// Package schema describes the Scenario document to editors, as a JSON Schema.
//
// It knows each field's name and form. Whatever depends on the manifests or on
// another field is left to the loader, to which the tests hold this package.
package schema

import (
	"bytes"
	"encoding/json"
	"math"
	"slices"

	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/models/cluster"
)

const (
	apiVersion = "driftsim/v1"
	maxNodes   = 10_000
	maxPods    = 250_000
)

// JSON returns the schema. It passes any document that is not a Scenario, since
// a file may hold manifests beside one.
func JSON() ([]byte, error) {
	has := func(key, value string) node {
		return node{Type: []string{"object"}, Properties: fields{key: oneOf("", value)}, Required: []string{key}}
	}
	return encode(&node{
		Dialect: "http://json-schema.org/draft-07/schema#",
		Title:   "driftsim Scenario",
		Properties: fields{
			"apiVersion": {Examples: []string{apiVersion}},
			"kind":       {Examples: []string{"Scenario"}},
		},
		If:   &node{AnyOf: []node{has("apiVersion", apiVersion), has("kind", "Scenario")}},
		Then: new(scenario()),
	})
}

func encode(n *node) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetIndent("", " ")
	err := encoder.Encode(n)
	return out.Bytes(), err
}

func scenario() node {
	return object("What happens to the manifests, and what is expected of the result.", fields{
		"apiVersion":        oneOf("The version of this format.", apiVersion),
		"kind":              oneOf("Several Scenarios merge, the later winning.", "Scenario"),
		"name":              text("Shown in results. Default: the file's name."),
		"start":             text("The calendar time of 0s, which schedules read: RFC 3339, or a date.", "2026-01-05T00:00:00Z"),
		"timeout":           duration("The run stops once settled, and at the latest here. Excludes duration."),
		"duration":          duration("Run exactly this long. Excludes timeout."),
		"seed":              whole("The seed of the first run.", 0, math.MaxInt64),
		"manifests":         list("Files and folders to read, relative to this file.", text("")),
		"podAges":           oneOf("mixed: unrelated to nodes, as after a deploy. byNode: as after a node rollout.", "mixed", "byNode"),
		"cloud":             cloud(),
		"nodes":             startingNodes(),
		"workloads":         workloads(),
		"karpenter":         karpenter(),
		"clusterAutoscaler": clusterAutoscaler(),
		"demand":            demand(),
		"events":            events(),
		"sweep":             sweep(),
		"expect":            expect(),
	}, "apiVersion", "kind")
}

func startingNodes() node {
	return list("The nodes at 0s. Without any, the cluster starts as its autoscaler would build it.", object("Nodes that are alike.", fields{
		"nodePool":     text("The NodePool that owns them. Needs instanceType."),
		"nodeGroup":    text("The node group that owns them, in place of nodePool."),
		"instanceType": instanceType("Their instance type."),
		"capacityType": capacityType("Default: what a launch would choose."),
		"zone":         zone("Default: spread over the zones that are allowed."),
		"count":        whole("How many. Default: 1.", 0, maxNodes),
		"age":          duration("How long ago they were launched."),
		"pods":         mapping("The pods on each node, such as {deployment/web: 4}.", listedPods()),
		"allocatable":  allocatable(),
		"labels":       labels("Labels beyond those of a new node."),
		"taints":       taints("Taints beyond those of a new node."),
		"cordoned":     flag("They take no new pods."),
		"failed":       oneOf("They are broken, and stay so.", "notReady", "unreachable"),
		"drifted":      flag("They have already drifted from their NodePool."),
		"doNotDisrupt": flag("They have the annotation karpenter.sh/do-not-disrupt."),
	}))
}

func listedPods() node {
	age := duration("The age of one pod, or {age, count, ordinal, ready}.")
	some := object("", fields{
		"age":     duration("How long ago they were created."),
		"count":   whole("How many. Default: 1.", 0, maxPods),
		"ready":   flag("false for pods that are unhealthy, as the workload's entry says, or else starting."),
		"ordinal": whole("The number of a StatefulSet's pod.", 0, maxPods),
	})
	age.Type, age.Properties, age.Others = append(age.Type, "object"), some.Properties, some.Others
	n := whole("A count, or a list of the pods' ages.", 0, maxPods)
	n.Type, n.Items = append(n.Type, "array"), &age
	return n
}

func allocatable() node {
	resources := fields{}
	for _, name := range []string{"cpu", "memory", "ephemeral-storage"} {
		resources[name] = quantity("What pods may request of one node.")
	}
	for _, name := range []string{"pods", "nvidia.com/gpu", "amd.com/gpu", "aws.amazon.com/neuron", "habana.ai/gaudi"} {
		resources[name] = whole("How many one node has.", 1, 10_000)
	}
	return object("Resources that differ from those of a new node of the type.", resources)
}

func labels(about string) node { return mapping(about, text("").orNull()) }
func taints(about string) node { return list(about, object("", taint(), "key", "effect")) }

func workloads() node {
	return list("What manifests cannot say of a workload. Later entries win, field by field.", object("", fields{
		"target":         target(`A workload, or "*" for all.`),
		"imagePull":      distribution("From the pod's binding until its containers start, init containers included."),
		"startup":        distribution("From the containers' start until they answer probes."),
		"readinessGates": distribution("From passing the probes until Ready."),
		"warmup":         distribution("From started and Ready until warm."),
		"preStop":        duration("How long the preStop hook takes. Default: the sleep in the manifest."),
		"shutdown":       distribution("From SIGTERM until exit."),
		"runTime":        distribution("From the start of a Job's containers until they succeed."),
		"minAvailable":   percentage("The share of the replicas that should stay warm."),
		"unhealthy":      unhealthy(),
	}, "target"))
}

func unhealthy() node {
	counts := fields{}
	for _, reason := range cluster.Reasons {
		counts[string(reason)] = whole("How many pods.", 0, maxPods)
	}
	return object("The pods that are never Ready, by reason. The replacement of one is as broken.", counts)
}

func demand() node {
	return list("Load on workloads, and Jobs that arrive.", object("Give one of constant, steps, daily, weekly and csv.", fields{
		"target":   target("A Deployment, StatefulSet, Job or CronJob."),
		"metric":   text("cpu (the default), memory, jobsPerHour, or the name of an HPA's metric.", "cpu", "memory", "jobsPerHour"),
		"cpuEach":  quantity("The CPU that one unit of the load takes."),
		"times":    quantity("Multiplies the load."),
		"between":  oneOf("What the load does between two points.", "ramp", "hold"),
		"timeZone": text("The clocks of daily, weekly, or a file's times that have no offset.", "Europe/Berlin"),
		"column":   text("The heading of the file's column to read."),
		"constant": quantity("A load that never changes."),
		"steps":    mapping("The load by time of the run, such as {0s: 4, 10m: 12}.", quantity("")),
		"daily":    mapping(`The load by time of day, such as {"04:00": 4, "14:00": 12}.`, quantity("")),
		"weekly":   mapping(`The load by time of the week, such as {"Mon 04:00": 4, "Wed 14:00": 12}.`, quantity("")),
		"csv":      text("A file of times and values, relative to this one."),
	}, "target"))
}

func sweep() node {
	axis := mapping("A list of values for this path, or named variants, each with its settings.", mapping("Settings, as path: value.", node{}).orNull())
	axis.Type = append(axis.Type, "array")
	return object("The settings that `driftsim sweep` compares.", fields{
		"budget":   oneOrList("Values of karpenter.budget.", budget("")),
		"interval": oneOrList("Values of karpenter.driftInterval.", duration("")),
		"vary":     mapping("Other axes, by the path of a setting or by a name of your own.", axis.orNull()),
		"seeds":    whole("Runs for each cell.", 1, 1_000),
		"chart":    oneOrList("The measures to chart, as MEASURE, MEASURE:WORKLOAD or MEASURE@AXIS.", text("", "costUSD")),
	})
}

func measures() []string {
	return slices.Concat(spec.SummaryMeasures, spec.WorkloadMeasures, spec.JobMeasures)
}

func expect() node {
	limit := func(about string) node {
		return written("A number or, for a measure in seconds, a duration.", `-?`+decimal+`|`+durationPattern).described(about)
	}
	return list("Checks on the result. If one fails, the exit status is 1.", object("Give min, max or both.", fields{
		"measure":  oneOf("What is checked.", slices.Compact(slices.Sorted(slices.Values(measures())))...),
		"workload": text("Whose measure it is, as namespace/name or job/name. Default: the whole run's.", "default/web"),
		"stat":     oneOf("The statistic over the seeds. Without it, every seed must pass.", spec.Stats...),
		"min":      limit("The lowest value that passes."),
		"max":      limit("The highest value that passes."),
	}, "measure"))
}
