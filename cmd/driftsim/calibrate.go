package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/driftsim/driftsim/internal/calibrate"
	"github.com/driftsim/driftsim/internal/karpenterlog"
	"github.com/driftsim/driftsim/report"
	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim"
	"github.com/driftsim/driftsim/sim/result"
)

const calibrationSeeds, mostCalibrationSeeds = 10, 1000

var calibrateFormats = formats[*result.Calibration]{"text": report.CalibrationText, "json": report.JSON[*result.Calibration]}

type calibrateFlags struct {
	sim.SweepOptions
	logs, dumps []string
	format      string
}

func (a *app) calibrateCommand() *cobra.Command {
	f := calibrateFlags{SweepOptions: sim.SweepOptions{Seeds: calibrationSeeds}}
	cmd := &cobra.Command{
		Use:   "calibrate [INPUT...] [--log FILE] [--dump FILE | --context NAME]",
		Short: "Fit latencies and start-up times to your cluster's log and objects",
		Long: `Fit node latencies, image pulls and start-up times to Karpenter's JSON log and to the cluster's
objects, live or in a dump, and print them as a Scenario with the number of samples behind
each. Given an INPUT too, simulate it with those values and set the prediction beside the
drift rollout in the log. The INPUT is as for run, but is not laid over the live cluster:
it should start from the nodes that the rollout found.`,
		Example: `  kubectl logs -n kube-system -l app.kubernetes.io/name=karpenter --tail=-1 > karpenter.log
  driftsim calibrate --log karpenter.log --context prod > fitted.yaml
  kubectl get nodeclaims,nodes,ec2nodeclasses,pods,replicasets -A -o yaml > dump.yaml
  driftsim calibrate my-manifests/ --log karpenter.log --dump dump.yaml`,
		RunE: func(cmd *cobra.Command, inputs []string) error { return a.calibrate(cmd, inputs, f) },
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&f.logs, "log", nil, "Karpenter's JSON log, a `FILE` or -; repeatable")
	flags.StringArrayVar(&f.dumps, "dump", nil, "what kubectl get printed as YAML or JSON, a `FILE` or -; repeatable")
	addSeedFlags(cmd, &f.Seed, &f.Seeds, "predict on `N` seeds (default 10)")
	addEngineFlag(cmd, &f.Engine)
	calibrateFormats.addFlag(cmd, &f.format)
	a.addInputFlags(cmd)
	return cmd
}

func (f *calibrateFlags) check(cmd *cobra.Command, inputs []string, live bool) error {
	stdins := slices.DeleteFunc(slices.Concat(inputs, f.logs, f.dumps), func(file string) bool { return file != "-" })
	switch {
	case len(f.logs)+len(f.dumps) == 0 && !live:
		return errors.New("nothing to fit to: give Karpenter's log with --log, the cluster with --context or --dump, or both")
	case len(f.dumps) > 0 && live:
		return errors.New("--dump and a live cluster would mix two moments; give one of them")
	case len(stdins) > 1:
		return errors.New("standard input can be read only once; give - for one file")
	case f.Seeds > mostCalibrationSeeds:
		return fmt.Errorf("--seeds is %d; use at most %d", f.Seeds, mostCalibrationSeeds)
	case len(inputs) == 0 && slices.ContainsFunc([]string{"set", "seed", "seeds", "engine"}, cmd.Flags().Changed):
		return errors.New("--set, --seed, --seeds and --engine are for the prediction; give the scenario or manifests too")
	}
	return nil
}

func (a *app) calibrate(cmd *cobra.Command, inputs []string, f calibrateFlags) (err error) {
	if err := f.check(cmd, inputs, a.cluster.given()); err != nil {
		return usageError(cmd, err)
	}
	var scenario *scenarios.Scenario
	if len(inputs) > 0 {
		// Its warnings wait until the fit has answered some of them. A live cluster is only evidence:
		// the prediction starts from the nodes that the rollout found, and those are gone.
		scenario, err = a.readOver(nil, inputs)
		if err != nil {
			return err
		}
	}
	evidence, err := a.readEvidence(cmd.Context(), f)
	if err != nil {
		return err
	}
	fitted, err := evidence.Fit(scenario)
	if err != nil {
		return err
	}
	if scenario != nil {
		f.OnProgress = a.progress.start()
		warnings, err := fitted.Check(cmd.Context(), scenario, f.SweepOptions)
		a.progress.clear()
		if err != nil {
			return err
		}
		a.warn(warnings)
	}
	return calibrateFormats[f.format](a.stdout, fitted.Calibration)
}

func (a *app) readEvidence(ctx context.Context, f calibrateFlags) (evidence *calibrate.Evidence, err error) {
	evidence = &calibrate.Evidence{}
	for _, path := range f.logs {
		if err := a.readLog(&evidence.Log, path); err != nil {
			return nil, err
		}
	}
	if a.cluster.given() || len(f.dumps) > 0 {
		evidence.Dump, err = a.readObjects(ctx, f.dumps, calibrate.Reads)
	}
	return evidence, err
}

func (a *app) readLog(log *karpenterlog.Log, path string) error {
	if path == "-" {
		return log.Read("stdin", a.stdin)
	}
	file, err := os.Open(path)
	if err != nil {
		return fmt.Errorf("%s: cannot be read: %w; check the path and its permissions", path, errors.Unwrap(err))
	}
	defer func() { _ = file.Close() }()
	return log.Read(path, file)
}
