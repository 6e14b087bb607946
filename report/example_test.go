package report_test

import (
	"log"
	"os"

	"github.com/driftsim/driftsim/report"
	"github.com/driftsim/driftsim/sim/result"
)

func ExampleRunText() {
	// Package sim returns these.
	run := &result.Run{
		Scenario: "shop", Engine: "karpenter", Seed: 1, Outcome: result.Settled,
		Summary: result.Summary{
			Triggered: true, RolloutSeconds: new(3250.0), SettledSeconds: new(3250.0), SimulatedSeconds: 3250,
			StartingNodes: 12, NodesReplaced: 12, NodesLaunched: 12, PeakNodes: 13, FinalNodes: 12,
			MaxConcurrentDisruptions: 1, Evictions: 48, CostUSD: 2.35, ExtraCostUSD: 0.18,
			Capacity: result.Capacity{NodeHours: 11.75, PeakVCPUs: 52, CPUUtilization: 0.8, MemoryUtilization: 0.55},
		},
	}
	if err := report.RunText(os.Stdout, run); err != nil {
		log.Fatal(err)
	}
	// Output:
	// Replaced 12 nodes in 54m10s.
	// Scenario shop, engine karpenter, seed 1, outcome settled.
	//
	// Cluster
	//   Nodes     12 at the start, 13 at the peak, 12 at the end; 12 launched, at most 1 disrupted at once
	//   Pods      48 evictions; 0s Pending, summed over pods
	//   Cost      $2.35 over 54m10s, $0.18 more than the starting nodes would have cost
	//   Capacity  11.8 node-hours; 52 vCPUs at the peak; pods requested 80% of the CPU and 55% of the memory
}

func ExampleEventsCSV() {
	events := []result.Event{{Seconds: 2.5, Kind: "NodeClaim", Name: "default-1", Event: "drifted", Detail: "reason=NodePoolDrifted"}}
	if err := report.EventsCSV(os.Stdout, events); err != nil {
		log.Fatal(err)
	}
	// Output:
	// t_seconds,kind,name,event,detail
	// 2.500,NodeClaim,default-1,drifted,reason=NodePoolDrifted
}
