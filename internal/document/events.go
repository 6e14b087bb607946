package document

import (
	"reflect"
	"strings"
	"time"
)

// Event is an entry of `events`. An action is not nil if its key is written, even with nothing after it.
type Event struct {
	Source
	// When it happens.
	At Field[time.Duration] `key:"at" need:"0s"`
	// Edit a NodePool's template, so that its nodes drift.
	Drift *Drift `key:"drift"`
	// An EC2NodeClass comes to select a new AMI.
	ReleaseAMI *ReleaseAMI `key:"releaseAMI"`
	// It comes to select other subnets.
	ReplaceSubnets *ReplaceSubnets `key:"replaceSubnets"`
	// It comes to select other security groups.
	ChangeSecurityGroups *ChangeSecurityGroups `key:"changeSecurityGroups"`
	// As kubectl scale.
	Scale *Scale `key:"scale"`
	// As kubectl rollout restart.
	Restart *Restart `key:"restart"`
	// As kubectl patch --type merge.
	Patch *Patch `key:"patch"`
	// Create or replace objects: a manifest, or a list of them.
	Apply *Apply `key:"apply"`
	// As kubectl delete. Give one of target, nodes and pods.
	Delete *Delete `key:"delete"`
	// Add a taint to nodes.
	Taint *AddTaint `key:"taint"`
	// Remove a key's taints from nodes.
	Untaint *Untaint `key:"untaint"`
	// Break nodes.
	FailNodes *FailNodes `key:"failNodes"`
	// As kubectl cordon.
	Cordon *Cordon `key:"cordon"`
	// As kubectl uncordon.
	Uncordon *Uncordon `key:"uncordon"`
	// As kubectl drain.
	Drain *Drain `key:"drain"`
	// EC2 refuses the launches that match.
	Shortage *Shortage `key:"shortage"`
	// A zone's nodes go silent, and its launches fail.
	ZoneOutage *ZoneOutage `key:"zoneOutage"`
	// Spot nodes get their two-minute notice.
	InterruptSpot *InterruptSpot `key:"interruptSpot"`
	// Spot instances run a high risk for a time.
	SpotStorm *SpotStorm `key:"spotStorm"`
}

// Action is what an event does. A switch over its types that misses one fails the lint.
//
//sumtype:decl
type Action interface{ isAction() }

// action makes the type that embeds it an Action.
type action struct{ Source }

func (action) isAction() {}

// Action returns the event's action and its key. Decode has made sure that there is just one.
func (e *Event) Action() (key string, a Action) {
	for _, f := range fieldsOf(reflect.TypeFor[Event]()) {
		value := reflect.ValueOf(e).Elem().FieldByIndex(f.index)
		if written, ok := value.Interface().(Action); ok && !value.IsNil() {
			return f.key, written
		}
	}
	return "", nil
}

// Drift is the action `drift`.
type Drift struct {
	action
	// Its name. Default: all.
	NodePool Field[string] `key:"nodePool"`
}

// Release is what the actions that change an EC2NodeClass's selection share.
type Release struct {
	// Its name. Default: all.
	NodeClass Field[string] `key:"nodeClass"`
	// Until Karpenter notices. Default: as its caches allow.
	DetectAfter Distribution `key:"detectAfter"`
}

// ReleaseAMI is the action `releaseAMI`.
type ReleaseAMI struct {
	action
	Release
	// Its nodes never register.
	Broken Field[bool] `key:"broken"`
	// Its nodes never lose the startup taint with this key.
	StuckTaint Field[string] `key:"stuckTaint"`
}

// ReplaceSubnets is the action `replaceSubnets`.
type ReplaceSubnets struct {
	action
	Release
}

// ChangeSecurityGroups is the action `changeSecurityGroups`.
type ChangeSecurityGroups ReplaceSubnets

// Scale is the action `scale`.
type Scale struct {
	action
	// A workload with replicas, or a static NodePool.
	Target Field[string] `key:"target" need:"deployment/web"`
	// The new number.
	Replicas Field[int] `key:"replicas" need:"10" range:"0..250000"`
}

// Restart is the action `restart`.
type Restart struct {
	action
	// A Deployment.
	Target Field[string] `key:"target" need:"deployment/web"`
}

// Patch is the action `patch`.
type Patch struct {
	action
	// The object, as earlier events left it.
	Target Field[string] `key:"target" need:"nodepool/default"`
	// A JSON merge patch. Lists are replaced whole.
	Merge Map[Raw] `key:"merge" need:"{spec: {weight: 10}}"`
}

// Apply is the action `apply`.
type Apply struct {
	action
	Manifests Raw `form:"short"`
}

// Delete is the action `delete`.
type Delete struct {
	action
	// A workload, PDB, NodePool, ProvisioningRequest or PodTemplate.
	Target Field[string] `key:"target"`
	// Which nodes.
	Nodes Selection `key:"nodes"`
	// Pods of one workload.
	Pods PodSelection `key:"pods"`
}

// PodSelection is `delete.pods`.
type PodSelection struct {
	Source
	// The workload.
	Of Field[string] `key:"of" need:"deployment/web"`
	// How many. Default: all.
	Count Field[int] `key:"count" range:"1..250000"`
	// Only those that are not Ready.
	Unready Field[bool] `key:"unready"`
	// Without a grace period.
	Force Field[bool] `key:"force"`
}

// Selection is an action's `nodes`: those that match every field that is given.
type Selection struct {
	Source
	// Of this NodePool.
	NodePool Field[string] `key:"nodePool"`
	// Of this node group.
	NodeGroup Field[string] `key:"nodeGroup"`
	// In this zone.
	Zone Field[string] `key:"zone"`
	// Of this type.
	InstanceType Field[string] `key:"instanceType"`
	// Bought in this way.
	CapacityType Field[string] `key:"capacityType" enum:"on-demand,spot"`
	// With a pod of this workload.
	Hosting Field[string] `key:"hosting"`
	// How many of them, such as 2 or 30%. The seed decides which. Default: all.
	Count Field[CountOrShare] `key:"count"`
}

// OnNodes is what the actions on nodes share.
type OnNodes struct {
	// Which nodes. Default: all.
	Nodes Selection `key:"nodes"`
}

// AddTaint is the action `taint`.
type AddTaint struct {
	action
	OnNodes
	TaintFields
}

// Untaint is the action `untaint`.
type Untaint struct {
	action
	OnNodes
	// The taints' key.
	Key Field[string] `key:"key" need:"maintenance"`
	// Only with this effect.
	Effect Field[string] `key:"effect" enum:"NoSchedule,PreferNoSchedule,NoExecute"`
}

// FailNodes is the action `failNodes`.
type FailNodes struct {
	action
	OnNodes
	// unreachable: a partition or a stopped kubelet. notReady: a hung container runtime.
	// impaired: a frozen machine, which also fails EC2's status checks.
	Mode Field[string] `key:"mode" default:"unreachable" enum:"unreachable,notReady,impaired"`
	// How long. Default: for ever.
	For Field[time.Duration] `key:"for" range:"1ns.."`
}

// Cordon is the action `cordon`.
type Cordon struct {
	action
	OnNodes
}

// Uncordon is the action `uncordon`.
type Uncordon Cordon

// Drain is the action `drain`.
type Drain struct {
	action
	OnNodes
	// When each node's drain is given up. Default: never.
	Timeout Field[time.Duration] `key:"timeout"`
}

// Shortage is the action `shortage`.
type Shortage struct {
	action
	Instances
	// Only this zone.
	Zone Field[string] `key:"zone"`
	// Only this capacity type.
	CapacityType Field[string] `key:"capacityType" enum:"on-demand,spot"`
	// How long. Default: for ever.
	For Field[time.Duration] `key:"for" range:"1ns.."`
}

// ZoneOutage is the action `zoneOutage`.
type ZoneOutage struct {
	action
	// The zone that fails.
	Zone Field[string] `key:"zone" need:"us-east-1a"`
	// How long. Default: for ever.
	For Field[time.Duration] `key:"for" range:"1ns.."`
}

// InterruptSpot is the action `interruptSpot`.
type InterruptSpot struct {
	action
	// Which nodes.
	Nodes Selection `key:"nodes" need:"{count: 1}"`
}

// SpotStorm is the action `spotStorm`.
type SpotStorm struct {
	action
	// The chance that one which runs throughout is interrupted.
	Share Field[Percentage] `key:"share" need:"50%"`
	Instances
	// Only this zone.
	Zone Field[string] `key:"zone"`
	// How long.
	For Field[time.Duration] `key:"for" need:"30m" range:"1ns.."`
}

// check refuses an event that has no action, or several.
func (e *Event) check() {
	var written, known []string
	for _, f := range fieldsOf(reflect.TypeFor[Event]())[1:] { // all but `at`
		known = append(known, f.key)
		if e.at.Child(f.key) != nil {
			written = append(written, f.key)
		}
	}
	switch {
	case len(written) == 0:
		e.Fail("does nothing; add one of %s", strings.Join(known, ", "))
	case len(written) > 1:
		e.Fail("has both %s and %s; give each an event of its own", written[0], written[1])
	}
}
