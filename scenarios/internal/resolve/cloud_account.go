package resolve

import (
	"slices"
	"strings"
	"time"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/ec2"
)

var (
	capacityTypes = []string{karpv1.CapacityTypeOnDemand, karpv1.CapacityTypeSpot}
	windows       = []string{awsv1.AMIFamilyWindows2019, awsv1.AMIFamilyWindows2022, awsv1.AMIFamilyWindows2025}
	amiFamilies   = append([]string{awsv1.AMIFamilyAL2, awsv1.AMIFamilyAL2023, awsv1.AMIFamilyBottlerocket, awsv1.AMIFamilyCustom}, windows...)
)

// readScope reads the fields that narrow an event to some offerings.
func (r *resolver) readScope(v tree.Value) ec2.Scope {
	family := v.Get("instanceFamily")
	if family.Given() {
		if v.Get("instanceType").Given() {
			family.Fail("instanceType is given too; keep one")
		}
		r.needCloud = append(r.needCloud, func() { r.checkFamily(family) })
	}
	return ec2.Scope{
		InstanceType: r.readInstanceType(v.Get("instanceType")), InstanceFamily: family.Word(),
		Zone: r.readZone(v.Get("zone")), CapacityType: v.Get("capacityType").OneOf(capacityTypes...),
	}
}

func (r *resolver) checkFamily(v tree.Value) {
	var families []string
	for _, t := range r.out.Cloud.Types {
		if family, ok := t.Labels[awsv1.LabelInstanceFamily]; ok {
			families = append(families, family)
		}
	}
	if len(families) == 0 {
		v.Fail("declared instance types have no family; use instanceType")
	}
	v.OneOf(slices.Compact(families)...)
}

// readOverrides puts the defaults for Windows and GPUs first. They give way to a latency that the scenario sets for all.
func (r *resolver) readOverrides(v tree.Value) {
	cloud, general := &r.out.Cloud, r.doc.Get("cloud", "latency")
	if !general.Get("register").Given() {
		for _, family := range windows {
			cloud.Overrides = append(cloud.Overrides, ec2.Override{AMIFamily: family, Register: new(engine.Fixed(ec2.WindowsRegister))})
		}
		for _, o := range r.versions {
			if o.NodeClass != nil && slices.Contains(windows, o.NodeClass.AMIFamily()) {
				r.assumptions.say("Windows nodes take %s to register, unless cloud.latencyOverrides says otherwise.", units.Short(ec2.WindowsRegister))
			}
		}
	}
	if !general.Get("terminate").Given() {
		cloud.Overrides = append(cloud.Overrides, ec2.Override{GPU: true, Terminate: new(engine.Fixed(ec2.GPUTerminate))})
		for _, o := range r.versions {
			if o.Workload != nil && slices.ContainsFunc(o.Workload.Template.Spec.Containers, usesGPU) {
				r.assumptions.say("GPU instances take %s to terminate, unless cloud.latencyOverrides says otherwise.", units.Short(ec2.GPUTerminate))
			}
		}
	}
	selectors, steps := []string{"amiFamily", "instanceFamily", "instanceType"}, []string{"register", "ready", "terminate"}
	for _, entry := range filled(v) {
		if !entry.Fields(slices.Concat(selectors, steps)...) {
			continue
		}
		for _, keys := range [][]string{selectors, steps} {
			if !slices.ContainsFunc(keys, func(key string) bool { return entry.Get(key).Given() }) {
				entry.Fail("is incomplete; add one of %s", strings.Join(keys, ", "))
			}
		}
		read := func(key string) *engine.Dist {
			if !entry.Get(key).Given() {
				return nil
			}
			return new(readDist(entry.Get(key)))
		}
		cloud.Overrides = append(cloud.Overrides, ec2.Override{
			Scope: r.readScope(entry), AMIFamily: entry.Get("amiFamily").OneOf(amiFamilies...),
			Register: read("register"), Ready: read("ready"), Terminate: read("terminate"),
		})
	}
}

func usesGPU(c corev1.Container) bool {
	limits := cluster.ResourcesOf(c.Resources.Limits)
	return limits[cluster.NvidiaGPU]+limits[cluster.AMDGPU]+limits[cluster.Gaudi] > 0
}

func (r *resolver) readQuotas(v tree.Value) {
	v.Fields(capacityTypes...)
	r.out.Cloud.Quotas = map[ec2.Quota]int64{}
	for _, capacityType := range capacityTypes {
		v.Get(capacityType).Fields(ec2.QuotaGroups...)
		for _, group := range ec2.QuotaGroups {
			if vCPUs := v.Get(capacityType, group); vCPUs.Given() {
				r.out.Cloud.Quotas[ec2.Quota{CapacityType: capacityType, Group: group}] = vCPUs.Int(0, 10_000_000, 0)
			}
		}
	}
}

func (r *resolver) readFleetLimit(v tree.Value) {
	v.Fields("burst", "perSecond")
	limit := &r.out.Cloud.FleetLimit
	limit.Burst = int(v.Get("burst").Int(1, 100_000, int64(limit.Burst)))
	if refill := v.Get("perSecond"); refill.Given() {
		if rate := refill.Float(); rate < 0.001 || rate > 100_000 {
			refill.Fail("%s is out of range; give 0.001 to 100000 calls a second", refill.Text)
		} else {
			limit.Every = time.Duration(float64(time.Second) / rate)
		}
	}
}

func (r *resolver) readInterruptions(v tree.Value) {
	if v.Given() {
		if v.Fields("share", "per") {
			r.out.Cloud.Interruptions = readRisk(v.Need("share", "5%"), v.Need("per", "30d"))
			r.assumeQueue()
		}
		return
	}
	for _, o := range r.versions {
		if o.NodePool != nil && !r.doc.Get("cloud", "instanceTypes").Given() && requirementsOf(o.NodePool).Get(karpv1.CapacityTypeLabelKey).Has(karpv1.CapacityTypeSpot) {
			r.assumptions.say("Only events interrupt spot instances (cloud.spotInterruptions).")
		}
	}
}

func readRisk(share, per tree.Value) ec2.Risk {
	risk := ec2.Risk{Share: share.Share(), Per: per.Duration(0)}
	if risk.Share == 1 {
		share.Fail("would interrupt every instance as it starts; write less than 100%%, or use interruptSpot")
	}
	if risk.Per == 0 {
		per.Fail("leaves no time for it; give more than 0s")
	}
	return risk
}
