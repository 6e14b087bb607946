package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/driftsim/driftsim/internal/dump"
	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim"
)

const inputHelp = `An INPUT is a YAML file, a folder, - for standard input, or the name of an example.
Files hold Kubernetes manifests, Scenarios or a kubectl dump. Without a Scenario, every
NodePool drifts at 0s. With --kubeconfig or --context, the live cluster is the input,
and any INPUT is laid over it; with neither, no cluster is contacted.`

func (a *app) needsInput(cmd *cobra.Command, inputs []string) error {
	if len(inputs) == 0 && !a.cluster.given() {
		return usageError(cmd, errors.New("no input: give a file, a folder, - or a name from `driftsim examples`, or a cluster with --context"))
	}
	return nil
}

func (a *app) addInputFlags(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&a.settings, "set", nil, "override a field of the Scenario or pick a variant, as `path=value`; repeatable")
	cmd.Flags().StringArray("var", nil, "give a placeholder such as ${NAME} a value, as `NAME=VALUE`; repeatable")
	cmd.Flags().VarP(word{&a.namespace}, "namespace", "n", "the `NAME` of the namespace of manifests that name none (default: default)")
	a.cluster.addFlags(cmd)
}

// read loads the inputs, laid over the live cluster if the flags name one.
func (a *app) read(ctx context.Context, inputs []string) (*scenarios.Scenario, error) {
	if !a.cluster.given() {
		return a.readOver(nil, inputs)
	}
	if a.namespace != "" && len(inputs) == 0 {
		a.tell("warning: -n only names the namespace of manifests that name none. The whole cluster is read, since all its pods share the nodes.")
	}
	cluster, err := a.readCluster(ctx, everyKind)
	if err != nil {
		return nil, err
	}
	return a.readOver(cluster, inputs)
}

// readOver loads the inputs over a cluster, which may be nil.
func (a *app) readOver(cluster *dump.Cluster, inputs []string) (*scenarios.Scenario, error) {
	// A value that plays no part may be a secret, so it leaves the command line before anything quotes that.
	given := a.args
	bare, vars := keepVars(given, nil)
	a.inputs, a.args = inputs, bare
	loader := scenarios.Loader{Stdin: a.stdin, Vars: vars, Namespace: a.namespace}
	if cluster != nil {
		loader.Cluster, loader.ClusterName = cluster, a.cluster.context
		a.live = true
	}
	scenario, err := loader.Load(inputs...)
	if err != nil {
		return nil, err
	}
	a.args, _ = keepVars(given, scenario.Vars())
	return scenario.With(a.settings...)
}

// load is read, with the scenario's warnings told at once.
func (a *app) load(ctx context.Context, inputs []string) (*scenarios.Scenario, error) {
	scenario, err := a.read(ctx, inputs)
	if err == nil {
		a.warn(scenario.Warnings())
	}
	return scenario, err
}

// seeding holds the flags that pick seeds.
type seeding struct {
	seed  int64
	seeds int
}

func (s *seeding) addFlags(cmd *cobra.Command, seedsHelp string) {
	cmd.Flags().Int64Var(&s.seed, "seed", 0, "the seed `N`, or the first of several (default: the scenario's)")
	cmd.Flags().IntVar(&s.seeds, "seeds", 0, seedsHelp)
}

func (s *seeding) check(cmd *cobra.Command) error {
	if cmd.Flags().Changed("seeds") && s.seeds < 1 {
		return fmt.Errorf("--seeds is %d; use 1 or more", s.seeds)
	}
	return nil
}

func (s *seeding) firstSeed(cmd *cobra.Command) *int64 {
	if cmd.Flags().Changed("seed") {
		return &s.seed
	}
	return nil
}

// pacing holds one budget and one interval, as run and verify take them.
type pacing struct{ budget, interval string }

func (p *pacing) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&p.budget, "budget", "", "drift budget of every NodePool, in `nodes`: 3 or 10%")
	cmd.Flags().StringVar(&p.interval, "interval", "", "drift interval, a `duration` such as 15m; 0s for none")
}

func (p *pacing) check(cmd *cobra.Command) error {
	if strings.Contains(p.budget+p.interval, ",") {
		return fmt.Errorf("%s takes one --budget and one --interval; to compare several, use `driftsim sweep`", cmd.Name())
	}
	return nil
}

func (p *pacing) settings() (settings []string) {
	if p.budget != "" {
		settings = append(settings, "karpenter.budget="+p.budget)
	}
	if p.interval != "" {
		settings = append(settings, "karpenter.driftInterval="+p.interval)
	}
	return settings
}

// simulation holds the flags that run and sweep share.
type simulation struct {
	seeding
	engine string
	format string
	out    string
}

func (s *simulation) addFlags(cmd *cobra.Command, seedsHelp, outHelp string) {
	s.seeding.addFlags(cmd, seedsHelp)
	flags := cmd.Flags()
	flags.StringVar(&s.engine, "engine", sim.Engines()[0], "`name` of what decides for Karpenter: fast, or karpenter for the real controllers")
	flags.StringVar(&s.format, "format", "text", "`format` of standard output: "+formatHelp)
	flags.StringVar(&s.out, "out", "", outHelp)
}

func (s *simulation) check(cmd *cobra.Command) error {
	_, knownFormat := formats[s.format]
	switch {
	case !slices.Contains(sim.Engines(), s.engine):
		return fmt.Errorf("--engine %q is not an engine; use %s", s.engine, strings.Join(sim.Engines(), " or "))
	case !knownFormat:
		return fmt.Errorf("--format %q is not a format; use %s", s.format, formatHelp)
	}
	return errors.Join(s.seeding.check(cmd), checkNotEmpty(cmd))
}

// checkNotEmpty keeps an unset shell variable from turning into a run on other settings.
func checkNotEmpty(cmd *cobra.Command) error {
	for _, name := range []string{"out", "events", "budget", "interval"} {
		if flag := cmd.Flags().Lookup(name); flag != nil && flag.Changed && flag.Value.String() == "" {
			return fmt.Errorf("--%s has an empty value; give one or leave the flag out", name)
		}
	}
	return nil
}

func addWorkersFlag(cmd *cobra.Command, workers *int) {
	cmd.Flags().IntVar(workers, "workers", 0, "run `N` simulations at once (default: one for each core)")
}

func checkWorkers(workers int) error {
	if workers < 0 {
		return fmt.Errorf("--workers is %d; use 1 or more", workers)
	}
	return nil
}
