package tune

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/models/karpenter"
	"github.com/driftsim/driftsim/sim/internal/freeze"
	"github.com/driftsim/driftsim/sim/internal/measure"
)

// pacing is how fast one NodePool may drift.
type pacing struct {
	budget string // "" leaves the pool's budget and interval as they are
	karpenter.Openings
	freeze []karpv1.Budget
}

func limitsDrift(b karpv1.Budget) bool {
	return karpenter.Covers(b, karpv1.DisruptionReasonDrifted) && !karpenter.Blocks(b)
}

// standingBudget is the drift budget that a pool has at all hours. It is "" if there is none, or several.
func standingBudget(written []karpv1.Budget) string {
	standing := lo.Filter(written, func(b karpv1.Budget, _ int) bool { return limitsDrift(b) && b.Schedule == nil })
	if len(standing) != 1 {
		return ""
	}
	return strings.TrimLeft(standing[0].Nodes, "0") // the CRD lets leading zeros through, which a setting does not
}

// budgetsFor gives a pool's budgets under a pacing. Those for other reasons stay, and so do those that block drift
// or that tighten a standing budget in some hours. An interval that the pool had is replaced, and so is an earlier
// tuning's freeze if there is a new one.
func budgetsFor(s *spec.Scenario, written []karpv1.Budget, p pacing) []karpv1.Budget {
	if len(p.freeze) > 0 {
		written = freeze.Without(written)
	}
	if p.budget == "" {
		return slices.Concat(written, p.freeze)
	}
	budgets, _ := karpenter.WithoutOpenings(written)
	if standing := standingBudget(budgets); standing != p.budget {
		var tighter []karpv1.Budget
		if standing != "" {
			tighter, budgets = lo.FilterReject(budgets, func(b karpv1.Budget, _ int) bool {
				return limitsDrift(b) && b.Schedule != nil
			})
		}
		settings := karpenter.Settings{DriftBudget: p.budget, Behavior: s.Karpenter.Behavior}
		budgets = append(settings.Budgets(budgets), tighter...)
	}
	return slices.Concat(budgets, p.freeze, p.Budgets())
}

// settingsFor gives the --set values that pace a pool, wherever the scenario writes it out.
func settingsFor(s *spec.Scenario, pool string, p pacing) (settings []string) {
	asJSON := func(budgets []karpv1.Budget) string { return string(lo.Must(json.Marshal(measure.AsWritten(budgets)))) }
	written := writtenBudgets(s, pool)
	if paced := asJSON(budgetsFor(s, written, p)); paced != asJSON(written) {
		settings = append(settings, poolPrefix(pool)+"spec.disruption.budgets="+paced)
	}
	for _, e := range s.Events {
		applied, _ := e.Action.(spec.Apply)
		if applied.PoolPaths[pool] == "" {
			continue
		}
		disruption := poolNamed(applied.Objects, pool).Spec.Disruption
		if paced := asJSON(budgetsFor(s, disruption.Budgets, p)); paced != asJSON(disruption.Budgets) {
			// The CRD asks for consolidateAfter beside any budgets, and the event may have left both to their defaults.
			path := applied.PoolPaths[pool] + ".spec.disruption."
			settings = append(settings, path+"budgets="+paced,
				path+"consolidateAfter="+string(lo.Must(json.Marshal(disruption.ConsolidateAfter))))
		}
	}
	return settings
}

func poolNamed(objects *spec.Objects, name string) *karpv1.NodePool {
	pool, _ := lo.Find(objects.NodePools, func(pool *karpv1.NodePool) bool { return pool.Name == name })
	return pool
}

func poolPrefix(pool string) string { return "nodepool/" + pool + ":" }

func writtenBudgets(s *spec.Scenario, pool string) []karpv1.Budget {
	return poolNamed(&s.Objects, pool).Spec.Disruption.Budgets
}

// staggered is the pacing of the nth of several pools that share an interval and take turns in it.
func staggered(budget string, interval time.Duration, nth, pools int) pacing {
	offset := (interval * time.Duration(nth) / time.Duration(pools)).Truncate(time.Minute)
	return pacing{budget: budget, Openings: karpenter.Openings{Interval: interval, Offset: offset}}
}
