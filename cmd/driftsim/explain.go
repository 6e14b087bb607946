package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/samber/lo"
	"github.com/spf13/cobra"

	"github.com/driftsim/driftsim/internal/dump"
	"github.com/driftsim/driftsim/internal/explain"
	"github.com/driftsim/driftsim/report"
	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim/result"
)

const forecastSeeds = 10

var explainFormats = formats[*result.Explanation]{"text": report.ExplanationText, "json": report.JSON[*result.Explanation]}

type explainFlags struct {
	explain.Options
	destination
	logs, dumps, events []string
}

func (a *app) explainCommand() *cobra.Command {
	f := explainFlags{Options: explain.Options{Seeds: forecastSeeds}}
	cmd := &cobra.Command{
		Use:   "explain --log FILE [--events FILE] [--dump FILE | --context NAME] [INPUT...]",
		Short: "Tell what held up a real rollout, and when it will end",
		Long: `Read a drift rollout from Karpenter's JSON log: each node's steps, and each stall with its
cause. Budgets, PDBs and do-not-disrupt show only in Events and in the cluster's objects.
Given the cluster or an INPUT, which is laid over it, simulate the rollout too: from the
cluster's state if it is still going, and otherwise from its start.`,
		Example: `  kubectl logs -n kube-system -l app.kubernetes.io/name=karpenter --tail=-1 > karpenter.log
  driftsim explain --log karpenter.log
  driftsim explain --log karpenter.log --context prod fitted.yaml --out out/`,
		RunE: func(cmd *cobra.Command, inputs []string) error {
			if err := f.check(cmd, inputs, a.cluster.given()); err != nil {
				return usageError(cmd, err)
			}
			return a.explain(cmd.Context(), inputs, f)
		},
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&f.logs, "log", nil, "Karpenter's JSON log or an export of it, a `FILE` or -; repeatable")
	flags.StringArrayVar(&f.events, "events", nil, "what kubectl get events -A printed as YAML or JSON, a `FILE` or -; repeatable")
	flags.StringArrayVar(&f.dumps, "dump", nil, "the cluster's objects as import takes them, a `FILE` or -; repeatable")
	flags.Func("out", "write report.html, results.json, progress.svg and progress.png into `DIR`", nonEmpty(&f.out))
	addSeedFlags(cmd, &f.Seed, &f.Seeds, "simulate on `N` seeds (default 10)")
	explainFormats.addFlag(cmd, &f.format)
	a.addInputFlags(cmd)
	return cmd
}

func (f *explainFlags) check(cmd *cobra.Command, inputs []string, live bool) error {
	switch {
	case len(f.logs) == 0:
		return errors.New("nothing to explain: give Karpenter's log with --log")
	case len(f.dumps) > 0 && live:
		return errors.New("--dump and a live cluster would mix two moments; give one of them")
	case lo.Count(slices.Concat(inputs, f.logs, f.dumps, f.events), "-") > 1:
		return errors.New("standard input can be read only once; give - for one file")
	case f.Seeds > mostCalibrationSeeds:
		return fmt.Errorf("--seeds is %d; use at most %d", f.Seeds, mostCalibrationSeeds)
	case len(inputs)+len(f.dumps) == 0 && !live && slices.ContainsFunc([]string{"set", "seed", "seeds"}, cmd.Flags().Changed):
		return errors.New("--set, --seed and --seeds are for the simulation; give the cluster or its manifests too")
	}
	return nil
}

func (a *app) explain(ctx context.Context, inputs []string, f explainFlags) error {
	if err := prepareFolder(f.out); err != nil {
		return err
	}
	evidence, err := a.readRollout(ctx, f)
	if err != nil {
		return err
	}
	var scenario *scenarios.Scenario
	if evidence.Cluster != nil || len(inputs) > 0 {
		scenario, err = a.readOver(evidence.Cluster, inputs)
		switch {
		case err == nil:
			evidence.NodePools = scenario.Spec().Objects.NodePools
		case len(inputs)+len(a.settings) > 0:
			return err
		default: // a dump of a few kinds is still evidence
			a.tell("warning: there is no forecast, since the cluster cannot be simulated: " + err.Error())
		}
	}
	rollout, err := evidence.Explain()
	if err != nil {
		return err
	}
	if scenario != nil {
		f.Settings, f.OnProgress = a.settings, a.progress.update
		warnings, err := rollout.Simulate(ctx, scenario, f.Options)
		a.progress.clear()
		if err != nil {
			return err
		}
		a.warn(warnings)
	}
	return a.publishExplanation(rollout.Explanation, f.destination)
}

func (a *app) publishExplanation(e *result.Explanation, to destination) error {
	var files []output
	if to.out != "" {
		chart, err := report.ProgressChart(e)
		if err != nil {
			return err
		}
		files = []output{
			{filepath.Join(to.out, jsonName), explainFormats.writer("json", e)},
			{filepath.Join(to.out, chart.Name+".svg"), verbatim(chart.SVG)},
			{filepath.Join(to.out, chart.Name+".png"), verbatim(chart.PNG)},
			{filepath.Join(to.out, reportName), func(w io.Writer) error { return report.ExplanationHTML(w, e, a.origin()) }},
		}
	}
	return a.publish(files, explainFormats.writer(to.format, e))
}

func (a *app) readRollout(ctx context.Context, f explainFlags) (evidence *explain.Evidence, err error) {
	evidence = &explain.Evidence{}
	for _, path := range f.logs {
		if err := a.readLog(&evidence.Log, path); err != nil {
			return nil, err
		}
	}
	for _, path := range f.events {
		objects, err := dump.Load(ctx, a.stdin, path)
		if err != nil {
			return nil, err
		}
		if len(objects.Events()) == 0 {
			return nil, fmt.Errorf("%s: holds no Events; make it with `kubectl get events -A -o yaml`", path)
		}
		evidence.AddEvents(objects.Events())
	}
	if !a.cluster.given() && len(f.dumps) == 0 {
		return evidence, nil
	}
	evidence.Cluster, err = a.readObjects(ctx, f.dumps, everyKind)
	if err != nil {
		return nil, err
	}
	evidence.AddEvents(evidence.Cluster.Events())
	if a.cluster.given() {
		events, err := a.readLiveEvents(ctx)
		if err != nil {
			a.tell("warning: going on without the cluster's Events: " + err.Error())
		}
		evidence.AddEvents(events)
	}
	return evidence, ctx.Err()
}

func (a *app) readLiveEvents(ctx context.Context) ([]dump.Event, error) {
	server, err := dump.NewServer(a.cluster.kubeconfig, a.cluster.context)
	if err != nil {
		return nil, err
	}
	defer a.progress.clear()
	server.Timeout, server.OnProgress = a.cluster.timeout, a.progress.reading
	return server.ReadEvents(ctx)
}
