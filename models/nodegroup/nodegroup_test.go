package nodegroup_test

import (
	"testing"
	"time"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	"github.com/stretchr/testify/assert"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/ec2"
	"github.com/driftsim/driftsim/models/nodegroup"
)

type fixture struct {
	*nodegroup.Group
	c     *cluster.Cluster
	cloud *ec2.Cloud
}

// newGroup has nodes of 4 vCPUs in three zones.
func newGroup(quota int64) fixture {
	cfg := ec2.Defaults()
	cfg.Zones, cfg.Types = []string{"a", "b", "c"}, []*ec2.Type{ec2.Declare("c4", cluster.Resources{cluster.CPU: 4000}, 0.2)}
	cfg.Quotas = map[ec2.Quota]int64{{CapacityType: "on-demand", Group: "standard"}: quota}
	c := cluster.New(engine.NewLoop(time.Time{}, 0), 1, nil)
	cloud := ec2.NewCloud(cfg, c)
	model := cfg.Models(&awsv1.EC2NodeClass{Spec: awsv1.EC2NodeClassSpec{AMIFamily: &awsv1.AMIFamilyAL2023}})[0]
	spec := &nodegroup.Spec{
		Name: "batch", Model: model, CapacityType: "on-demand",
		Zones: cfg.Zones, Max: 10, Labels: map[string]string{"team": "ml"},
	}
	return fixture{nodegroup.New([]*nodegroup.Spec{spec}, c, cloud)[0], c, cloud}
}

func (f fixture) wait() { f.c.Loop.RunUntil(f.c.Now() + 10*time.Minute) }

func (f fixture) zones() (zones string) {
	for _, n := range f.Nodes() {
		zones += n.Zone
	}
	return zones
}

func TestALaunchTakesTheEmptiestZoneThatHasCapacity(t *testing.T) {
	f, shortage := newGroup(100), &ec2.Incident{Scope: ec2.Scope{Zone: "b"}}
	f.cloud.Begin(shortage)
	f.Raise(4)
	f.wait()
	f.cloud.End(shortage)
	f.Raise(3)
	f.wait()
	assert.Equal(t, "acac"+"bba", f.zones())
	assert.Empty(t, f.Failure)
}

func TestAQuotaDeliversAPartAndTheRestOnceThereIsRoom(t *testing.T) {
	f := newGroup(8)
	f.Raise(4)
	f.wait()
	assert.Equal(t, []int{4, 2, 2}, []int{f.Target(), f.Missing(), len(f.c.Nodes)})
	assert.Equal(t, ec2.OnDemandQuota, f.Failure)
	assert.Equal(t, engine.Never, f.c.Loop.Next(), "it sleeps while the answer is the same")

	f.Terminate(f.Nodes()[0])
	f.wait()
	assert.Equal(t, []int{3, 1, 2}, []int{f.Target(), f.Missing(), len(f.c.Joined)})

	f.Lower(5)
	assert.Equal(t, 2, f.Target())
	assert.Empty(t, f.Failure)
}

func TestANodeCanBeTerminatedAtAnyStep(t *testing.T) {
	for _, after := range []time.Duration{time.Second, 10 * time.Second, 30 * time.Second, time.Minute} {
		f := newGroup(100)
		f.Raise(1)
		f.c.Loop.RunUntil(after)
		n := f.Nodes()[0]
		f.Terminate(n)
		f.Terminate(n)
		f.wait()
		assert.Equal(t, []int{0, 0, 0}, []int{f.Target(), len(f.c.Nodes), len(f.c.Joined)}, "after %v", after)
		assert.Equal(t, n.Reached(cluster.Launched), n.Reached(cluster.InstanceGone), "after %v", after)
	}
}

func TestTheTemplateIsWhatALaunchYields(t *testing.T) {
	f := newGroup(100)
	f.Raise(1)
	f.wait()
	n := f.Nodes()[0]
	assert.Equal(t, n.Machine, f.Template("a").Machine)
	assert.Subset(t, n.Shape.Labels,
		map[string]string{nodegroup.NameLabel: "batch", nodegroup.CapacityTypeLabel: "ON_DEMAND", "team": "ml"})
	for key := range n.Shape.Labels {
		assert.NotContains(t, key, "karpenter")
	}
}
