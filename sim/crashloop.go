package sim

import (
	"fmt"

	"github.com/driftsim/driftsim/models/kube/kubelet"
	"github.com/driftsim/driftsim/sim/result"
)

// crashLoopWarnings name the probe behind each workload's restarts. They hold
// no count, so that a sweep gives each once.
func crashLoopWarnings(w *world, run *result.Run) (warnings []string) {
	for _, workload := range w.Workloads {
		killer := kubelet.KillerOf(&workload.Template.Spec)
		if killer == nil || run.Workloads[workload.Key()].Restarts == 0 {
			continue
		}
		remedy := "Add a startupProbe that outlasts the slowest start."
		if killer.Name == "startup" {
			remedy = "Raise its failureThreshold until it outlasts the slowest start."
		}
		warnings = appendNew(warnings, []string{fmt.Sprintf(
			"Crash loop in %s: the %s probe of container %s kills it %v to %v after it starts, before the application answers. %s",
			workload.Ref(), killer.Name, killer.Container, killer.From, killer.To, remedy)})
	}
	return warnings
}
