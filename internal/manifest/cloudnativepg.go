package manifest

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/internal/tree"
)

// The defaults of a CloudNativePG Cluster, in seconds.
const (
	postgresStartDelay  = 3600
	postgresStopDelay   = 1800
	postgresProbePeriod = 10
)

// postgresInstances gives the pods and PDBs of a CloudNativePG Cluster. The primary and the replicas are two
// StatefulSets, since a PDB selects each by its role. They keep their roles: no switchover is modelled.
func (o *Object) postgresInstances(v tree.Value, _ Set) (made []*Object) {
	spec := v.Get("spec")
	if v.Get("metadata", "annotations", "cnpg.io/hibernation").Text == "on" {
		return nil
	}
	instances := spec.Get("instances").Int(1, MaxPods, 1)
	inRole := func(role string) map[string]string {
		return map[string]string{"cnpg.io/cluster": o.Name, "cnpg.io/instanceRole": role}
	}
	add := func(role string, replicas int64) {
		labels := inRole(role)
		labels["cnpg.io/podRole"], labels["role"] = "instance", role
		made = append(made, o.makeWorkload(v, operatorWorkload{
			kind: "StatefulSet", name: o.Name + "-" + role, replicas: replicas, labels: labels,
			metadata: spec.Get("inheritedMetadata"), pod: o.postgresPod(spec), claims: postgresClaims(spec),
		}))
	}
	add("primary", 1)
	if instances > 1 {
		add("replica", instances-1)
	}
	if enabled := spec.Get("enablePDB"); enabled.Given() && !enabled.Bool() {
		return made
	}
	made = append(made, o.makePDB(v, o.Name+"-primary", 1, inRole("primary")))
	if instances >= 3 {
		made = append(made, o.makePDB(v, o.Name, instances-2, inRole("replica")))
	}
	return made
}

func (o *Object) postgresPod(spec tree.Value) *tree.Node {
	failures := (spec.Get("startDelay").Int(1, 100_000, postgresStartDelay) + postgresProbePeriod - 1) / postgresProbePeriod
	container := literal(spec, "{name: postgres, startupProbe: {periodSeconds: %d, failureThreshold: %d}, "+
		"readinessProbe: {periodSeconds: %[1]d}}",
		postgresProbePeriod, failures)
	pod := literal(spec, "{terminationGracePeriodSeconds: %d}", spec.Get("stopDelay").Int(0, maxSeconds, postgresStopDelay)).
		With(listAt(spec, withFields(container, spec, "resources")), "containers").
		With(o.postgresAffinity(spec.Get("affinity")), "affinity")
	pod = withFields(pod, spec, "topologySpreadConstraints", "priorityClassName", "schedulerName")
	return withFields(pod, spec.Get("affinity"), "nodeSelector", "tolerations")
}

// postgresAffinity adds to the user's rules the operator's own, which keeps the instances apart.
func (o *Object) postgresAffinity(v tree.Value) *tree.Node {
	affinity := withFields(literal(v, "{}"), v, "nodeAffinity").
		With(v.Get("additionalPodAffinity").Node, "podAffinity").
		With(v.Get("additionalPodAntiAffinity").Node, "podAntiAffinity")
	if enabled := v.Get("enablePodAntiAffinity"); enabled.Given() && !enabled.Bool() {
		return affinity
	}
	term := literal(v, "{topologyKey: %q, labelSelector: {matchLabels: {cnpg.io/cluster: %q, cnpg.io/podRole: instance}}}",
		cmp.Or(v.Get("topologyKey").Text, corev1.LabelHostname), o.Name)
	strength := required
	if v.Get("podAntiAffinityType").OneOf("preferred", "required") != "required" {
		strength, term = preferred, literal(v, "{weight: 100}").With(term, "podAffinityTerm")
	}
	terms := append([]*tree.Node{term}, v.Get("additionalPodAntiAffinity", strength).Items...)
	return affinity.With(listAt(v, terms...), "podAntiAffinity", strength)
}

func postgresClaims(spec tree.Value) []*tree.Node {
	claimFor := func(storage tree.Value) *tree.Node {
		if class := storage.Get("storageClass"); class.Given() {
			return claimOfClass(class)
		}
		return claimOfClass(storage.Get("pvcTemplate", "storageClassName"))
	}
	claims := []*tree.Node{claimFor(spec.Get("storage"))}
	if wal := spec.Get("walStorage"); wal.Given() {
		claims = append(claims, claimFor(wal))
	}
	return claims
}
