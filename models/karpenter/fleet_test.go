package karpenter_test

import (
	"testing"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/ec2"
	"github.com/driftsim/driftsim/models/internal/modeltest"
	"github.com/driftsim/driftsim/models/karpenter"
)

// fleet has one pool and one class, both named default.
type fleet struct {
	*karpenter.Fleet
	world modeltest.World
	pool  *karpenter.Pool
}

func newFleet(seed engine.Seed, settings karpenter.Settings, budgets ...karpv1.Budget) fleet {
	w, cloud := modeltest.New(seed), ec2.Defaults()
	cloud.Types = []*ec2.Type{ec2.Declare("c4", cluster.Resources{cluster.CPU: 4000}, 0.2)}
	f := karpenter.NewFleet(settings, w.Cluster, ec2.NewCloud(cloud, w.Cluster))
	f.ApplyClass(nodeClass(""))
	pool := nodePool("")
	pool.Spec.Disruption.Budgets = budgets
	f.ApplyPool(pool)
	return fleet{f, w, f.Pool("default")}
}

func nodePool(spec string) *karpv1.NodePool {
	pool := &karpv1.NodePool{ObjectMeta: metav1.ObjectMeta{Name: "default"}, Spec: modeltest.Parse[karpv1.NodePoolSpec](spec)}
	pool.Spec.Template.Spec.NodeClassRef = &karpv1.NodeClassReference{
		Group: "karpenter.k8s.aws", Kind: "EC2NodeClass", Name: "default",
	}
	return pool
}

// nodeClass fills in the selectors that spec leaves out.
func nodeClass(spec string) *awsv1.EC2NodeClass {
	class := &awsv1.EC2NodeClass{
		ObjectMeta: metav1.ObjectMeta{Name: "default"}, Spec: modeltest.Parse[awsv1.EC2NodeClassSpec](spec),
	}
	if class.Spec.AMISelectorTerms == nil {
		class.Spec.AMISelectorTerms = []awsv1.AMISelectorTerm{{Alias: "al2023@latest"}}
	}
	if class.Spec.SubnetSelectorTerms == nil {
		class.Spec.SubnetSelectorTerms = []awsv1.SubnetSelectorTerm{{ID: "subnet-1"}}
	}
	if class.Spec.SecurityGroupSelectorTerms == nil {
		class.Spec.SecurityGroupSelectorTerms = []awsv1.SecurityGroupSelectorTerm{{ID: "sg-1"}}
	}
	return class
}

func (f fleet) adopt() *cluster.Node {
	return f.Adopt(f.pool,
		ec2.Offering{Model: f.pool.Class.Models[0], Zone: "us-east-1a", CapacityType: "on-demand"}, nil, 0, 0)
}

func (f fleet) claim() *cluster.Node {
	n := f.world.NewNode("default")
	f.world.CreateClaim(n, f.pool.Hash, f.world.Now(), nil)
	return n
}

func (f fleet) launch(t *testing.T, n *cluster.Node) *cluster.Node {
	choice := f.Cloud.ChoiceFor(f.pool.Class.Models, f.pool.Requirements, cluster.Resources{})
	attempt := f.BeginLaunch(n, f.pool.Class, choice, ec2.Boot{})
	for attempt.Step() > 0 {
	}
	require.Empty(t, attempt.Code)
	return n
}

func TestPoolEditsThatDrift(t *testing.T) {
	zones := func(list string) string {
		return "template: {spec: {requirements: [{key: topology.kubernetes.io/zone, operator: In, values: [" + list + "]}]}}"
	}
	for spec, want := range map[string]string{
		"template: {metadata: {labels: {team: shop}}}":                       "NodePoolDrifted",
		"template: {spec: {taints: [{key: a, effect: NoSchedule}]}}":         "NodePoolDrifted",
		"template: {spec: {expireAfter: 24h}}":                               "NodePoolDrifted",
		zones("us-east-1b"):                                                  "RequirementsDrifted",
		"template: {spec: {requirements: [{key: team, operator: Exists}]}}":  "RequirementsDrifted",
		zones("us-east-1a, us-east-1b"):                                      "",
		"weight: 5, limits: {cpu: 8}, disruption: {budgets: [{nodes: '1'}]}": "",
	} {
		f := newFleet(1, karpenter.Defaults())
		n := f.adopt()
		require.Empty(t, f.pool.DriftOf(n))
		f.ApplyPool(nodePool(spec))
		assert.Equal(t, want, f.pool.DriftOf(n), spec)
		assert.Equal(t, want != "", n.Outdated, spec)

		f.ApplyPool(nodePool(""))
		assert.False(t, n.Outdated, "after undoing %s", spec)
	}
}

func TestEachRevisionOutdatesEveryEarlierClaim(t *testing.T) {
	f := newFleet(1, karpenter.Defaults())
	old, unlaunched := f.adopt(), f.claim()
	f.Revise("default")
	assert.True(t, unlaunched.Outdated)
	fresh := f.adopt()
	f.ApplyPool(nodePool("weight: 5"))
	assert.True(t, old.Outdated, "a later edit does not undo the revision")
	assert.False(t, fresh.Outdated)
	f.Revise("default")
	assert.True(t, fresh.Outdated)
}

// Otherwise each replacement would drift in its turn.
func TestAClaimsLabelsMeetItsOwnPool(t *testing.T) {
	for _, requirement := range []string{
		"operator: In, values: [a, b]", "operator: NotIn, values: [a]", "operator: Exists", "operator: DoesNotExist",
		"operator: Gt, values: ['5']", "operator: Lt, values: ['5']",
	} {
		f := newFleet(1, karpenter.Defaults())
		f.ApplyPool(nodePool("template: {metadata: {labels: {team: shop}}, spec: {requirements: [{key: tier, " +
			requirement + "}]}}"))
		n := f.adopt()
		assert.Empty(t, f.pool.DriftOf(n), requirement)
		assert.Subset(t, n.Shape.Labels, map[string]string{
			"team": "shop", "karpenter.sh/nodepool": "default", "karpenter.k8s.aws/ec2nodeclass": "default",
		})
	}
}
