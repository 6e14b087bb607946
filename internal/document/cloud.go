package document

import (
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
)

// Cloud is `cloud`.
type Cloud struct {
	Source
	// Each a name, an ID or {name, id}. Default: those that the manifests name, filled up to three; or three of us-east-1.
	Zones List[Zone] `key:"zones" form:"filled"`
	// How long each step of a node's life takes.
	Latency Latency `key:"latency"`
	// Other latencies for some nodes. Each entry has a selector and a step, and later ones win.
	LatencyOverrides List[LatencyOverride] `key:"latencyOverrides" form:"filled" merge:"append"`
	// When startup taints are removed. Default: as the node becomes Ready.
	StartupTaints List[StartupTaint] `key:"startupTaints" merge:"key"`
	// US dollars an hour by instance type, each a number or {onDemand, spot}. Karpenter chooses by them too.
	// Default: us-east-1 list prices.
	Prices Map[Price] `key:"prices"`
	// Taken off the on-demand price.
	SpotDiscount Field[Percentage] `key:"spotDiscount" default:"60%"`
	// The standing risk to spot instances. Default: none.
	SpotInterruptions Risk `key:"spotInterruptions" merge:"replace"`
	// On-demand amd64 types that replace the EC2 catalogue.
	InstanceTypes List[InstanceType] `key:"instanceTypes" form:"filled" merge:"name"`
	// Whether the VPC CNI assigns prefixes. Default: as in aws-node's manifest, or no node lacks addresses.
	PrefixDelegation Field[bool] `key:"prefixDelegation"`
	// What a class's status does not show of its reservations.
	CapacityReservations List[CapacityReservation] `key:"capacityReservations" merge:"id"`
	// The account's vCPU quotas. Default: none.
	Quotas Quotas `key:"quotas"`
	// The account's token bucket for CreateFleet.
	CreateFleetLimit FleetLimit `key:"createFleetLimit"`
}

// Zone is an entry of `cloud.zones`.
type Zone struct {
	Source
	NameOrID Field[string] `form:"short"`
	// Its name.
	Name Field[string] `key:"name" need:"us-east-1a"`
	// Its ID in your account.
	ID Field[string] `key:"id" need:"use1-az4"`
}

// Latency is `cloud.latency`.
type Latency struct {
	Source
	// From the NodeClaim's creation until the instance is launched.
	Launch Distribution `key:"launch" default:"2.5s"`
	// From then until the Node exists.
	Register Distribution `key:"register" default:"20s"`
	// From then until it is Ready.
	Ready Distribution `key:"ready" default:"4s"`
	// From the request to terminate until the instance is gone.
	Terminate Distribution `key:"terminate" default:"1m"`
	// From a pod's end until its volumes are detached.
	Detach Distribution `key:"detach" default:"10s"`
}

// LatencyOverride is an entry of `cloud.latencyOverrides`.
type LatencyOverride struct {
	Source
	// Selects by the EC2NodeClass's AMI family.
	AMIFamily Field[string] `key:"amiFamily" enum:"AL2,AL2023,Bottlerocket,Custom,Windows2019,Windows2022,Windows2025"`
	Instances
	// As in latency.
	Register Distribution `key:"register"`
	// As in latency.
	Ready Distribution `key:"ready"`
	// As in latency.
	Terminate Distribution `key:"terminate"`
}

// Instances narrows something to one type or one family.
type Instances struct {
	// Only this type.
	InstanceType Field[string] `key:"instanceType"`
	// Only this family.
	InstanceFamily Field[string] `key:"instanceFamily"`
}

// StartupTaint is an entry of `cloud.startupTaints`.
type StartupTaint struct {
	Source
	// That of a NodePool's startup taint.
	Key Field[string] `key:"key" need:"node.cilium.io/agent-not-ready"`
	// Counted from the node's Ready, or never.
	RemoveAfter Distribution `key:"removeAfter" need:"20s" or:"never"`
}

// Price is an entry of `cloud.prices`.
type Price struct {
	Source
	// The on-demand price.
	OnDemand Field[float64] `key:"onDemand" need:"0.2" range:"0..1000000" form:"short"`
	// The spot price, in place of spotDiscount.
	Spot Field[float64] `key:"spot" range:"0..1000000"`
}

// Risk is `cloud.spotInterruptions`.
type Risk struct {
	Source
	// The chance that an instance is interrupted within `per`.
	Share Field[Percentage] `key:"share" need:"5%"`
	// The span that the chance is for.
	Per Field[time.Duration] `key:"per" need:"30d" range:"1ns.."`
}

// InstanceType is an entry of `cloud.instanceTypes`.
type InstanceType struct {
	Source
	// Its name.
	Name Field[string] `key:"name" need:"c4"`
	// Allocatable CPU.
	CPU Field[resource.Quantity] `key:"cpu" need:"3900m"`
	// Allocatable memory.
	Memory Field[resource.Quantity] `key:"memory" need:"16Gi"`
	// Allocatable ephemeral storage.
	Storage Field[resource.Quantity] `key:"storage" default:"100Gi"`
	// The most pods on a node.
	Pods Field[int64] `key:"pods" default:"110" range:"1..10000"`
	// US dollars an hour.
	Price Field[float64] `key:"price" need:"0.2" range:"0..1000000"`
}

// CapacityReservation is an entry of `cloud.capacityReservations`.
type CapacityReservation struct {
	Source
	// Its ID. A term with tags selects those that no term or status names.
	ID Field[string] `key:"id" need:"cr-0123456789abcdef0"`
	// Its instance type.
	InstanceType Field[string] `key:"instanceType"`
	// A name or an ID.
	Zone Field[string] `key:"zone"`
	// The instances that it holds for this cluster, running or not.
	Count Field[int] `key:"count" range:"0..100000"`
}

// Quotas is `cloud.quotas`.
type Quotas struct {
	Source
	// The vCPUs that may run on demand, by group of instance families.
	OnDemand Map[Field[int64]] `key:"on-demand" range:"0..10000000" enum:"standard,dl,f,g,highMemory,hpc,inf,p,trn,x"`
	// The same, for spot.
	Spot Map[Field[int64]] `key:"spot" range:"0..10000000" enum:"standard,dl,f,g,highMemory,hpc,inf,p,trn,x"`
}

// FleetLimit is `cloud.createFleetLimit`.
type FleetLimit struct {
	Source
	// The bucket's size.
	Burst Field[int] `key:"burst" default:"50" range:"1..100000"`
	// The calls that it regains each second.
	PerSecond Field[float64] `key:"perSecond" default:"5" range:"0.001..100000"`
}
