package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/driftsim/driftsim/sim/result"
)

func (p *page) requests(run *result.Run) {
	if run.ClusterAutoscaler != "" {
		p.heading("The Cluster Autoscaler is " + run.ClusterAutoscaler + ".")
	}
	requests := run.ProvisioningRequests
	if len(requests) == 0 {
		return
	}
	after := func(seconds *float64) string {
		if seconds == nil {
			return "never"
		}
		return span(*seconds)
	}
	rows := [][]string{{"NAME", "CLASS", "PODS", "CREATED", "PROVISIONED IN", "READY IN", "NEW NODES", "UNUSED NODE-HOURS"}}
	conditions := [][]string{{"NAME", "AT", "CONDITION", "REASON"}}
	var refusals []string
	for _, r := range requests[:min(len(requests), tableRows)] {
		nodes := strconv.Itoa(r.NodesAsked)
		if r.NodesReady < r.NodesAsked {
			nodes = fmt.Sprintf("%d of %d", r.NodesReady, r.NodesAsked)
		}
		rows = append(rows, []string{
			r.Name, strings.TrimSuffix(r.Class, ".autoscaling.x-k8s.io"), strconv.Itoa(r.Pods), span(r.CreatedSeconds),
			after(r.ProvisionedAfterSeconds), after(r.ReadyAfterSeconds), nodes, fmt.Sprintf("%.2f", r.UnusedNodeHours),
		})
		for _, c := range r.Conditions {
			conditions = append(conditions, []string{r.Name, span(c.AtSeconds), c.Type + "=" + c.Status, c.Reason})
		}
		if i := slices.IndexFunc(r.Conditions, func(c result.Condition) bool { return c.Message != "" }); i >= 0 {
			refused := "was refused"
			if r.ProvisionedAfterSeconds != nil && r.Conditions[i].Status == "False" {
				refused = "had to wait"
			}
			refusals = append(refusals, fmt.Sprintf("%s %s: %s.", r.Name, refused, r.Conditions[i].Message))
		}
	}
	p.heading("ProvisioningRequests")
	if p.table(rows); len(requests) > tableRows {
		p.say("The JSON has %s more.", count(len(requests)-tableRows, "request"))
	}
	if len(conditions) > 1 {
		p.heading("Their conditions")
		p.table(conditions)
	}
	for _, refusal := range refusals {
		p.prose("  - ", refusal)
	}
}

// longestRequest names the request that waited longest for its nodes, or is empty.
func longestRequest(requests []result.ProvisioningRequest) string {
	if len(requests) == 0 {
		return ""
	}
	if i := slices.IndexFunc(requests, func(r result.ProvisioningRequest) bool { return r.ReadyAfterSeconds == nil }); i >= 0 {
		return fmt.Sprintf("ProvisioningRequest %s did not get all of its capacity.", requests[i].Name)
	}
	last := slices.MaxFunc(requests, func(a, b result.ProvisioningRequest) int {
		return cmp.Compare(*a.ReadyAfterSeconds, *b.ReadyAfterSeconds)
	})
	return fmt.Sprintf("Every ProvisioningRequest had its capacity Ready within %s, the wait of %s.", span(*last.ReadyAfterSeconds), last.Name)
}
