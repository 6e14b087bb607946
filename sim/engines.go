package sim

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/models/karpenter"
	"github.com/driftsim/driftsim/models/karpenter/fast"
	"github.com/driftsim/driftsim/models/karpenter/upstream"
)

// autoscaler is a running engine.
type autoscaler interface {
	// Exhausted reports whether it will do nothing more unless the world changes.
	Exhausted() bool
	Close()
}

type engineKind struct {
	name  string
	start func(context.Context, *karpenter.Fleet, karpenter.Options) autoscaler
}

var (
	fastKarpenter = engineKind{"fast", func(_ context.Context, f *karpenter.Fleet, opts karpenter.Options) autoscaler {
		if f.Absent {
			return noKarpenter{}
		}
		return fast.Start(f, opts)
	}}
	realKarpenter = engineKind{"karpenter", func(ctx context.Context, f *karpenter.Fleet, opts karpenter.Options) autoscaler {
		if f.Absent {
			return noKarpenter{}
		}
		return upstream.Start(ctx, f, opts)
	}}
	engines = []engineKind{fastKarpenter, realKarpenter}
)

// noKarpenter stands in for either engine where there is no NodePool.
type noKarpenter struct{}

func (noKarpenter) Exhausted() bool { return true }
func (noKarpenter) Close()          {}

// Engines names the implementations of Karpenter, the default first: "fast" is
// the same algorithms written for speed, "karpenter" the real controllers.
func Engines() (names []string) {
	for _, e := range engines {
		names = append(names, e.name)
	}
	return names
}

// findEngine returns the named engine if it can run the scenario.
func findEngine(name string, s *spec.Scenario) (engineKind, error) {
	i := slices.IndexFunc(engines, func(e engineKind) bool { return name == "" || e.name == name })
	if i < 0 {
		return engineKind{}, fmt.Errorf("there is no engine %q; use %s", name, strings.Join(Engines(), " or "))
	}
	if field := fast.Unsupported(s.Karpenter); field != "" && engines[i].name == fastKarpenter.name {
		return engineKind{}, fmt.Errorf("%s: the fast engine does not model this; run or sweep it with --engine karpenter", field)
	}
	return engines[i], nil
}
