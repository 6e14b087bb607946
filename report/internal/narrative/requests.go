package narrative

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/report/internal/page"
	"github.com/driftsim/driftsim/report/internal/words"
	"github.com/driftsim/driftsim/sim/result"
)

func (p *story) requests(run *result.Run) {
	if run.ClusterAutoscaler != "" {
		p.Paragraph("The Cluster Autoscaler is %s.", run.ClusterAutoscaler)
	}
	requests := run.ProvisioningRequests
	after := func(seconds *float64) string {
		if seconds == nil {
			return "never"
		}
		return units.Rounded(*seconds)
	}
	table := page.NewTable("NAME", "CLASS", "PODS", "CREATED", "PROVISIONED IN", "READY IN", "NEW NODES",
		"UNUSED NODE-HOURS")
	conditions := page.NewTable("NAME", "AT", "CONDITION", "REASON")
	var refusals []string
	for _, r := range capped(p.rows(), requests) {
		nodes := strconv.Itoa(r.NodesAsked)
		if r.NodesReady < r.NodesAsked {
			nodes = fmt.Sprintf("%d of %d", r.NodesReady, r.NodesAsked)
		}
		table.Add(r.Name, strings.TrimSuffix(r.Class, ".autoscaling.x-k8s.io"), strconv.Itoa(r.Pods),
			units.Rounded(r.CreatedSeconds),
			after(r.ProvisionedAfterSeconds), after(r.ReadyAfterSeconds), nodes, fmt.Sprintf("%.2f", r.UnusedNodeHours))
		for _, c := range r.Conditions {
			conditions.Add(r.Name, units.Rounded(c.AtSeconds), c.Type+"="+c.Status, c.Reason)
		}
		if i := slices.IndexFunc(r.Conditions, func(c result.Condition) bool { return c.Message != "" }); i >= 0 {
			refused := "was refused"
			if r.ProvisionedAfterSeconds != nil && r.Conditions[i].Status == "False" {
				refused = "had to wait"
			}
			refusals = append(refusals, fmt.Sprintf("%s %s: %s.", r.Name, refused, r.Conditions[i].Message))
		}
	}
	p.Section("ProvisioningRequests", table)
	if len(requests) > p.rows() {
		p.Say("The JSON has %s more.", words.Count(len(requests)-p.rows(), "request"))
	}
	p.Section("Their conditions", conditions)
	if len(refusals) > 0 {
		p.Add(page.List(refusals))
	}
}

// longestRequest names the request that waited longest for its nodes, or is empty.
func longestRequest(requests []result.ProvisioningRequest) string {
	if len(requests) == 0 {
		return ""
	}
	if i := slices.IndexFunc(requests,
		func(r result.ProvisioningRequest) bool { return r.ReadyAfterSeconds == nil }); i >= 0 {
		return fmt.Sprintf("ProvisioningRequest %s did not get all of its capacity.", requests[i].Name)
	}
	last := slices.MaxFunc(requests, func(a, b result.ProvisioningRequest) int {
		return cmp.Compare(*a.ReadyAfterSeconds, *b.ReadyAfterSeconds)
	})
	return fmt.Sprintf("Every ProvisioningRequest had its capacity Ready within %s, the wait of %s.",
		units.Rounded(*last.ReadyAfterSeconds), last.Name)
}
