package spec

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/ec2"
	"github.com/driftsim/driftsim/models/karpenter"
)

// Event is a scripted change.
type Event struct {
	At time.Duration
	// Name, Target and Detail describe it in the event log, for example
	// "scale", "web" and "Deployment web scaled to 12".
	Name, Target, Detail string
	Action               Action
}

// Action is what an event does to the world. A switch over its types that misses one fails the lint.
//
//sumtype:decl
type Action interface{ isAction() }

type action struct{}

func (action) isAction() {}

// Drift edits the templates of some NodePools.
type Drift struct {
	action
	NodePools []string
}

// Release is a new AWS resource that node classes' selectors come to match.
type Release struct {
	action
	Resource    karpenter.CloudResource
	NodeClasses []string
	// DetectAfter is the time until Karpenter notices. If it is nil, the provider's caches decide.
	DetectAfter *engine.Dist
	Defect      ec2.Defect // of an AMI
	// Path leads a setting to a defective AMI's release, as in "events[0].releaseAMI".
	Path string
}

// Apply creates or replaces whole objects: scale, restart, patch and apply all come to this.
// Of the workloads that exist, only Deployments change their template.
type Apply struct {
	action
	Objects *Objects
	// PoolPaths says where in the Scenario each NodePool stands, by name, if it is written out whole.
	PoolPaths map[string]string
}

// DeleteWorkload deletes a workload, by its Ref.
type DeleteWorkload struct {
	action
	Ref string
}

// DeletePDB deletes a PDB, by its Ref as package cluster has it.
type DeletePDB DeleteWorkload

// DeleteRequest deletes a ProvisioningRequest or a PodTemplate, by its Ref.
type DeleteRequest DeleteWorkload

// DeleteNodePool deletes a NodePool.
type DeleteNodePool struct {
	action
	Name string
}

// DeleteNodes deletes Node objects.
type DeleteNodes struct {
	action
	Nodes *Selection
}

// DeletePods is a plain DELETE of some of a workload's pods.
type DeletePods struct {
	action
	Workload string // cluster.Manifest.Ref
	Count    int    // 0 for all
	Unready  bool   // only those that are not Ready
	Force    bool   // remove the objects at once, without waiting for a kubelet
}

// Taint adds a taint to nodes. A cordon is its taint.
type Taint struct {
	action
	Nodes *Selection
	Taint corev1.Taint
}

// Untaint removes taints from nodes. A taint with no effect matches any.
type Untaint Taint

// Drain is kubectl drain.
type Drain struct {
	action
	Nodes   *Selection
	Timeout time.Duration // for each node; 0 is no limit
}

// FailNodes breaks nodes.
type FailNodes struct {
	action
	Nodes    *Selection
	Failure  cluster.NodeFailure
	Impaired bool          // their instances fail EC2's status checks
	For      time.Duration // 0 is for ever
}

// BeginIncident starts a shortage, a zone outage or a spot storm.
type BeginIncident struct {
	action
	Incident *ec2.Incident
}

// EndIncident ends one that an earlier event began.
type EndIncident BeginIncident

// InterruptSpot gives spot nodes their notice.
type InterruptSpot struct {
	action
	Nodes *Selection
}

// Selection picks nodes when an event plays. An empty field does not narrow it.
type Selection struct {
	Pool, Zone, InstanceType, CapacityType string
	Hosting                                string  // cluster.Manifest.Ref
	Count                                  int     // at most this many
	Share                                  float64 // or this share of them, rounded up
}

// Applied returns the objects that the event creates or replaces, which are none for most actions.
func (e Event) Applied() *Objects {
	if apply, ok := e.Action.(Apply); ok {
		return apply.Objects
	}
	return &Objects{}
}

// StartsDrift reports whether the event is there to outdate nodes.
func (e Event) StartsDrift() bool {
	_, drifts := e.Action.(Drift)
	_, releases := e.Action.(Release)
	return drifts || releases
}

// IsFault reports whether the event breaks or removes something, where others change a setting.
func (e Event) IsFault() bool {
	if release, ok := e.Action.(Release); ok {
		return release.Defect != ec2.Defect{}
	}
	_, applies := e.Action.(Apply)
	return !applies && !e.StartsDrift()
}

// AllObjects returns the objects of 0s, and then those that each event applies.
func (s *Scenario) AllObjects() []*Objects {
	all := []*Objects{&s.Objects}
	for _, e := range s.Events {
		all = append(all, e.Applied())
	}
	return all
}

// HasKarpenter reports whether there is a NodePool at any time. Without one, no Karpenter runs.
func (s *Scenario) HasKarpenter() bool {
	return slices.ContainsFunc(s.AllObjects(), func(o *Objects) bool { return len(o.NodePools) > 0 })
}

// MayDrift reports whether some event could outdate a node.
func (s *Scenario) MayDrift() bool {
	return slices.ContainsFunc(s.Events, func(e Event) bool {
		return e.StartsDrift() || len(e.Applied().NodePools)+len(e.Applied().NodeClasses) > 0
	})
}
