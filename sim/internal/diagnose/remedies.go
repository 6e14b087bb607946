package diagnose

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/karpenter"
	"github.com/driftsim/driftsim/sim/result"
)

const compareWithPools = "Compare the pods' selectors, tolerations and requests with the pools' requirements, " +
	"taints and limits."

// remedy says what would lift a blocker. It is empty for one that time alone lifts.
func (d *diagnosis) remedy(cause cluster.Cause, object string) string {
	kind, name, _ := strings.Cut(object, "/")
	switch cause {
	case cluster.ByBudget, cluster.BySchedule, cluster.ByInterval:
		return d.budgetRemedy(d.Fleet.Pool(name))
	case cluster.ByPDB:
		// A PDB that has been deleted needs no remedy.
		if pdb, found := lo.Find(d.PDBs, func(pdb *cluster.PDB) bool { return pdb.Ref() == object }); found {
			return d.pdbRemedy(pdb)
		}
	case cluster.ByCapacity:
		return fmt.Sprintf("EC2 has no capacity, or the account no quota, for what NodePool %s asks. "+
			"Allow more instance types, zones or capacity types, or raise the quota.", name)
	case cluster.ByThrottling:
		return fmt.Sprintf("EC2 throttles the launches of NodePool %s. "+
			"Ask AWS for a higher CreateFleet rate, or lower the budget.", name)
	case cluster.ByUnhealthy:
		return fmt.Sprintf("Nodes that are not Ready use up the budget of NodePool %s, "+
			"and Karpenter does not remove them. Delete them or raise the budget.", name)
	case cluster.ByDoNotDisrupt:
		if kind == "nodepool" {
			return fmt.Sprintf("Nodes of NodePool %s have karpenter.sh/do-not-disrupt. "+
				"Remove the annotation from them, and from its template if it is there.", name)
		}
		if workload := d.Workload(object); workload != nil && d.Fleet.Protection(workload) == engine.Never {
			instead := lo.Ternary(d.Fleet.Behavior.IgnoresDoNotDisruptDurations,
				"the NodePool a terminationGracePeriod before its nodes are launched", `it a duration such as "30m"`)
			return fmt.Sprintf(`The pods of %s have karpenter.sh/do-not-disrupt: "true". `+
				`Remove the annotation, or give %s.`, object, instead)
		}
	case cluster.ByLimits:
		if short := d.overLimits(d.Fleet.Pool(name), true); short != "" {
			return fmt.Sprintf("NodePool %s has no room for a replacement: %s.", name, short)
		}
		return fmt.Sprintf("No node that suits the pods of NodePool %s fits in the limits of a pool that could "+
			"launch it. Raise them by the size of one such node.", name)
	case cluster.ByUnschedulable:
		if id := d.fullReservation(name); id != "" {
			return fmt.Sprintf("The capacity reservation %s is full, and drift launches each replacement first. "+
				"Add an instance to the reservation, or let NodePool %s fall back on on-demand.", id, name)
		}
		return fmt.Sprintf("Pods on the old nodes of NodePool %s fit on no other node, "+
			"nor on any that can be launched. %s", name, compareWithPools)
	case cluster.ByStartupTaint:
		if slices.ContainsFunc(d.Joined, func(n *cluster.Node) bool { return d.Fleet.Cloud.KeepsTaint(n, name) }) {
			return fmt.Sprintf("Nothing removes the startup taint %s from new nodes. "+
				"Run the agent that should, or drop the taint from startupTaints.", name)
		}
	case cluster.ByRegistration:
		return fmt.Sprintf("New nodes of NodePool %s do not register within 15m, "+
			"so Karpenter ends them and launches more. "+
			"Go back to an AMI that works, or make nodes join sooner (cloud.latency.register).", name)
	}
	return ""
}

func (d *diagnosis) budgetRemedy(pool *karpenter.Pool) string {
	calendar := karpenter.NewCalendar(d.Scenario.Start, pool.Object.Spec.Disruption.Budgets)
	if schedule := calendar.Broken(); schedule != "" {
		return fmt.Sprintf("Karpenter cannot parse the schedule %q, so NodePool %s has a budget of 0. "+
			"Correct it; a range of days may not wrap, so write sat,sun.", schedule, pool.Name)
	}
	if slices.ContainsFunc(calendar.Ahead(d.Now()), func(s karpenter.Stretch) bool { return !s.Shut() }) {
		return ""
	}
	return fmt.Sprintf(`NodePool %s always has a budget of 0 in force for drift. `+
		`Raise that budget, take Drifted out of its reasons, or give it a schedule that leaves time open.`, pool.Name)
}

func (d *diagnosis) pdbRemedy(pdb *cluster.PDB) string {
	name, replicas, crashing := strings.TrimPrefix(pdb.Ref(), "pdb/"), 0, ""
	for _, workload := range pdb.Workloads {
		if len(workload.PDBs) > 1 {
			return fmt.Sprintf("The pods of %s are under %d PDBs, and Kubernetes evicts no such pod. Keep one.",
				workload.Ref(), len(workload.PDBs))
		}
	}
	if remedy := unhealthyRemedy(pdb); remedy != "" {
		return remedy
	}
	for _, workload := range pdb.Workloads {
		if workload.Daemon() {
			return fmt.Sprintf("PDB %s also selects %s. Narrow its selector.", name, workload.Ref())
		}
		if workload.Kind == cluster.Job && cluster.NeedsScale(&pdb.Manifest.Spec) && len(workload.Pods)+workload.Finished > 0 {
			return fmt.Sprintf("PDB %s selects pods of %s, running or finished. A Job has no replicas to count by, "+
				"so the PDB allows no eviction. Narrow its selector, or give it only a whole number as minAvailable.",
				name, workload.Ref())
		}
		if workload == workload.Latest { // its revisions share the count
			replicas += workload.Wanted
		}
		if d.run.Workloads[workload.Key()].Restarts > 0 {
			crashing = workload.Ref()
		}
	}
	switch {
	case cluster.GuardsPostgresPrimary(pdb.Manifest):
		return fmt.Sprintf("PDB %s keeps a CloudNativePG primary in place, at any number of instances. "+
			"Promote a replica on a new node "+
			"(kubectl cnpg promote), or set enablePDB: false in the Cluster and accept a failover.", name)
	case pdb.Forbids:
		return fmt.Sprintf("PDB %s allows no eviction at any number of replicas. Set maxUnavailable: 1.", name)
	case pdb.Desired >= replicas && pdb.Manifest.Spec.MinAvailable != nil:
		return fmt.Sprintf("PDB %s needs %d Ready of %d, so it allows no eviction. "+
			"Add replicas, or set maxUnavailable: 1 in place of minAvailable.", name, pdb.Desired, replicas)
	case crashing != "":
		return fmt.Sprintf("PDB %s waits for pods of %s, which a probe kills as they start. "+
			"Give them a startupProbe that outlasts the slowest start.", name, crashing)
	case d.run.Outcome == result.Stuck:
		return fmt.Sprintf("PDB %s needs more than %d Ready to allow an eviction, and has %d of %d. "+
			"Get the other pods Ready, or loosen it.", name, pdb.Desired, pdb.Healthy, replicas)
	}
	return ""
}

// overLimits says which of a pool's limits to raise, and to what, for room to launch one more
// node like its largest. Karpenter leaves the outgoing node out of the sum, so a limit that is
// merely reached counts only if tight is set, or if it is a static pool's limit on nodes.
func (d *diagnosis) overLimits(pool *karpenter.Pool, tight bool) string {
	var used, largest cluster.Resources
	nodes := int64(0)
	for _, n := range d.Nodes {
		if n.Pool == pool.Name && n.Reached(cluster.Launched) && !n.Reached(cluster.ClaimDeleting) {
			nodes++
			used.Add(&n.Capacity)
			for r := range largest {
				largest[r] = max(largest[r], n.Capacity[r])
			}
		}
	}
	has, wants := used.List(), largest.List()
	has["nodes"], wants["nodes"] = *resource.NewQuantity(nodes, resource.DecimalSI),
		*resource.NewQuantity(1, resource.DecimalSI)
	var advice []string
	for _, name := range slices.Sorted(maps.Keys(pool.Object.Spec.Limits)) {
		limit, have, want := pool.Object.Spec.Limits[name], has[name], wants[name]
		want.Add(have)
		if have.Cmp(limit) > 0 || (tight || pool.Static()) && want.Cmp(limit) > 0 {
			advice = append(advice, fmt.Sprintf("limits.%s is %s and %s are in use; raise it to %s",
				name, &limit, readable(name, have), readable(name, want)))
		}
	}
	return strings.Join(advice, ", and ")
}

// readable rounds bytes up to whole Gi.
func readable(name corev1.ResourceName, q resource.Quantity) string {
	if name == corev1.ResourceMemory || name == corev1.ResourceEphemeralStorage {
		return fmt.Sprintf("%dGi", (q.Value()+1<<30-1)>>30)
	}
	return q.String()
}

// fullReservation names a reservation of a pool's class that has no room, if the pool allows no other capacity.
func (d *diagnosis) fullReservation(poolName string) string {
	cloud, pool := d.Fleet.Cloud, d.Fleet.Pool(poolName)
	if pool == nil {
		return ""
	}
	choice := cloud.ChoiceFor(nil, pool.ClaimRequirements(), cluster.Resources{})
	if choice.OnDemand || choice.Spot {
		return ""
	}
	for _, r := range cloud.ReservationsOf(pool.Class.Object) {
		if cloud.Occupancy[r.ID] > 0 && cloud.Occupancy.Spare(r) == 0 {
			return r.ID
		}
	}
	return ""
}
