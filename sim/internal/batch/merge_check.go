package batch

import (
	"errors"
	"fmt"
	"strings"

	"github.com/driftsim/driftsim/sim/result"
)

// CheckShards reports why results are not all the shards of one sweep, each finished and given once.
func CheckShards(shards []*result.Saved) error {
	if len(shards) == 0 {
		return errors.New("there is no shard to merge")
	}
	for _, shard := range shards {
		if shard.Shard == nil {
			return fmt.Errorf("%s: is not a shard; give the JSON of `driftsim sweep --shard`", shard.Name)
		}
		if err := sameSweep(shard, shards[0]); err != nil {
			return err
		}
	}
	first := shards[0].Shard
	if first.Version != codeVersion() {
		return fmt.Errorf("the shards were run by driftsim %s, and this is %s; "+
			"merge them with the version that ran them", first.Version, codeVersion())
	}
	var faults []error
	given := map[int][]string{}
	for _, shard := range shards {
		if err := holdsItsRuns(shard); err != nil {
			return fmt.Errorf("%s: %w", shard.Name, err)
		}
		given[shard.Shard.Index] = append(given[shard.Shard.Index], shard.Name)
		if shard.Interrupted {
			faults = append(faults, fmt.Errorf("%s: shard %d/%d was interrupted; run its command again to finish it",
				shard.Name, shard.Shard.Index, first.Count))
		}
	}
	var missing []string
	for i := range first.Count {
		if name, names := fmt.Sprintf("%d/%d", i, first.Count), given[i]; len(names) == 0 {
			missing = append(missing, name)
		} else if len(names) > 1 {
			faults = append(faults, fmt.Errorf("shard %s is repeated, in %s; give it once", name, strings.Join(names, " and ")))
		}
	}
	if len(missing) == 1 {
		faults = append(faults, fmt.Errorf("shard %s is missing; give its file, or run the sweep with --shard %[1]s",
			missing[0]))
	} else if len(missing) > 1 {
		faults = append(faults, fmt.Errorf("shards %s are missing; give their files, "+
			"or run the sweep with each as --shard", strings.Join(missing, ", ")))
	}
	return errors.Join(faults...)
}

// sameSweep names the first thing in which two shards' sweeps differ. The input's
// fingerprint goes last, since it says the least.
func sameSweep(a, b *result.Saved) error {
	traits := func(s *result.Saved) [][2]string {
		verify := "not given"
		if s.Shard.Verify != nil {
			verify = fmt.Sprint(*s.Shard.Verify)
		}
		return [][2]string{
			{"version of driftsim", s.Shard.Version},
			{"engine", s.Engine},
			{"number of shards", fmt.Sprint(s.Shard.Count)},
			{"axes", fmt.Sprintf("%q", s.Axes)},
			{"seeds", fmt.Sprintf("%d from %d", s.Seeds, s.Shard.FirstSeed)},
			{"charts", fmt.Sprint(s.Charts)},
			{"--verify", verify},
			{"input or --set", "fingerprint " + s.Shard.Input},
		}
	}
	others := traits(b)
	for i, trait := range traits(a) {
		if trait != others[i] {
			return fmt.Errorf("%s and %s are shards of different sweeps: they differ in %s (%s against %s); "+
				"run every shard with the same command, input and version",
				a.Name, b.Name, trait[0], trait[1], others[i][1])
		}
	}
	return nil
}

// holdsItsRuns guards against a file that was edited, which would otherwise merge into wrong figures.
func holdsItsRuns(shard *result.Saved) error {
	plan, damaged := shard.Shard, errors.New("does not hold the runs of its shard; run that shard again")
	if err := (Shard{plan.Index, plan.Count}).Check(); err != nil {
		return err
	}
	cells, err := gridSize(shard.Axes)
	if err != nil || len(shard.Lacks) > 0 || cells == 0 || cells != len(shard.Cells) || cells != len(plan.Cells) ||
		checkRuns(cells, shard.Seeds) != nil {
		return damaged
	}
	shardOf := deal(cells, shard.Seeds, plan.Count)
	for i, c := range shard.Cells {
		left := c.Runs
		for s := range shard.Seeds {
			if shardOf(i, s) != plan.Index {
				continue
			}
			if len(left) > 0 && left[0].Seed == plan.FirstSeed+int64(s) {
				left = left[1:]
			} else if !shard.Interrupted {
				return damaged
			}
		}
		if len(left) > 0 {
			return damaged
		}
	}
	return nil
}
