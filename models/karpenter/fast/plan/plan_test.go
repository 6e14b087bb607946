package plan

import (
	"fmt"
	"regexp"
	"slices"
	"testing"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	"github.com/samber/lo"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/ec2"
	"github.com/driftsim/driftsim/models/internal/modeltest"
	"github.com/driftsim/driftsim/models/karpenter"
)

var zones = ec2.Defaults().Zones

// fleet has one pool and one class, both named default, and nine instance types.
type fleet struct {
	*karpenter.Fleet
	modeltest.World
}

func newFleet(seed engine.Seed) fleet {
	w, cloud := modeltest.New(seed), ec2.Defaults()
	wanted := regexp.MustCompile(`^(c5|m5|r6g)\.(|2x|4x)large$`)
	cloud.Types = lo.Filter(cloud.Types, func(t *ec2.Type, _ int) bool { return wanted.MatchString(t.Name) })
	f := karpenter.NewFleet(karpenter.Defaults(), w.Cluster, ec2.NewCloud(cloud, w.Cluster))
	f.ApplyClass(new(modeltest.Parse[awsv1.EC2NodeClass](`metadata: {name: default},
		spec: {amiSelectorTerms: [{alias: al2023@latest}], subnetSelectorTerms: [{id: a}]}`)))
	f.ApplyPool(new(modeltest.Parse[karpv1.NodePool](`metadata: {name: default},
		spec: {template: {spec: {nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}}}}`)))
	return fleet{f, w}
}

// node adds an initialized node of two cores.
func (f fleet) node(zone string) *cluster.Node {
	pool := f.Pool("default")
	model, _ := lo.Find(pool.Class.Models, func(m *ec2.Model) bool { return m.Name == "c5.large" })
	return f.Adopt(pool, ec2.Offering{Model: model, Zone: zone, CapacityType: "on-demand"}, nil, 0, 0)
}

// web adds a Deployment whose pods ask for one core, so that a node holds one.
func (f fleet) web(podSpec string) *cluster.Workload {
	return f.AddWorkload(modeltest.Deployment("web", 0, modeltest.Requesting("cpu: 1")+", "+podSpec))
}

func (f fleet) pending(w *cluster.Workload, count int) {
	for range count {
		f.MarkUnschedulable(f.CreatePod(w, nil, 0))
	}
}

// podsByZone counts the pods of a plan's claims, each of which must be tied to one zone.
func podsByZone(t require.TestingT, plan *Plan) map[string]int {
	counts := map[string]int{}
	for _, o := range plan.Launch {
		allowed := o.Requirements().Get(corev1.LabelTopologyZone).Values()
		require.Len(t, allowed, 1)
		counts[allowed[0]] += o.pods
	}
	return counts
}

const selectsWeb = "topologyKey: %s, labelSelector: {matchLabels: {app: web}}"

func spreadOver(key string) string {
	return fmt.Sprintf("topologySpreadConstraints: [{maxSkew: 1, whenUnsatisfiable: DoNotSchedule, "+selectsWeb+"}]", key)
}

func TestSpreadPodsGoToTheEmptiestZones(t *testing.T) {
	modeltest.Check(t, func(t *rapid.T) {
		f := newFleet(engine.Seed(rapid.Uint64().Draw(t, "seed")))
		web, running := f.web(spreadOver(corev1.LabelTopologyZone)), map[string]int{}
		p := New(f.Fleet, false)
		// Planning between the changes fills the caches that they must clear.
		for _, zone := range rapid.SliceOfN(rapid.SampledFrom(zones), 1, 6).Draw(t, "running") {
			f.Serving(web, f.node(zone), 1)
			running[zone]++
			f.pending(web, 1)
			p.Provision()
		}
		want := lo.Map(zones, func(zone string, _ int) int { return running[zone] })
		for range lo.Sum(want) {
			want[slices.Index(want, slices.Min(want))]++
		}
		planned := podsByZone(t, p.Provision())
		require.ElementsMatch(t, want, lo.Map(zones, func(zone string, _ int) int { return running[zone] + planned[zone] }))
	})
}

func TestADriftedNodesPodDoesNotCountWhereItIs(t *testing.T) {
	for i, zone := range zones {
		f := newFleet(1)
		web := f.web(spreadOver(corev1.LabelTopologyZone))
		for _, zone := range zones {
			f.Serving(web, f.node(zone), 1)
		}
		f.SetDrifted(f.Nodes[i], "AMIDrift")
		p := New(f.Fleet, false)
		candidates := p.Candidates(karpenter.Drift)
		require.Len(t, candidates, 1)
		plan, _ := p.Replace(candidates[0])
		require.Equal(t, map[string]int{zone: 1}, podsByZone(t, plan))
	}
}

func TestAntiAffinityOverHostsTakesAClaimForEachPod(t *testing.T) {
	apart := "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{" + selectsWeb + "}]}}"
	for podSpec, claims := range map[string]int{"": 1, fmt.Sprintf(apart, corev1.LabelHostname): 3} {
		f := newFleet(1)
		f.pending(f.web(podSpec), 3)
		require.Len(t, New(f.Fleet, false).Provision().Launch, claims, podSpec)
	}
}

func TestDriftWaitsWhileAPodWouldGoToABootingNode(t *testing.T) {
	f := newFleet(1)
	old, pool := f.node(zones[0]), f.Pool("default")
	f.Serving(f.web(""), old, 1)
	f.SetDrifted(old, "AMIDrift")
	p := New(f.Fleet, false)
	booting := f.NewNode(pool.Name)
	f.CreateClaim(booting, pool.Hash, 0, nil)
	f.Launch(booting, old.Machine)

	plan, why := p.Replace(p.Candidates(karpenter.Drift)[0])
	require.Nil(t, plan)
	require.Equal(t, cluster.ByReplacement, why)

	f.Join(booting, nil)
	f.Reach(booting, cluster.Initialized)
	plan, _ = p.Replace(p.Candidates(karpenter.Drift)[0])
	require.Empty(t, plan.Launch)
	require.Equal(t, []*Node{p.Node(booting)}, plan.Nominate)
}

func TestDriftTriesAllCandidatesInOrder(t *testing.T) {
	f := newFleet(1)
	for range 3 * firstTries {
		f.SetDrifted(f.node(zones[0]), "AMIDrift")
	}
	p := New(f.Fleet, false)
	want := p.Candidates(karpenter.Drift)
	require.Len(t, want, 3*firstTries)
	got := slices.Collect(p.InDriftOrder(p.Eligible(karpenter.Drift, nil), Budgets{1}))
	require.Equal(t, clusterNodes(want), clusterNodes(got))
	require.Empty(t, slices.Collect(p.InDriftOrder(want, Budgets{0})))
}

func TestAPlannerThatFollowsTheClusterPlansAsANewOne(t *testing.T) {
	modeltest.Check(t, func(t *rapid.T) {
		f := newFleet(1)
		web, p := f.web(""), New(f.Fleet, false)
		for range rapid.IntRange(1, 40).Draw(t, "changes") {
			switch rapid.IntRange(0, 3).Draw(t, "change") {
			case 0:
				f.node(zones[0])
			case 1:
				f.Serving(web, f.node(zones[0]), 1)
			case 2:
				f.pending(web, 1)
			case 3:
				if len(web.Pods) == 0 {
					continue
				}
				pod := web.Pods[rapid.IntRange(0, len(web.Pods)-1).Draw(t, "pod")]
				f.Delete(pod, 0)
				if !pod.Gone {
					f.RemovePod(pod)
				}
			}
			if rapid.Bool().Draw(t, "plans") {
				got, want := p.Provision(), New(f.Fleet, true).Provision()
				require.Equal(t, names(clusterNodes(want.Nominate)), names(clusterNodes(got.Nominate)))
				launched := func(o *Order) int { return o.pods }
				require.Equal(t, lo.SumBy(want.Launch, launched), lo.SumBy(got.Launch, launched))
			}
		}
	})
}
