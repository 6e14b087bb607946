package main

import (
	"context"
	"fmt"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/spf13/cobra"

	"github.com/driftsim/driftsim/internal/dump"
	"github.com/driftsim/driftsim/internal/kinds"
)

// clusterFlags name a live cluster. Without --kubeconfig or --context, none is contacted.
type clusterFlags struct {
	kubeconfig, context string
	timeout             time.Duration
}

func (f *clusterFlags) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.Func("kubeconfig", "read a live cluster, by default that of the current context in this `FILE`",
		nonEmpty(&f.kubeconfig))
	flags.Func("context", "read the live cluster of the context `NAME`, by default in $KUBECONFIG or ~/.kube/config",
		nonEmpty(&f.context))
	flags.DurationVar(&f.timeout, "request-timeout", dump.DefaultTimeout,
		"the longest `duration` to wait for one answer of a live cluster")
}

func (f *clusterFlags) given() bool { return f.kubeconfig != "" || f.context != "" }

// args are the flags that read the same cluster again.
func (f *clusterFlags) args() (args []string) {
	if f.kubeconfig != "" {
		args = append(args, "--kubeconfig", f.kubeconfig)
	}
	if f.context != "" {
		args = append(args, "--context", f.context)
	}
	if f.given() && f.timeout != dump.DefaultTimeout {
		args = append(args, "--request-timeout", f.timeout.String())
	}
	return args
}

// freezeHint is the way out for what needs the same input twice.
func (f *clusterFlags) freezeHint() string {
	return "save the cluster with `driftsim import " + shellescape.QuoteCommand(f.args()) + " > cluster.yaml`, " +
		"and give that file in its place"
}

func everyKind(kinds.Kind) bool { return true }

func (a *app) readCluster(ctx context.Context, wanted func(kinds.Kind) bool) (*dump.Cluster, error) {
	if a.cluster.timeout <= 0 {
		return nil, fmt.Errorf("--request-timeout is %s; use a duration above 0, such as 2m", a.cluster.timeout)
	}
	server, err := dump.NewServer(a.cluster.kubeconfig, a.cluster.context)
	if err != nil {
		return nil, err
	}
	// Commands that are suggested later name the context, since the current one may change.
	a.cluster.context = server.Context
	defer a.progress.clear()
	server.Timeout, server.OnProgress = a.cluster.timeout, a.progress.reading
	return server.Read(ctx, wanted)
}
