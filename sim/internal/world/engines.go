package world

import (
	"context"
	"fmt"

	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/models/karpenter"
	"github.com/driftsim/driftsim/models/karpenter/fast"
	"github.com/driftsim/driftsim/models/karpenter/release"
	"github.com/driftsim/driftsim/models/karpenter/upstream"
)

// Engine is an implementation of Karpenter.
type Engine struct {
	Name  string
	Start func(context.Context, *karpenter.Fleet, karpenter.Options) Controllers
}

// Controllers are a running Engine.
type Controllers interface {
	// Exhausted reports whether they will do nothing more unless the world changes.
	Exhausted() bool
	Close()
}

var (
	// Fast is Karpenter's algorithms, written for speed.
	Fast = Engine{"fast", func(_ context.Context, f *karpenter.Fleet, opts karpenter.Options) Controllers {
		return fast.Start(f, opts)
	}}
	// Real is Karpenter's own controllers.
	Real = Engine{"karpenter", func(ctx context.Context, f *karpenter.Fleet, opts karpenter.Options) Controllers {
		return upstream.Start(ctx, f, opts)
	}}
)

// noKarpenter stands in for either engine where there is no NodePool.
type noKarpenter struct{}

func (noKarpenter) Exhausted() bool { return true }
func (noKarpenter) Close()          {}

// FindEngine returns the named engine, or Fast for no name, if it can run the scenario.
func FindEngine(name string, s *spec.Scenario) (Engine, error) {
	if name == Real.Name {
		return Real, CheckLinked(s)
	}
	if name != "" && name != Fast.Name {
		return Engine{}, fmt.Errorf("there is no engine %q; use %s or %s", name, Fast.Name, Real.Name)
	}
	return Fast, nil
}

// CheckLinked refuses a scenario that the real controllers cannot run, because it is of another version.
func CheckLinked(s *spec.Scenario) error {
	if version := s.Karpenter.Behavior.Version; version != release.Linked && s.HasKarpenter() {
		return fmt.Errorf("the real controllers are those of Karpenter %s, and the scenario is of %s; "+
			"run that on the fast engine, or add --set karpenter.version=%[1]s", release.Linked, version)
	}
	return nil
}
