// Command driftsim simulates Kubernetes node rollouts, autoscaling and faults.
// docs/commands.md is its reference.
package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/driftsim/driftsim/report"
)

func main() {
	if os.Getenv("GOGC") == "" {
		paceCollector()
	}
	// client-go and controller-runtime would log, in their own formats, failures that driftsim reports.
	klog.SetLogger(logr.Discard())
	ctrllog.SetLogger(logr.Discard())
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first Ctrl-C winds down; with the handler gone, a second one kills.
	context.AfterFunc(ctx, stop)
	os.Exit(run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// app is one invocation.
type app struct {
	view           report.View // of run and tune
	stdin          io.Reader
	stdout, stderr io.Writer

	progress progress
	answered *earlyAnswer // nil unless an answer was printed ahead of its confirmation

	args      []string // the whole command line
	inputs    []string
	namespace string
	cluster   clusterFlags
	live      bool     // the scenario was read from the cluster
	vars      []string // each NAME=VALUE of --var
	usedVars  []string // those that play a part in the scenario
	settings  []string // each path=value in force, those from shorthand flags included
	compared  []string // the engines that this command runs only within a verification
	warned    map[string]bool
	workers   int // of --workers
	// toldInResult begins a warning that is left out, since the command's result says the same.
	toldInResult string
	// checkoutPaths are those of compare --path.
	checkoutPaths []string
}

// run is the whole program. It returns the exit status.
func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) (status int) {
	a := &app{stdin: stdin, stdout: stdout, stderr: stderr, args: args, warned: map[string]bool{}}
	a.progress.showOn(stderr)
	defer a.progress.clear()
	defer func() {
		if cause := recover(); cause != nil {
			status = a.fault(fmt.Sprint(cause), string(debug.Stack()), a.quotableArgs())
		}
	}()
	root := a.rootCommand()
	nameAsCalled(root, os.Args[0])
	root.SetArgs(append([]string{}, args...)) // given nil, cobra would read os.Args
	return a.exit(root.ExecuteContext(ctx))
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "driftsim",
		Short: "Simulate Kubernetes node rollouts, autoscaling and faults before they touch a cluster",
		Long: `driftsim simulates a Kubernetes cluster on AWS under Karpenter or the Cluster Autoscaler.
It tells how long a node rollout will take, how many nodes a load needs, and what a zone
outage or a spot storm does to your services and your bill, and why.

The default engine, fast, is Karpenter's algorithms written for speed. --engine karpenter
runs the real controllers, and verify compares the two.

` + inputHelp + `

Exit status: 0 done (a rollout that never finishes is a result); 1 an expect check
failed, no setting meets the goal of tune, verify found a disagreement, or compare a
regression; 2 bad input or usage; 3 a fault in driftsim; 130 interrupted.`,
		Example: `  driftsim examples
  driftsim run java-slow-start                         # a rollout
  driftsim tune java-slow-start --min-available 90%    # its fastest safe budget
  driftsim run zone-outage                             # a fault
  driftsim sweep peak-week --out out/                  # capacity and cost under load
  driftsim sweep my-manifests/ --budget 1,10%,25% --interval 0s,5m --out out/
  driftsim sweep --context prod --out out/             # a live cluster`,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.SetFlagErrorFunc(usageError)
	root.AddCommand(
		a.runCommand(), a.sweepCommand(), a.tuneCommand(), a.verifyCommand(), a.compareCommand(), a.mergeCommand(),
		a.validateCommand(), a.importCommand(), a.calibrateCommand(), a.explainCommand(), a.examplesCommand(),
		a.schemaCommand(), a.versionCommand())
	addCompletion(root)
	return root
}
