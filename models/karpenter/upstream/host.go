package upstream

import (
	"context"
	"fmt"
	"time"

	"github.com/awslabs/operatorpkg/controller"
	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/karpenter/pkg/controllers"
	"sigs.k8s.io/karpenter/pkg/controllers/disruption"
	"sigs.k8s.io/karpenter/pkg/controllers/node/termination/terminator"
	"sigs.k8s.io/karpenter/pkg/controllers/nodeoverlay"
	"sigs.k8s.io/karpenter/pkg/controllers/provisioning"
	"sigs.k8s.io/karpenter/pkg/controllers/state"
	"sigs.k8s.io/karpenter/pkg/controllers/state/informer"
	"sigs.k8s.io/karpenter/pkg/operator/options"
	"sigs.k8s.io/karpenter/pkg/state/cost"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/karpenter"
)

// Version is the release of Karpenter that is linked in.
const Version = "v1.14.1"

// Host is a running Karpenter.
type Host struct {
	karpenter.Options
	fleet *karpenter.Fleet
	c     *cluster.Cluster
	loop  *engine.Loop

	ctx      context.Context
	stop     context.CancelFunc
	clock    *virtualClock
	store    *store
	provider *provider
	state    *state.Cluster
	queues   map[string]*queue // by controller name

	lagging []*item // of the controllers that keep Karpenter's picture of the cluster

	nodes map[string]*cluster.Node // by name, from when the name is reserved
	pods  map[string]*cluster.Pod  // by store key

	evictions   *terminator.Queue
	provisioner *provisioner
	disrupter   *disrupter
	idle        *karpenter.IdleTracker
}

// Start brings Karpenter up on the fleet's cluster as it stands, as if it had
// been running all along. Close must follow.
func Start(ctx context.Context, fleet *karpenter.Fleet, opts karpenter.Options) *Host {
	c := fleet.Cluster
	h := &Host{
		Options: opts, fleet: fleet, c: c, loop: c.Loop,
		queues: map[string]*queue{}, nodes: map[string]*cluster.Node{}, pods: map[string]*cluster.Pod{},
	}
	// The controllers log to this context, so they never touch controller-runtime's global logger.
	ctx, h.stop = context.WithCancel(log.IntoContext(options.ToContext(ctx, flags(fleet.Settings)), logr.Discard()))
	h.ctx = timeless{ctx}
	h.idle = karpenter.NewIdleTracker(fleet, opts, h.nextDeadline)
	h.clock = &virtualClock{h: h}
	h.store = newStore(h)
	h.provider = newProvider(h)
	h.state = state.NewCluster(h.clock, h.store, h.provider)
	h.disrupter = &disrupter{h: h}

	// Methods can be wrapped only in a disruption controller built here, and that
	// must share its cost tracker with the informers that feed it.
	clusterCost := cost.NewClusterCost(ctx, h.provider, h.store)
	hosted := []controller.Controller{
		informer.NewNodePoolController(h.store, h.provider, h.state, clusterCost),
		informer.NewNodeClaimController(h.store, h.provider, h.state, clusterCost),
		informer.NewPricingController(h.store, h.provider, clusterCost),
	}
	mgr := &standIn{store: h.store}
	overlays := nodeoverlay.NewInstanceTypeStore()
	all := controllers.NewControllers(ctx, mgr, h.clock, h.store, h.disrupter, h.provider, h.provider, h.state, overlays)
	for _, ctrl := range all {
		switch ctrl := ctrl.(type) {
		case *informer.NodePoolController, *informer.NodeClaimController, *informer.PricingController, *disruption.Controller:
			continue
		case *provisioning.Provisioner:
			h.provisioner = newProvisioner(h, ctrl)
			continue
		case *terminator.Queue:
			h.evictions = ctrl
		case *disruption.Queue:
			h.disrupter.commands = ctrl
		}
		hosted = append(hosted, ctrl)
	}
	for _, ctrl := range hosted {
		if err := h.attach(ctx, mgr, ctrl); err != nil && ctx.Err() == nil {
			panic(fmt.Sprintf("hosting %T: %v", ctrl, err))
		}
	}
	h.disrupter.start(clusterCost)
	h.mirrorWorld()
	if !opts.ProvisionOnly {
		fleet.SpreadResyncs(
			func(n *cluster.Node) { h.queues["state.nodeclaim"].Add(request("", n.Name)) },
			func(n *cluster.Node) { h.queues["state.node"].Add(request("", n.Name)) },
			func(p *cluster.Pod) { h.queues["state.pod"].Add(request(p.Workload.Namespace, p.Name())) })
	}
	return h
}

// Close ends the goroutines that the controllers' event sources started.
func (h *Host) Close() { h.stop() }

func flags(s karpenter.Settings) *options.Options {
	o := &options.Options{
		DisableClusterStateObservability: true, IgnoreDRARequests: true, CPURequests: 1000,
		BatchIdleDuration: s.BatchIdle, BatchMaxDuration: s.BatchMax,
		PreferencePolicy: options.PreferencePolicyRespect, MinValuesPolicy: options.MinValuesPolicyStrict,
		FeatureGates: options.DefaultFeatureGates(),
	}
	if s.IgnorePreferences {
		o.PreferencePolicy = options.PreferencePolicyIgnore
	}
	if s.RelaxMinValues {
		o.MinValuesPolicy = options.MinValuesPolicyBestEffort
	}
	o.FeatureGates.SpotToSpotConsolidation = s.SpotToSpotConsolidation
	o.FeatureGates.StaticCapacity = s.StaticCapacity
	o.FeatureGates.NodeRepair = s.NodeRepair
	return o
}

// timeless disarms upstream's wall-clock timeouts, which would cut decisions
// short on a slow machine: context.WithTimeout sets no timer when its parent
// claims an earlier deadline.
type timeless struct{ context.Context }

func (timeless) Deadline() (time.Time, bool) { return time.Time{}, true }
