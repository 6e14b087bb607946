package diagnose

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/samber/lo"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/karpenter"
	"github.com/driftsim/driftsim/sim/internal/amend"
	"github.com/driftsim/driftsim/sim/result"
)

// remedy is why a blocker lasts and what would lift it. Its text is empty for one that time alone lifts.
type remedy struct {
	text  string
	edits []amend.Edit
	// follows marks a blocker that only follows from another finding, which is the one to mend.
	follows bool
}

// explain adds the finding for a blocker.
func (d *diagnosis) explain(cause cluster.Cause, object string) {
	r := d.remedy(cause, object)
	f := Finding{Cause: cause, Object: object, Text: r.text, Edits: r.edits}
	if r.text != "" && !r.follows {
		f.Harm, f.Cost.Seconds = result.HarmStuck, d.waited(cause, object)
		d.addEndlessDrains(&f)
	}
	d.findings = append(d.findings, f)
}

func (d *diagnosis) remedy(cause cluster.Cause, object string) remedy {
	kind, name, _ := strings.Cut(object, "/")
	switch cause {
	case cluster.ByBudget, cluster.BySchedule, cluster.ByInterval:
		return d.budgetRemedy(d.Fleet.Pool(name))
	case cluster.ByPDB:
		// A PDB that has been deleted needs no remedy.
		if pdb := d.pdb(object); pdb != nil {
			return d.pdbRemedy(pdb)
		}
	case cluster.ByDoNotDisrupt:
		if kind == "nodepool" {
			return d.protectedNodesRemedy(name)
		}
		if workload := d.Workload(object); workload != nil {
			return d.protectedPodsRemedy(workload)
		}
	case cluster.ByCapacity:
		return remedy{edits: d.capacityEdits(name), text: fmt.Sprintf(
			"EC2 has no capacity, or the account no quota, for what NodePool %s asks. "+
				"Allow more instance types, zones or capacity types, or raise the quota.", name)}
	case cluster.ByThrottling:
		return remedy{text: fmt.Sprintf("EC2 throttles the launches of NodePool %s. "+
			"Ask AWS for a higher CreateFleet rate, or lower the budget.", name)}
	case cluster.ByUnhealthy:
		return remedy{edits: d.largerBudget(name), text: fmt.Sprintf(
			"Nodes that are not Ready use up the budget of NodePool %s, "+
				"and Karpenter does not remove them. Delete them or raise the budget.", name)}
	case cluster.ByLimits:
		return d.limitsRemedy(d.Fleet.Pool(name))
	case cluster.ByUnschedulable:
		if id := d.fullReservation(name); id != "" {
			return remedy{text: fmt.Sprintf("The capacity reservation %s is full, and drift launches each replacement first. "+
				"Add an instance to the reservation, or let NodePool %s fall back on on-demand.", id, name)}
		}
	case cluster.ByStartupTaint:
		if slices.ContainsFunc(d.Joined, func(n *cluster.Node) bool { return d.Fleet.Cloud.KeepsTaint(n, name) }) {
			return remedy{edits: d.startupTaintEdits(name), text: fmt.Sprintf(
				"Nothing removes the startup taint %s from new nodes. "+
					"Run the agent that should, or drop the taint from startupTaints.", name)}
		}
	case cluster.ByRegistration:
		return remedy{edits: d.registrationEdits(), text: fmt.Sprintf(
			"New nodes of NodePool %s do not register within 15m, so Karpenter ends them and launches more. "+
				"Go back to an AMI that works, or make nodes join sooner (cloud.latency.register).", name)}
	}
	return remedy{}
}

// waited is the time that the rollout spent on a blocker.
func (d *diagnosis) waited(cause cluster.Cause, object string) float64 {
	return lo.SumBy(d.run.Waits, func(w result.Wait) float64 {
		return lo.Ternary(w.Cause == string(cause) && w.Object == object, w.Seconds, 0)
	})
}

// explainHeldNodes names all that will keep a node which is to go. The blockers miss some of it: they cover only
// outdated nodes, and Karpenter stops at the first reason that it finds for each.
func (d *diagnosis) explainHeldNodes() {
	var blocks []cluster.Block
	for n := range d.Fleet.Claims {
		if draining(n) {
			blocks = append(blocks, n.DrainBlock)
		}
		if n.Outdated && d.Fleet.Pool(n.Pool).Object.Spec.Template.Spec.TerminationGracePeriod == nil {
			blocks = append(blocks, d.lastingBlocks(n)...)
		}
	}
	for _, b := range cluster.RankBlocks(blocks) {
		known := slices.Contains(d.run.Blockers, result.Blocker{Cause: string(b.Cause), Object: b.Object})
		if !known && d.remedy(b.Cause, b.Object).text != "" {
			d.explain(b.Cause, b.Object)
		}
	}
}

// lastingBlocks are the PDBs and annotations that keep a node's pods in place even when all is well.
func (d *diagnosis) lastingBlocks(n *cluster.Node) (blocks []cluster.Block) {
	for _, p := range n.Pods {
		w := p.Workload
		if p.Terminating || w.Daemon() || w.Kind == cluster.Job || karpenter.StaysThroughDrain(w) {
			continue
		}
		if d.Fleet.Protection(w) == engine.Never {
			blocks = append(blocks, cluster.Block{Cause: cluster.ByDoNotDisrupt, Object: w.Ref()})
		}
		if len(w.PDBs) > 1 || len(w.PDBs) == 1 && w.PDBs[0].Allowed == 0 && w.PDBs[0].Desired >= replicasUnder(w.PDBs[0]) {
			blocks = append(blocks, cluster.Block{Cause: cluster.ByPDB, Object: w.PDBs[0].Ref()})
		}
	}
	return blocks
}

func draining(n *cluster.Node) bool {
	return n.Reached(cluster.ClaimDeleting) && !n.Reached(cluster.Drained) && n.DrainBlock.Cause != ""
}

// addEndlessDrains tells of the expired nodes whose drain a finding holds, and that no grace period will end.
func (d *diagnosis) addEndlessDrains(f *Finding) {
	var pools []string
	nodes, since := 0, d.Now()
	for n := range d.Fleet.Claims {
		held := draining(n) && n.DrainBlock == cluster.Block{Cause: f.Cause, Object: f.Object}
		if held && n.ExpiresAt <= d.Now() && d.Fleet.Pool(n.Pool).Object.Spec.Template.Spec.TerminationGracePeriod == nil {
			nodes, since, pools = nodes+1, min(since, max(n.ExpiresAt, 0)), append(pools, n.Pool)
			f.Cost.DollarsPerHour += n.Price
		}
	}
	if nodes == 0 {
		return
	}
	f.Cost.Seconds = max(f.Cost.Seconds, (d.Now() - since).Seconds())
	f.Text = fmt.Sprintf("%s expired, the first at %s, and cannot finish draining: "+
		"no terminationGracePeriod ends the wait. %s",
		english.Plural(nodes, "node", ""), units.Rounded(since.Seconds()), f.Text)
	f.Edits = append(f.Edits, gracePeriodEdit(lo.Uniq(pools), 60))
}

// nameWhatHolds keeps a stuck run from having no finding, where its remedies are all that is known.
func (d *diagnosis) nameWhatHolds() {
	unfinished := d.run.Outcome == result.Stuck || d.run.Outcome == result.Timeout
	if !unfinished || slices.ContainsFunc(d.findings, Finding.Holds) {
		return
	}
	for i, f := range d.findings {
		if f.Harm == "" && f.Cause != "" && f.Text != "" {
			d.findings[i].Harm, d.findings[i].Cost.Seconds = result.HarmStuck, d.waited(f.Cause, f.Object)
		}
	}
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
