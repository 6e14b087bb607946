package sim_test

import (
	"context"
	"fmt"
	"log"

	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim"
)

func ExampleTune() {
	scenario, err := scenarios.Load("java-slow-start")
	if err != nil {
		log.Fatal(err)
	}
	options := sim.TuneOptions{MinAvailable: 0.9}
	options.Verify = new(false) // skips the real controllers, which take some seconds
	tuned, err := sim.Tune(context.Background(), scenario, options)
	if err != nil {
		log.Fatal(err)
	}
	if tuned.Recommendation == nil {
		log.Fatal(tuned.Tuning.ClosestMiss.Advice)
	}
	for _, budget := range tuned.Recommendation.Budgets {
		fmt.Printf("%+v\n", budget)
	}
	// Output:
	// {Nodes:10% Reasons:[Empty Underutilized] Schedule: Duration:}
	// {Nodes:1 Reasons:[Drifted] Schedule: Duration:}
	// {Nodes:0 Reasons:[Drifted] Schedule:9-59/15 * * * * Duration:6m}
	// {Nodes:0 Reasons:[Drifted] Schedule:1-59/15 * * * * Duration:7m}
}
