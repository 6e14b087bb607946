package upstream

import (
	"maps"

	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/karpenter/pkg/controllers/provisioning"
	"sigs.k8s.io/karpenter/pkg/controllers/provisioning/scheduling"
	"sigs.k8s.io/karpenter/pkg/metrics"

	"github.com/driftsim/driftsim/models/karpenter"
)

// provisioner stands in for the provisioner's Reconcile, whose batcher waits on
// a private channel. The scheduling and the claims are upstream's.
type provisioner struct {
	*provisioning.Provisioner
	h       *Host
	batch   *karpenter.Batch
	members map[reconcile.Request]*karpenter.BatchMember // of the open window

	// A batch in an idle epoch can do nothing but renew the last one's nominations.
	idleEpoch int
	nominated []string
}

func newProvisioner(h *Host, real *provisioning.Provisioner) *provisioner {
	p := &provisioner{Provisioner: real, h: h, members: map[reconcile.Request]*karpenter.BatchMember{}}
	p.batch = karpenter.NewBatch(h.fleet, p.provision)
	return p
}

func (p *provisioner) trigger(r reconcile.Request) {
	if p.members[r] == nil {
		p.members[r] = &karpenter.BatchMember{}
	}
	p.batch.Trigger(p.members[r])
}

func (p *provisioner) provision() {
	h := p.h
	clear(p.members)
	if !h.disrupter.Synced() {
		return // the triggers come again within 10 s
	}
	if h.idle.Since(p.idleEpoch) {
		for _, providerID := range p.nominated {
			h.state.NominateNodeForPod(h.ctx, providerID)
		}
		return
	}
	p.idleEpoch, p.nominated = h.idle.Epoch, nil
	results, err := p.Schedule(h.ctx)
	if err != nil {
		return
	}
	if h.showObserver() {
		var d karpenter.Decision
		h.addResults(&d, results)
		h.Observer.Provisioned(d)
	}
	for _, existing := range results.ExistingNodes {
		if len(existing.Pods) > 0 {
			p.nominated = append(p.nominated, existing.ProviderID())
		}
	}
	// One at a time, so that it is always the same claim that meets a limit.
	for _, claim := range results.NewNodeClaims {
		_, _ = p.Create(h.ctx, claim, provisioning.WithReason(metrics.ProvisionedReason), provisioning.RecordPodNomination)
	}
	h.publish()
}

// name reserves a name for a claim that upstream will create on a goroutine of its own.
func (h *Host) name(claim *scheduling.NodeClaim) {
	claim.Annotations = maps.Clone(claim.Annotations) // claims of one pool share the map
	claim.Annotations[reservedName] = h.reserve(claim.NodePoolName).Name
}
