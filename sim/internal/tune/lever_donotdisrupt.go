package tune

import (
	"fmt"
	"time"

	"github.com/samber/lo"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/sim/internal/amend"
	"github.com/driftsim/driftsim/sim/internal/batch"
	"github.com/driftsim/driftsim/sim/result"
)

// DoNotDisruptAxis is the duration in karpenter.sh/do-not-disrupt, on the pods of every workload with a goal.
const DoNotDisruptAxis = "doNotDisrupt"

var doNotDisruptLever = lever{
	axis: DoNotDisruptAxis,
	edit: protectPods,
	recommend: func(t *tuner, duration string, rec *result.Recommendation) {
		rec.DoNotDisrupt = lo.SliceToMap(unprotected(t), func(w subject) (string, string) { return w.Ref(), duration })
	},
}

func protectPods(t *tuner, duration string) (batch.Edit, error) {
	edit := batch.Edit{Text: duration}
	// Karpenter ignores what it cannot read, which would pass for a duration that does not help.
	if d, err := time.ParseDuration(duration); err != nil || d <= 0 {
		return edit, fmt.Errorf("%q is not a do-not-disrupt duration; write one such as 5m or 1h30m", duration)
	}
	if s := t.today.Scenario; s.Karpenter.Behavior.IgnoresDoNotDisruptDurations {
		return edit, fmt.Errorf("a do-not-disrupt duration protects nothing on Karpenter %s; tune without one, "+
			"or set karpenter.version to 1.12 or later", s.KarpenterVersion())
	}
	for _, w := range unprotected(t) {
		edit.Set = append(edit.Set, amend.DoNotDisrupt(w.Workload, duration))
	}
	return edit, nil
}

// unprotected leaves out the subjects whose pods are protected for good, since their owner means it.
func unprotected(t *tuner) []subject {
	return lo.Filter(t.subjects, func(w subject, _ int) bool {
		return w.Template.Annotations[karpv1.DoNotDisruptAnnotationKey] != "true"
	})
}
