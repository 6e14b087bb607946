package narrative

import (
	"fmt"

	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/sim/result"
)

// widestGuess tells of the default on which the rollout's time hangs most, if it moves that by more than a tenth.
func widestGuess(run *result.Run) string {
	if len(run.Guesses) == 0 {
		return ""
	}
	g := run.Guesses[0]
	most := "does not finish"
	if g.MostSeconds != nil {
		if *g.MostSeconds <= 1.1*g.LeastSeconds {
			return ""
		}
		most = "up to " + units.Rounded(*g.MostSeconds)
	}
	return fmt.Sprintf("The default that matters most is %s (%s): the rollout takes %s, or %s. Set %s to narrow that.",
		g.Name, g.Range, units.Rounded(g.LeastSeconds), most, g.Field)
}
