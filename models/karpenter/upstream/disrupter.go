package upstream

import (
	"time"

	"github.com/awslabs/operatorpkg/option"
	"sigs.k8s.io/karpenter/pkg/controllers/disruption"
	"sigs.k8s.io/karpenter/pkg/state/cost"

	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/karpenter"
)

// disrupter is the real disruption controller, with each of its methods wrapped.
type disrupter struct {
	h          *Host
	controller *disruption.Controller
	commands   *disruption.Queue
	passes     *karpenter.Passes

	// Of the pass under way:
	current     *method
	unlisted    bool // the current method has not been handed candidates
	simulations int
	chosen      []string // the first claim of each command
}

func (d *disrupter) start(clusterCost *cost.ClusterCost) {
	h := d.h
	if h.ProvisionOnly {
		return
	}
	provisioner := h.provisioner.Provisioner
	shared := disruption.MakeConsolidation(h.clock, h.state, h.store, provisioner, h.provider, d, d.commands)
	var methods []disruption.Method
	validated := func(v disruption.Validator) option.Function[disruption.MethodOptions] {
		return disruption.WithValidator(validator{v, d})
	}
	for kind, real := range [karpenter.Methods]disruption.Method{
		karpenter.Emptiness:   disruption.NewEmptiness(shared, validated(disruption.NewEmptinessValidator(shared))),
		karpenter.StaticDrift: disruption.NewStaticDrift(h.state, provisioner, h.provider),
		karpenter.Drift:       disruption.NewDrift(h.store, h.state, provisioner, d, h.clock),
		karpenter.MultiNode: disruption.NewMultiNodeConsolidation(shared,
			validated(disruption.NewMultiConsolidationValidator(shared))),
		karpenter.SingleNode: disruption.NewSingleNodeConsolidation(shared,
			validated(disruption.NewSingleConsolidationValidator(shared))),
	} {
		methods = append(methods, &method{Method: real, kind: karpenter.Method(kind), d: d})
	}
	d.controller = disruption.NewController(h.clock, h.store, provisioner, h.provider,
		d, h.state, d.commands, clusterCost, disruption.WithMethods(methods...))
	d.passes = karpenter.StartPasses(h.fleet, h.idle, d)
}

func (d *disrupter) Synced() bool {
	d.h.catchUp()
	return d.h.state.Synced(d.h.ctx)
}

func (d *disrupter) CacheKey() time.Duration { return d.h.loop.Virtual(d.h.state.ConsolidationState()) }

func (d *disrupter) Nominated() (sum cluster.UID) {
	for node := range d.h.state.Nodes() {
		if node.Nominated(d.h.clock) {
			sum += d.h.nodes[node.Name()].UID
		}
	}
	return sum
}

func (d *disrupter) Pass() (failed bool) {
	h := d.h
	_, err := d.controller.Reconcile(h.ctx)
	d.turnTo(nil)
	h.publish()
	for _, name := range d.chosen {
		h.queues[disruptionQueue].Add(request("", name))
	}
	d.chosen = nil
	return err != nil
}

// turnTo follows the pass from one method to the next. One that finds no
// candidates is never called, and an observer must hear of that too.
func (d *disrupter) turnTo(m *method) {
	if d.unlisted && d.h.showObserver() {
		d.h.Observer.Listed(d.current.kind, d.passes.Round, nil, nil)
	}
	d.current, d.unlisted = m, m != nil
	if m != nil && m.kind.Drifts() {
		d.passes.TryingDrift()
	}
}
