package main

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/driftsim/driftsim/internal/dump"
	"github.com/driftsim/driftsim/scenarios"
)

const inputHelp = `An INPUT is a YAML file, a folder, - for standard input, or the name of an example.
Files hold Kubernetes manifests, Scenarios or a kubectl dump. Without a Scenario, every
NodePool drifts at 0s. With --kubeconfig or --context, the live cluster is the input,
and any INPUT is laid over it; with neither, no cluster is contacted.`

func (a *app) needsInput(cmd *cobra.Command, inputs []string) error {
	if len(inputs) == 0 && !a.cluster.given() {
		const message = "no input: give a file, a folder, - or a name from `driftsim examples`, or a cluster with --context"
		return usageError(cmd, errors.New(message))
	}
	return nil
}

func (a *app) addInputFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&a.settings, "set", nil,
		"override a field of the Scenario or pick a variant, as `path=value`; repeatable")
	flags.StringArrayVar(&a.vars, "var", nil, "give a placeholder such as ${NAME} a value, as `NAME=VALUE`; repeatable")
	flags.FuncP("namespace", "n", "the `NAME` of the namespace of manifests that name none (default: default)",
		nonEmpty(&a.namespace))
	a.cluster.addFlags(cmd)
}

// load is read, with the scenario's warnings told at once.
func (a *app) load(ctx context.Context, inputs []string) (*scenarios.Scenario, error) {
	scenario, err := a.read(ctx, inputs)
	if err == nil {
		a.warn(scenario.Warnings())
	}
	return scenario, err
}

// read loads the inputs, laid over the live cluster if the flags name one.
func (a *app) read(ctx context.Context, inputs []string) (*scenarios.Scenario, error) {
	if !a.cluster.given() {
		return a.readOver(nil, inputs)
	}
	if a.namespace != "" && len(inputs) == 0 {
		a.tell("warning: -n only names the namespace of manifests that name none. " +
			"The whole cluster is read, since all its pods share the nodes.")
	}
	cluster, err := a.readCluster(ctx, everyKind)
	if err != nil {
		return nil, err
	}
	return a.readOver(cluster, inputs)
}

// readOver loads the inputs over a cluster, which may be nil.
func (a *app) readOver(cluster *dump.Cluster, inputs []string) (*scenarios.Scenario, error) {
	a.inputs, a.live = inputs, cluster != nil
	loader := scenarios.Loader{
		Stdin: a.stdin, Vars: a.vars, Namespace: a.namespace, Cluster: cluster, ClusterName: a.cluster.context,
	}
	scenario, err := loader.Load(inputs...)
	if err != nil {
		return nil, err
	}
	a.usedVars = scenario.Vars()
	if len(a.settings) == 0 {
		return scenario, nil
	}
	return scenario.With(a.settings...)
}

// quotableArgs is the command line without each --var that is not known to play a part, since it may be a secret.
func (a *app) quotableArgs() (args []string) {
	for i, arg := range a.args {
		value, joined := strings.CutPrefix(arg, "--var=")
		isVar := joined || i > 0 && a.args[i-1] == "--var"
		switch {
		case !isVar || slices.Contains(a.usedVars, value):
			args = append(args, arg)
		case !joined:
			args = args[:max(0, len(args)-1)] // the --var before the value
		}
	}
	return args
}
