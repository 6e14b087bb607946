package narrative

import (
	"fmt"
	"strconv"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/report/internal/page"
	"github.com/driftsim/driftsim/sim/result"
)

// unprotectedCount says how many workloads a plan makes no promise for.
func unprotectedCount(t *result.Tuning) string {
	if len(t.Unprotected) == 0 {
		return ""
	}
	names := lo.Map(t.Unprotected, func(u result.Unprotected, _ int) string { return u.Workload })
	return fmt.Sprintf("No budget or interval can protect %s; see below.", workloadNames(names))
}

// unprotected lists those workloads.
func (p *story) unprotected(t *result.Tuning) {
	if len(t.Unprotected) == 0 {
		return
	}
	table := page.NewTable("WORKLOAD", "REPLICAS", "LEAST WARM")
	for _, u := range t.Unprotected {
		table.Add(u.Workload, strconv.Itoa(u.Replicas), result.Percent(u.WarmShare))
	}
	p.Section("No setting of a NodePool protects these", table)
}
