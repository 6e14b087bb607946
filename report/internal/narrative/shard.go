package narrative

import (
	"fmt"

	"github.com/driftsim/driftsim/report/internal/digest"
	"github.com/driftsim/driftsim/report/internal/page"
	"github.com/driftsim/driftsim/report/internal/words"
	"github.com/driftsim/driftsim/sim/result"
)

// Shard says what a shard holds. It gives no figures, since those of some seeds would pass for the sweep's.
func Shard(shard *result.Sweep) *page.Page {
	var p page.Page
	s, done := shard.Shard, len(digest.RunsOf(shard))
	p.Line(fmt.Sprintf("PARTIAL: shard %d/%d of %s, with %d of the sweep's %s, on the %s.",
		s.Index, s.Count, shard.Scenario, done, words.Count(len(shard.Cells)*shard.Seeds, "run"),
		words.Joined(" for ", shard.Engine+" engine", words.Karpenter(shard.KarpenterVersion))))
	if shard.Interrupted {
		p.Say("Interrupted with %s of this shard left.", words.Count(s.Runs-done, "run"))
	} else {
		p.Line("`driftsim merge` joins the shards into the result, and judges `expect`.")
	}
	return &p
}
