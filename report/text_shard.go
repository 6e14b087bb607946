package report

import (
	"fmt"
	"io"

	"github.com/driftsim/driftsim/sim/result"
)

// ShardText says what a shard holds. It gives no figures, since those of some seeds would pass for the sweep's.
func ShardText(w io.Writer, shard *result.Sweep) error {
	s, done := shard.Shard, len(runsOf(shard))
	_, err := fmt.Fprintf(w, "PARTIAL: shard %d/%d of %s, with %d of the sweep's %s, on the %s engine.\n",
		s.Index, s.Count, Printable(shard.Scenario), done, count(len(shard.Cells)*shard.Seeds, "run"), shard.Engine)
	if err != nil {
		return err
	}
	next := "`driftsim merge` joins the shards into the result, and judges `expect`."
	if shard.Interrupted {
		next = fmt.Sprintf("Interrupted with %s of this shard left.", count(s.Runs-done, "run"))
	}
	_, err = fmt.Fprintln(w, next)
	return err
}
