package karpenterlog

import (
	"cmp"
	"regexp"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/internal/dump"
)

// The causes of trouble. Where a simulated run can wait on the same thing, the word is that of result.Wait.
const (
	Budget        = "budget"
	Schedule      = "schedule"
	PDB           = "pdb"
	DoNotDisrupt  = "doNotDisrupt"
	Unschedulable = "unschedulable"
	Limits        = "limits"
	Capacity      = "capacity"
	Throttling    = "throttling"
	Launch        = "launch"
	Registration  = "registration"
	Replacement   = "replacement"
	NotReady      = "notReady"
	Volumes       = "volumes"
	Controller    = "controller"
	// These two befall pods, and do not show that a rollout was held.
	Pending     = "pending"
	GracePeriod = "terminationGracePeriod"
)

// Trouble is something that stood in Karpenter's way, from First to Last.
type Trouble struct {
	First, Last time.Time
	Cause       string
	// Object is what is at fault, such as "pdb/default/web". It is empty where that is the NodePool.
	Object string
	// Claim, Node and Pool say whom it befell, as far as that is told.
	Claim, Node, Pool string
	// Said is the evidence, mostly in Karpenter's words.
	Said string
}

// Older versions quote an object's name. Newer ones end in pairs such as (Pod=default/web-0).
var (
	namedPDB      = regexp.MustCompile(`(?i)(?:PodDisruptionBudget(?:\(s\))?=\[?|pdb ")([a-z0-9-]+/[a-z0-9.-]+)`)
	namedPod      = regexp.MustCompile(`(?i)(?:\bPod=|\bpod "|would schedule, )([a-z0-9-]+/[a-z0-9.-]+)`)
	poolAtLimit   = regexp.MustCompile(`(?i)limits (?:for nodepool|have been exhausted)[^;]*?(?:NodePool=|: "| ")([a-z0-9.-]+)`)
	lacksCapacity = regexp.MustCompile(`(?i)insufficient ?(instance)?capacity|UnfulfillableCapacity|(Vcpu|Count)(Limit)?Exceeded`)
)

func (l *line) trouble(at time.Time) Trouble {
	t := Trouble{
		First: at, Last: at, Claim: string(l.NodeClaim), Node: string(l.Node), Pool: string(l.NodePool),
		Said: cmp.Or(l.Error, l.Message),
	}
	switch {
	case l.Message == "failed launching nodeclaim",
		l.Message == "Reconciler error" && strings.HasPrefix(l.Error, "launching nodeclaim"):
		t.Cause = launchCause(l.Error)
	case l.Message == "terminating due to registration ttl",
		l.Message == "terminating due to timeout" && strings.Contains(l.Reason, "registration"):
		t.Cause = Registration
	case l.Message == "ignoring nodepool, not ready":
		t.Cause, t.Said = NotReady, l.Message
	case strings.HasPrefix(l.Message, "skipping, nodepool requirements filtered out all instance types"):
		t.Cause = Unschedulable
	case strings.Contains(l.Message, "waiting on cluster sync"), strings.Contains(l.Message, "waiting on sync"):
		t.Cause = Controller
	case l.Message == "could not schedule pod":
		t.Cause, t.Object, t.Pool = Pending, "pod/"+string(l.Pod), ""
		t.blameLimits()
	}
	return t
}

func launchCause(message string) string {
	switch {
	case strings.Contains(message, "RequestLimitExceeded"):
		return Throttling
	case lacksCapacity.MatchString(message):
		return Capacity
	}
	return Launch
}

// blameLimits turns a pod that fits nowhere into a NodePool at its limits, if the message says so.
func (t *Trouble) blameLimits() {
	if pool := firstGroup(poolAtLimit, t.Said); pool != "" {
		t.Cause, t.Object, t.Pool = Limits, "nodepool/"+pool, pool
	}
}

// AddEvents adds the troubles that Karpenter's Events tell of.
func (log *Log) AddEvents(events []dump.Event) {
	for _, e := range events {
		log.End = lo.Latest(log.End, e.Last)
		if trouble := troubleOf(e); trouble.Cause != "" {
			log.Troubles = append(log.Troubles, trouble)
		}
	}
}

func troubleOf(e dump.Event) Trouble {
	t := Trouble{First: e.First, Last: e.Last, Said: e.Message}
	switch e.About.Kind {
	case "Node":
		t.Node = e.About.Name
	case "NodeClaim":
		t.Claim = e.About.Name
	case "NodePool":
		t.Pool = e.About.Name
	case "Pod":
		t.Object = "pod/" + e.About.Namespace + "/" + e.About.Name
	}
	switch {
	case e.Reason == "DisruptionBlocked", e.Reason == "FailedDraining":
		t.readRefusal()
	case e.Reason == "AwaitingVolumeDetachment":
		t.Cause, t.Object = Volumes, "node/"+t.Node
	case e.Reason == "InsufficientCapacityError":
		t.Cause = Capacity
	case e.Reason == "NodeClassNotReady":
		t.Cause = NotReady
	case e.Reason == "NoCompatibleInstanceTypes":
		t.Cause = Unschedulable
	case e.Reason == "FailedScheduling" && strings.HasPrefix(e.Message, "Failed to schedule pod"):
		t.Cause = Pending
		t.blameLimits()
	case e.Reason == "Disrupted" && strings.Contains(e.Message, "terminationTime"):
		t.Cause = GracePeriod
	}
	return t
}

// readRefusal reads why a node was not disrupted or drained. It passes over what is routine, such as a node that
// is nominated for a pod, and over budgets for other reasons than drift.
func (t *Trouble) readRefusal() {
	said := strings.ToLower(t.Said)
	pdb, pod := firstGroup(namedPDB, t.Said), firstGroup(namedPod, t.Said)
	switch {
	case strings.Contains(said, "blocking budget"):
		if strings.Contains(said, "drifted") || !strings.Contains(said, "reason") {
			t.Cause = Budget
		}
	case strings.Contains(said, "would schedule") && pod != "":
		t.Cause, t.Object = Unschedulable, "pod/"+pod
		t.blameLimits()
	case pdb != "":
		t.Cause, t.Object = PDB, "pdb/"+pdb
	case strings.Contains(said, "pdb") && pod != "":
		t.Cause, t.Object = PDB, "pod/"+pod
	case strings.Contains(said, "do-not-disrupt") && pod != "":
		t.Cause, t.Object = DoNotDisrupt, "pod/"+pod
	case strings.Contains(said, "do-not-disrupt"):
		t.Cause, t.Object = DoNotDisrupt, lo.Ternary(t.Node != "", "node/"+t.Node, "nodeclaim/"+t.Claim)
	}
}
