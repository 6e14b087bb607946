package sim_test

import (
	"context"
	"fmt"
	"log"

	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim"
)

func ExampleRun() {
	scenario, err := scenarios.Load("five-minute-gap")
	if err != nil {
		log.Fatal(err)
	}
	run, err := sim.Run(context.Background(), scenario, sim.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(run.Outcome, "after replacing", run.Summary.NodesReplaced, "nodes")
	fmt.Println("fewest Ready pods:", run.Workloads["default/orders"].MinReady)
	fmt.Println("longest wait:", run.Waits[0].Object)
	// Output:
	// settled after replacing 9 nodes
	// fewest Ready pods: 17
	// longest wait: pdb/default/orders
}

func ExampleSweep() {
	scenario, err := scenarios.Load("five-minute-gap")
	if err != nil {
		log.Fatal(err)
	}
	sweep, err := sim.Sweep(context.Background(), scenario, sim.SweepOptions{Intervals: []string{"1h", "2h"}, Seeds: 1})
	if err != nil {
		log.Fatal(err)
	}
	for _, cell := range sweep.Cells {
		if median := cell.Stats["rolloutSeconds"].P50; median != nil { // nil if most runs never finished
			fmt.Printf("a node every %s: %.0f hours\n", cell.Settings["interval"], *median/3600)
		}
	}
	// Output:
	// a node every 1h: 8 hours
	// a node every 2h: 16 hours
}
