package importer

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	"github.com/samber/lo"
	"gopkg.in/yaml.v3"
	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/internal/document"
	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/ec2"
	"github.com/driftsim/driftsim/models/nodegroup"
)

type node struct {
	spec.Nodes // of which an import fills in all but Where, Count and Pods
	group      string
	cordoned   bool
	pods       map[string][]document.PodGroup // by their workload's target
	real       *corev1.Node
	pool       *pool // nil for one of a node group
	model      *ec2.Model
	standsIn   bool // the model is that of another type, since the catalogue lacks the node's own
	createdAt  time.Time
	size       cluster.Resources // what is allocatable
	reserved   cluster.Resources // by static pods
}

func (n *node) ref() string { return "node/" + n.real.Name }

func (m *importer) readNodes() {
	for _, p := range m.Pods {
		if live(p) {
			m.podsOn[p.Spec.NodeName] = append(m.podsOn[p.Spec.NodeName], p)
		}
	}
	claims := map[string]*karpv1.NodeClaim{}
	for _, claim := range m.Claims {
		claims[claim.Status.NodeName] = claim
		if claim.Status.NodeName == "" {
			m.note(bootingNote, "nodeclaim/"+claim.Name)
		}
	}
	for _, real := range m.Nodes {
		n := &node{real: real, createdAt: real.CreationTimestamp.Time, size: cluster.ResourcesOf(real.Status.Allocatable)}
		n.size[cluster.Attachments] = 0 // what a Node says of them is left from before the CSI driver
		n.pods = map[string][]document.PodGroup{}
		if m.keepsNode(n, claims[real.Name]) {
			m.readNode(n, claims[real.Name])
			m.nodes, m.nodeNamed[real.Name] = append(m.nodes, n), n
		}
	}
	if len(m.nodes) > 0 && m.fault == nil {
		m.chooseTypes()
	}
}

const bootingNote = "Nodes that are still booting are left out, and the run provisions what it needs before 0s"

func (m *importer) keepsNode(n *node, claim *karpv1.NodeClaim) bool {
	labels := n.real.Labels
	booting := labels[karpv1.NodePoolLabelKey] != "" && labels[karpv1.NodeInitializedLabelKey] != "true" &&
		!slices.ContainsFunc(m.podsOn[n.real.Name], func(p *corev1.Pod) bool {
			kind, _ := m.OwnerOf(p)
			return kind != "DaemonSet" && kind != "Node"
		})
	switch {
	case labels["eks.amazonaws.com/compute-type"] == "fargate":
		m.fargate[n.real.Name] = true
	case n.real.DeletionTimestamp != nil || claim != nil && claim.DeletionTimestamp != nil:
		m.note("Nodes that are being deleted are left out, and their pods are placed anew before 0s", n.ref())
	case booting || n.size[cluster.CPU] == 0 || n.size[cluster.Memory] == 0:
		m.note(bootingNote, n.ref())
	default:
		return true
	}
	return false
}

func (m *importer) readNode(n *node, claim *karpv1.NodeClaim) {
	labels := n.real.Labels
	n.NodePool, n.InstanceType = labels[karpv1.NodePoolLabelKey], labels[corev1.LabelInstanceTypeStable]
	n.Zone, n.cordoned = cmp.Or(labels[corev1.LabelTopologyZone], sortedKeys(m.idOfZone)[0]), n.real.Spec.Unschedulable
	n.CapacityType = karpv1.CapacityTypeOnDemand
	given := strings.ToLower(cmp.Or(labels[karpv1.CapacityTypeLabelKey], labels[nodegroup.CapacityTypeLabel]))
	if given == karpv1.CapacityTypeSpot || given == karpv1.CapacityTypeReserved {
		n.CapacityType = given
	}
	n.Failure = m.faultOf(n.real)
	if n.Failure != "" {
		m.alert("Nodes that are not Ready stay broken, and use up their pool's budget", n.ref())
	}
	if claim == nil && n.NodePool != "" && len(m.Claims) > 0 {
		m.alert("Nodes with a NodePool's label but no NodeClaim are not Karpenter's to replace, so they become node groups", n.ref())
		n.NodePool = ""
	}
	n.pool = m.pools[n.NodePool]
	if n.pool == nil && n.NodePool != "" {
		m.fail(fmt.Errorf("%s belongs to the NodePool %s, which is not in the dump; make it with\n  %s", n.ref(), n.NodePool, Command))
	}
	for _, taint := range n.real.Spec.Taints {
		taint.TimeAdded = nil
		if taint.Key == karpv1.DisruptedTaintKey {
			m.note("Karpenter's choice to replace these nodes is undone", n.ref())
		} else if !passing(taint.Key) && !n.pool.gives(taint) {
			n.Taints = append(n.Taints, taint)
		}
	}
	switch {
	case n.pool == nil:
	case claim == nil:
		m.note("No NodeClaims were found, so nodes are as old as their Node objects, and none is known to be drifted")
	default:
		m.readClaim(n, claim)
	}
	n.DoNotDisrupt = n.pool != nil && n.real.Annotations[karpv1.DoNotDisruptAnnotationKey] == "true"
	if !n.createdAt.IsZero() {
		n.Age = new(m.age(n.createdAt))
	}
}

func (m *importer) readClaim(n *node, claim *karpv1.NodeClaim) {
	n.createdAt = claim.CreationTimestamp.Time
	for _, c := range claim.Status.Conditions {
		n.Drifted = n.Drifted || c.Type == karpv1.ConditionTypeDrifted && c.IsTrue()
	}
	own, now := claim.Spec, n.pool.Template.Spec
	if !reflect.DeepEqual(own.ExpireAfter.Duration, now.ExpireAfter.Duration) ||
		!reflect.DeepEqual(own.TerminationGracePeriod, now.TerminationGracePeriod) {
		m.note("These nodes take their pool's expireAfter and terminationGracePeriod, though they were launched with others", n.ref())
	}
}

// passing reports whether a controller sets and lifts a taint as a node's state changes.
func passing(key string) bool {
	return strings.HasPrefix(key, "node.kubernetes.io/") || strings.HasPrefix(key, "node.cloudprovider.kubernetes.io/") ||
		key == karpv1.UnregisteredTaintKey || strings.HasSuffix(key, "ClusterAutoscaler")
}

func (p *pool) gives(taint corev1.Taint) bool {
	return p != nil &&
		slices.ContainsFunc(
			slices.Concat(p.Template.Spec.Taints, p.Template.Spec.StartupTaints),
			func(t corev1.Taint) bool { return t.MatchTaint(&taint) },
		)
}

// ownLabels are those that something selects by, and that the model would not give the node.
func (m *importer) ownLabels(n *node) map[string]string {
	offering := ec2.Offering{Model: n.model, Zone: n.Zone, CapacityType: n.CapacityType}
	modelled, own := offering.KubeletLabels(), map[string]string{}
	if n.pool != nil {
		maps.Copy(modelled, n.pool.Template.Labels)
	}
	for key, value := range n.real.Labels {
		given, has := modelled[key]
		switch _, former := karpv1.NormalizedLabels[key]; {
		case !m.nodeKeys[key] || has && given == value || former || openLabel(key) != key:
		case key == corev1.LabelOSStable && n.pool == nil:
			own[key] = value
		case key == corev1.LabelHostname || key == karpv1.NodePoolLabelKey || key == awsv1.LabelNodeClass || key == karpv1.CapacityTypeLabelKey:
		case n.pool == nil && !has:
			own[key] = value
		case karpv1.WellKnownLabels.Has(key) || key == karpv1.NodeInitializedLabelKey || key == karpv1.NodeRegisteredLabelKey:
		default:
			own[key] = value
			if n.pool != nil && !n.pool.needs.Has(key) {
				m.alert("Pods select nodes by labels that their NodePool does not give, so new nodes will lack them", n.pool.Ref()+" ("+key+")")
			}
		}
	}
	return own
}

// fitsPool reports whether the pool could launch the node as it is modelled.
func (n *node) fitsPool(zoneID string) bool {
	needs := n.pool.needs
	for key, value := range n.Labels {
		if !needs.Get(key).Has(value) {
			return false
		}
	}
	return n.pool.allows(n.model) && needs.Get(karpv1.CapacityTypeLabelKey).Has(n.CapacityType) &&
		needs.Get(corev1.LabelTopologyZone).Has(n.Zone) && (zoneID == "" || needs.Get(awsv1.LabelTopologyZoneID).Has(zoneID))
}

func (m *importer) writeNodes() {
	for _, n := range m.nodes {
		n.Labels = m.ownLabels(n)
		if n.pool != nil && !n.Drifted && !n.fitsPool(m.idOfZone[n.Zone]) {
			m.note("These nodes start drifted, since their pool's requirements rule them out as they are modelled", n.ref())
			n.Drifted = true
		}
		size := n.size
		size.Sub(&n.reserved)
		for r, amount := range size {
			// A node group's class may differ from the one that the model was sized with.
			if amount > 0 && (amount != n.model.Allocatable[r] || n.pool == nil) {
				n.Allocatable[r] = amount
			}
		}
		m.readCapacity(n)
	}
	m.formGroups()
	slices.SortStableFunc(m.nodes, func(a, b *node) int {
		return cmp.Or(
			cmp.Compare(a.group, b.group),
			cmp.Compare(a.NodePool, b.NodePool),
			a.createdAt.Compare(b.createdAt),
			cmp.Compare(a.Zone, b.Zone),
		)
	})
	written := func(n *node) string {
		text, _ := yaml.Marshal(document.Encode(&document.Scenario{Nodes: document.List[document.Nodes]{Items: []document.Nodes{n.entry(1)}}}))
		return string(text)
	}
	for _, alike := range lo.PartitionBy(m.nodes, written) {
		m.scenario.Nodes.Add(alike[0].entry(len(alike)))
	}
}
