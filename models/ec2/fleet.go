package ec2

import (
	"slices"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/models/cluster"
)

// EC2's error codes.
const (
	InsufficientCapacity = "InsufficientInstanceCapacity"
	OnDemandQuota        = "VcpuLimitExceeded"
	SpotQuota            = "MaxSpotInstanceCountExceeded"
	ReservationFull      = "ReservationCapacityExceeded"
	Throttled            = "RequestLimitExceeded"
)

// Quota names a limit on the vCPUs of an account's running instances.
type Quota struct{ CapacityType, Group string }

// QuotaGroups are EC2's groups of instance families.
var QuotaGroups = []string{"standard", "dl", "f", "g", "highMemory", "hpc", "inf", "p", "trn", "x"}

func (o Offering) quota() Quota {
	group := o.Labels[awsv1.LabelInstanceCategory]
	switch {
	case group == "gr" || group == "vt":
		group = "g"
	case group == "u":
		group = "highMemory"
	case !slices.Contains(QuotaGroups, group):
		group = "standard"
	}
	return Quota{o.CapacityType, group}
}

// vCPUs rounds up, since a declared type gives only what is allocatable.
func (t *Type) vCPUs() int64 { return (t.size[cluster.CPU] + 999) / 1000 }

// Admit takes a token for a CreateFleet call, or reports that the call is throttled.
func (cloud *Cloud) Admit() bool {
	return cloud.FleetLimit.Burst == 0 || cloud.FleetLimit.Take(cloud.c.Now())
}

// Refusal is one of the errors in a fleet's answer.
type Refusal struct {
	Offering
	Code string
}

// Fulfil finds a claim the first model of a shortlist that EC2 has, in any one of its
// zones, and lists what it tried in vain. The offering has no Model if that was all.
// Real spot launches weigh spare capacity too, so they often take a dearer model.
func (cloud *Cloud) Fulfil(n *cluster.Node, shortlist []Offering) (_ Offering, refusals []Refusal) {
	stream := cloud.stream(n, "zone")
	var zones []Offering
	for len(shortlist) > 0 {
		model, quote := shortlist[0].Model, cloud.Quote(shortlist[0])
		for len(shortlist) > 0 && shortlist[0].Model == model && cloud.Quote(shortlist[0]) == quote {
			zones, shortlist = append(zones, shortlist[0]), shortlist[1:]
		}
		for len(zones) > 0 {
			i := stream.IntN(len(zones))
			code := cloud.Refuses(zones[i])
			if code == "" {
				return zones[i], refusals
			}
			refusals = append(refusals, Refusal{zones[i], code})
			zones = slices.Delete(zones, i, i+1)
		}
	}
	return Offering{}, refusals
}

// OnRecovery calls fn whenever EC2 may have stopped refusing something. Like a listener, it must call no verb.
func (cloud *Cloud) OnRecovery(fn func()) { cloud.onRecovery = append(cloud.onRecovery, fn) }

func (cloud *Cloud) notifyRecovery() {
	for _, fn := range cloud.onRecovery {
		fn()
	}
}

// Refuses gives the error that a launch would meet now, or "".
func (cloud *Cloud) Refuses(o Offering) (code string) {
	short := func(incident *Incident) bool { return incident.Kind == Shortage && incident.Covers(o) }
	switch over := len(cloud.Quotas) > 0 && cloud.overQuota(o); {
	case o.Reservation != nil && cloud.Occupancy.Spare(o.Reservation) == 0:
		return ReservationFull
	case o.Reservation != nil && !cloud.down(o.Zone): // its capacity and its quota are set aside
		return ""
	case over && o.CapacityType == karpv1.CapacityTypeSpot:
		return SpotQuota
	case over:
		return OnDemandQuota
	case cloud.down(o.Zone) || slices.ContainsFunc(cloud.incidents, short):
		return InsufficientCapacity
	}
	return ""
}

func (cloud *Cloud) overQuota(o Offering) bool {
	quota := o.quota()
	limit, limited := cloud.Quotas[quota]
	return limited && cloud.running[quota]+o.vCPUs() > limit
}
