package compare

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/sim/result"
)

// conclude weighs all that a comparison has found, and says whether it passes.
func conclude(out *result.Comparison, opts Options) error {
	for i, lost := range out.LostProtection {
		out.LostProtection[i].Accepted = slices.ContainsFunc(opts.Accept, func(name string) bool {
			return name == lost.Object || strings.HasSuffix(lost.Object, "/"+name) || slices.Contains(lost.EditedObjects, name)
		})
	}
	unguarded := slices.ContainsFunc(out.LostProtection, func(lost result.LostProtection) bool { return !lost.Accepted })
	for i, c := range out.Changes {
		hurts := func(other result.Change) bool {
			return other.Harms() && out.Fails(other) && maps.Equal(other.Settings, c.Settings)
		}
		if c.Finding == result.Improvement && !c.Harms() && (unguarded || slices.ContainsFunc(out.Changes, hurts)) {
			out.Changes[i].Finding = result.Outweighed
		}
	}
	harmfulMerge := len(lo.FromPtr(out.Merge).Harms) > 0
	out.Passed = !slices.ContainsFunc(out.Changes, out.Fails) && !unguarded && !harmfulMerge && len(out.FailedChecks) == 0 &&
		(!out.Strict || len(out.Missing) == 0)
	for _, name := range opts.Measures {
		judged := slices.ContainsFunc(out.Changes, func(c result.Change) bool { return wants(name, c.Measure) })
		if out.Passed && !judged {
			return fmt.Errorf("no seed has a value of %s in both %s and %s, so it cannot pass; "+
				"a workload is named as in minReady:default/web", name, out.Base, out.New)
		}
	}
	return nil
}
