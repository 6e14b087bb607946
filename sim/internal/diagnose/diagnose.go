// Package diagnose says why a run did not finish, what would free it, and what to beware of in its result.
// It only reads the world. remedies*.go have the remedy and the edits for each cause of blocking, slow.go those for
// long waits, and record.go puts findings in a result. unsettled.go looks
// through what is left at the end of a run, and warnings.go has the warnings.
package diagnose

import (
	"fmt"
	"slices"

	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/sim/internal/amend"
	"github.com/driftsim/driftsim/sim/internal/measure"
	"github.com/driftsim/driftsim/sim/internal/world"
	"github.com/driftsim/driftsim/sim/result"
)

// Finding is a thing that blocks a run, a piece of advice, or a warning.
type Finding struct {
	// Cause and Object name what blocks the run, such as a PDB. They are empty if no one object does.
	Cause  cluster.Cause
	Object string
	// Behind marks the cause behind a blocker that the run lists already, so that it is not listed as another.
	Behind bool
	// Text says what would help. It is empty for a block that time alone lifts.
	Text string
	// Warning marks a Text that bears on how far to trust the result, and frees nothing.
	Warning bool
	// Harm and Cost say what the cause did to the run. Only a finding with a Harm is among the run's Findings.
	Harm result.Harm
	Cost result.Cost
	// Workloads are the keys in a run's Workloads of those that it harmed, where Text may name only a few.
	Workloads []string
	// Edits may mend it, the likeliest first. None is offered until a simulation has shown that it helps.
	Edits []amend.Edit
}

// diagnosis gathers findings, in the order in which a reader gets them.
type diagnosis struct {
	*world.World
	run      *result.Run // nil at the start
	findings []Finding
}

// AtStart returns the warnings that only the starting cluster reveals.
func AtStart(w *world.World) []Finding {
	d := &diagnosis{World: w}
	d.warnOfStart()
	d.warnOfTaintLoops()
	return d.findings
}

// AtEnd explains a run that has ended and been measured.
func AtEnd(w *world.World, run *result.Run, meter *measure.Meter, watch *Watch) []Finding {
	d := &diagnosis{World: w, run: run}
	for _, b := range run.Blockers {
		d.explain(cluster.Cause(b.Cause), b.Object)
	}
	pending := d.pendingPods()
	if run.Outcome != result.Settled {
		d.explainHeldNodes()
		d.explainUnsettled(meter, pending)
	}
	d.explainLosses(meter)
	d.explainOverload(watch.with(pending))
	d.explainIdle()
	d.nameWhatHolds()
	d.explainSlowness()
	d.warnOfEnd(meter)
	return d.findings
}

func (d *diagnosis) block(cause cluster.Cause, object, remedy string) {
	d.findings = append(d.findings, Finding{Cause: cause, Object: object, Text: remedy})
}

func (d *diagnosis) advise(format string, args ...any) {
	d.findings = append(d.findings, Finding{Text: fmt.Sprintf(format, args...)})
}

func (d *diagnosis) warn(format string, args ...any) {
	d.findings = append(d.findings, Finding{Text: fmt.Sprintf(format, args...), Warning: true})
}

func (d *diagnosis) warnOnce(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	if !slices.ContainsFunc(d.findings, func(f Finding) bool { return f.Text == text }) {
		d.warn(format, args...)
	}
}
