package importer

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/internal/document"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/ec2"
)

// assumedCorePrice is about that of an m6i, in USD an hour.
const assumedCorePrice = 0.05

// chooseTypes gives each node a modelled instance type.
func (m *importer) chooseTypes() {
	cloud := ec2.Defaults()
	cloud.Zones = sortedKeys(m.idOfZone)
	if !slices.ContainsFunc(m.nodes, func(n *node) bool { return strings.Contains(n.InstanceType, ".") }) { // as all of EC2's names do
		cloud.Types = m.declareTypes()
	}
	plainCloud := cloud
	cloud.Sizing.Estimate = m.readEstimate()
	for _, p := range m.pools {
		p.models = cloud.Models(p.class)
	}
	plain := plainCloud.Models(&awsv1.EC2NodeClass{Spec: awsv1.EC2NodeClassSpec{AMIFamily: &awsv1.AMIFamilyAL2023}})
	for _, n := range m.nodes {
		models := plain
		if n.pool != nil && len(n.pool.models) > 0 {
			models = n.pool.models
		}
		if i := slices.IndexFunc(models, func(model *ec2.Model) bool { return model.Name == n.InstanceType }); i >= 0 {
			n.model = models[i]
		} else {
			n.model = n.nearest(models)
			m.note("These instance types are not in the catalogue, "+
				"so their nodes keep their size but take the labels and price of another, and none is launched",
				cmp.Or(n.InstanceType, "unlabelled")+" (as "+n.model.Name+")")
			n.InstanceType, n.standsIn = n.model.Name, true
		}
		if n.CapacityType == karpv1.CapacityTypeReserved && !n.pool.reserves() || n.CapacityType == karpv1.CapacityTypeSpot && !n.model.Spot {
			m.note("These nodes count as on-demand, since their type is not modelled as what they are", n.ref()+" ("+n.CapacityType+")")
			n.CapacityType = karpv1.CapacityTypeOnDemand
		}
		if n.pool != nil {
			m.compareSize(n)
		}
	}
}

func (m *importer) declareTypes() (types []*ec2.Type) {
	for _, n := range m.nodes {
		if n.InstanceType == "" {
			n.InstanceType = fmt.Sprintf("cpu%d-mem%d", n.size[cluster.CPU], n.size[cluster.Memory]>>20)
		}
		if slices.ContainsFunc(types, func(t *ec2.Type) bool { return t.Name == n.InstanceType }) {
			continue
		}
		has, price := n.real.Status.Allocatable, math.Round(100*assumedCorePrice*math.Ceil(float64(n.size[cluster.CPU])/1000))/100
		declared := document.InstanceType{
			Name: document.Of(n.InstanceType), CPU: document.Of(*has.Cpu()), Memory: document.Of(*has.Memory()),
			Pods: document.UnlessZero(n.size[cluster.Pods]), Price: document.Of(price),
		}
		if n.size[cluster.Storage] > 0 {
			declared.Storage = document.Of(*has.StorageEphemeral())
		}
		size := n.size
		clear(size[cluster.NvidiaGPU:])
		types = append(types, ec2.Declare(n.InstanceType, size, price))
		m.scenario.Cloud.InstanceTypes.Add(declared)
		m.note(fmt.Sprintf("No instance type is one of EC2's, so only those in use can be launched, "+
			"at an assumed %v USD a core and hour", assumedCorePrice), n.InstanceType)
	}
	return types
}

// nearest prefers the node's architecture, then what its pool allows, then its size, then the newest name.
func (n *node) nearest(models []*ec2.Model) *ec2.Model {
	distance := func(model *ec2.Model) (d float64) {
		if model.Labels[corev1.LabelArchStable] != cmp.Or(n.real.Labels[corev1.LabelArchStable], "amd64") {
			d += 1000
		}
		if n.pool != nil && !n.pool.allows(model) {
			d += 100
		}
		for _, r := range []cluster.Resource{cluster.CPU, cluster.Memory, cluster.NvidiaGPU, cluster.Neuron} {
			d += math.Round(4 * math.Abs(math.Log2(float64(model.Allocatable[r]+1)/float64(n.size[r]+1))))
		}
		if !strings.HasPrefix(n.InstanceType, model.Labels[awsv1.LabelInstanceCategory]) {
			d += 0.5
		}
		return d
	}
	best, least := models[0], math.Inf(1)
	for _, model := range models {
		if d := distance(model); d <= least {
			best, least = model, d
		}
	}
	return best
}

func (p *pool) reserves() bool {
	return p != nil && len(p.class.Spec.CapacityReservationSelectorTerms) > 0
}

func (p *pool) allows(model *ec2.Model) bool {
	needs := lo.OmitByKeys(p.needs, ec2.ReservationLabels) // the run finds each node its reservation
	return len(ec2.Meeting([]*ec2.Model{model}, needs)) > 0
}

// compareSize tells of new nodes that will have more or less CPU than the real ones, as when user data reserves some.
// Their memory, pods and GPUs follow the starting nodes.
func (m *importer) compareSize(n *node) {
	const tolerance = 0.02
	off := float64(n.model.Allocatable[cluster.CPU])/float64(n.size[cluster.CPU]) - 1
	if math.Abs(off) > tolerance {
		m.note("New nodes get Karpenter's estimate of what is allocatable, which differs from that of the real nodes; "+
			"the class's kubelet settings can close the gap", fmt.Sprintf("%s (cpu %+.0f%%)", n.InstanceType, 100*off))
	}
}
