package words

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/driftsim/driftsim/sim/result"
)

func TestRoundingNeverClaimsAllOrNothing(t *testing.T) {
	assert.Equal(t, []string{"0%", "<1%", "99%", "100%"}, []string{Percent(0), Percent(0.001), Percent(0.999), Percent(1)})
	assert.Equal(t, []string{"$0.00", "-$1.25"}, []string{Dollars(-0.001), Dollars(-1.25)})
}

func TestCountsHaveNoCommas(t *testing.T) {
	assert.Equal(t, []string{"0 nodes", "1 node", "1200 nodes"},
		[]string{Count(0, "node"), Count(1, "node"), Count(1200, "node")})
}

func TestAListNamesAtMostThree(t *testing.T) {
	for written, want := range map[string]string{"": "", "a": "a", "a b c": "a, b and c", "a b c d": "a, b and 2 more"} {
		assert.Equal(t, want, List(strings.Fields(written)))
	}
}

func TestABlockerIsNamedOnce(t *testing.T) {
	run := result.Run{Blockers: []result.Blocker{{Cause: "pdb", Object: "pdb/default/web"}}}
	assert.Equal(t, "held by PDB default/web", HeldBy(run, run))
	assert.Empty(t, HeldBy(result.Run{}))
}
