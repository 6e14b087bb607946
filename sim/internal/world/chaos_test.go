package world_test

import (
	"flag"
	"fmt"
	"strings"
	"testing"

	. "github.com/driftsim/driftsim/internal/storytest"
)

var chaosSeeds = flag.Int("chaos", 150, "random clusters that TestRandomFaults runs on the fast engine; the real one gets a thirtieth")

func TestRandomFaults(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		seeds, settled := *chaosSeeds, 0
		if engine == "karpenter" {
			seeds /= 30
		}
		for seed := range seeds {
			t.Run(fmt.Sprint(seed), func(t *testing.T) {
				c := NewChaos(seed)
				t.Log(strings.Join(c.Settings, "\n"))
				if c.Check(t, c.Run(t, engine)) {
					settled++
				}
			})
		}
		t.Logf("%d of %d settled", settled, seeds)
	})
}
