package cluster

import (
	"slices"
	"strconv"
	"time"

	"github.com/driftsim/driftsim/engine"
)

// Pod is one replica. All that it shares with its siblings is in Workload.
type Pod struct {
	Workload *Workload
	Node     *Node   // nil until bound
	Target   *Node   // the node that a DaemonSet's pod is for
	Slot     *Slot   // of a StatefulSet's pod
	Job      *JobRun // of a Job's pod, unless it was there at the start
	// Nominated is the node on which it has preempted others, until it is bound.
	Nominated *Node
	Ordinal   int // counts the workload's pods
	UID       UID

	CreatedAt time.Duration // a whole second, like the other times that the API stores
	BoundAt   time.Duration // status.startTime
	ReadyAt   time.Duration
	DeleteBy  time.Duration // deletionTimestamp: the request plus Grace
	Grace     time.Duration // of the deletion

	Unschedulable bool // the scheduler has tried and failed
	Running       bool // its containers have started; until then its phase is Pending
	Ready         bool // and not terminating, which takes it out of its Services
	Starting      bool // it has turned Ready, but its application does not answer yet
	Warm          bool
	Terminating   bool
	Gone          bool
	Succeeded     bool  // a Job's pod, which terminates because its work is done
	Finished      bool  // it ended without being deleted, so its object stays until its Job or node goes
	ExitCode      int32 // of a pod that was stopped and is gone; 0 if it never ran, or no kubelet saw it end
	WasReady      bool  // when it began to terminate
	Forced        bool  // Karpenter deleted it, as its node's time was up
	DeletedBy     Deleter
	Unhealthy     Reason // why it will never be Ready

	// Timer is the kubelet's, for the pod's next step.
	Timer *engine.Timer
	// Work runs out when a Job's pod succeeds.
	Work *engine.Timer

	index int // in Workload.Pods
}

// Name is unique because the stride shares no factor with the number of suffixes.
func (p *Pod) Name() string {
	if p.Slot != nil {
		return p.Workload.Name + "-" + strconv.Itoa(p.Workload.Stateful.FirstOrdinal+p.Slot.Index)
	}
	const stride = 8_868_131
	return p.Workload.Admitted.OwnerReferences[0].Name + "-" + suffix((p.Workload.nameOffset+uint64(p.Ordinal)*stride)%suffixes)
}

func (p *Pod) String() string { return "pod " + p.Name() }

// CreatePod adds an unbound pod, made at the given time. A DaemonSet's has a target.
func (c *Cluster) CreatePod(w *Workload, target *Node, at time.Duration) *Pod {
	return c.addPod(&Pod{Workload: w, Target: target}, at)
}

func (c *Cluster) addPod(p *Pod, at time.Duration) *Pod {
	w := p.Workload
	stream := w.Seed.Stream(w.podsMade)
	p.Ordinal, p.UID, p.CreatedAt, p.index = w.podsMade, UID(stream.Uint64()), Second(at), len(w.Pods)
	p.Unhealthy = w.reasonFor(p)
	w.podsMade++
	w.Pods = append(w.Pods, p)
	w.Active++
	c.podChanged(PodCreated, p)
	return p
}

// MarkUnschedulable sets the condition that Karpenter provisions for.
func (c *Cluster) MarkUnschedulable(p *Pod) {
	if !p.Unschedulable {
		p.Unschedulable = true
		c.podChanged(PodUnschedulable, p)
	}
}

// Nominate records the node on which a pod waits for its victims to go, or with nil that it no longer does.
func (c *Cluster) Nominate(p *Pod, n *Node) {
	if p.Nominated != n {
		p.Nominated = n
		c.podChanged(PodNominated, p)
	}
}

// Bind puts a pod on a node, as of the given time.
func (c *Cluster) Bind(p *Pod, n *Node, at time.Duration) {
	w := p.Workload
	c.must(p.Node == nil && !p.Terminating, p, "is bound again, or while terminating")
	c.must(n.Present() && w.Requests.Fits(&n.Free), n, "is given a pod that it has no room for")
	c.must(p.Zone() == "" || p.Zone() == n.Zone, p, "is bound outside the zone of its volumes")
	p.Node, p.BoundAt, p.Unschedulable, p.Nominated = n, Second(at), false, nil
	if v := p.volume(); v != nil {
		v.attach(p)
	}
	n.Pods = append(n.Pods, p)
	n.Free.Sub(&w.Requests)
	n.ScoredCPU += w.ScoredCPU
	n.ScoredMemory += w.ScoredMemory
	w.tally(n, 1, false)
	c.podChanged(PodBound, p)
}

// StartContainers ends a pod's Pending phase.
func (c *Cluster) StartContainers(p *Pod) {
	p.Running = true
	if p.Job != nil {
		p.Job.RunningAt = min(p.Job.RunningAt, c.Now())
	}
	c.podChanged(PodRunning, p)
}

// KillContainers records that a failed probe has the kubelet restart a pod's containers.
func (c *Cluster) KillContainers(p *Pod) {
	c.MarkNotReady(p)
	c.podChanged(PodRestarting, p)
}

// MarkReady sets the Ready condition, as of the given time.
func (c *Cluster) MarkReady(p *Pod, at time.Duration) {
	c.must(p.Running && !p.Ready && !p.Terminating && p.Unhealthy == "", p, "turns Ready out of order")
	p.Ready, p.ReadyAt = true, Second(at)
	p.Workload.Ready++
	p.Workload.Healthy++
	c.podChanged(PodReady, p)
}

// MarkReadyEarly is MarkReady for a pod whose application is still starting, which no probe has noticed.
func (c *Cluster) MarkReadyEarly(p *Pod) {
	p.Starting = true
	c.MarkReady(p, c.Now())
}

// MarkStarted records that the application of a pod that was Ready early now answers.
func (c *Cluster) MarkStarted(p *Pod) {
	p.Starting = false
	c.podChanged(PodStarted, p)
}

// MarkWarm records that a Ready pod serves at full speed.
func (c *Cluster) MarkWarm(p *Pod) {
	c.must(p.Ready && !p.Starting && !p.Warm, p, "turns warm out of order")
	p.Warm = true
	p.Workload.Warm++
	c.podChanged(PodWarm, p)
}

// MarkNotReady records that a pod stopped serving without being deleted.
func (c *Cluster) MarkNotReady(p *Pod) {
	if p.Ready {
		p.stopServing()
		c.podChanged(PodNotReady, p)
	}
}

func (p *Pod) stopServing() {
	if p.Ready {
		p.Workload.Ready--
		p.Workload.Healthy--
	}
	if p.Warm {
		p.Workload.Warm--
	}
	p.Ready, p.Warm = false, false
}

// Evict starts to terminate a pod whose eviction the API has granted.
func (c *Cluster) Evict(p *Pod) {
	for _, b := range p.Workload.PDBs {
		c.must(!p.Ready || b.Allowed > 0, p, "is evicted against its PDB")
	}
	c.terminate(p, p.Workload.Grace, PodEvicted)
}

// Delete starts to terminate a pod, past any PDB. For one that is terminating
// already it can only shorten the grace period, which keeps its start.
func (c *Cluster) Delete(p *Pod, grace time.Duration) {
	if !p.Terminating {
		c.terminate(p, grace, PodDeleted)
	} else if grace < p.Grace {
		p.DeleteBy, p.Grace = p.DeleteBy-p.Grace+grace, grace
		c.podChanged(PodGraceCut, p)
	}
}

// Deleter is what deleted a pod, where that was neither its own controller nor an autoscaler.
type Deleter string

// The deleters, as the event log names them.
const (
	TaintManager Deleter = "taint-manager"
	Preemption   Deleter = "preemption"
	PodGC        Deleter = "pod-gc"
	Operator     Deleter = "operator"
	Kubelet      Deleter = "kubelet" // at the pod's activeDeadlineSeconds
)

// DeleteAs is Delete, with a record of who began the termination.
func (c *Cluster) DeleteAs(by Deleter, p *Pod, grace time.Duration) {
	if !p.Terminating {
		p.DeletedBy = by
	}
	c.Delete(p, grace)
}

// Force is Delete for a pod whose node has no time left to wait for an eviction.
func (c *Cluster) Force(p *Pod, grace time.Duration) {
	p.Forced = p.Forced || !p.Terminating
	c.Delete(p, grace)
}

func (c *Cluster) terminate(p *Pod, grace time.Duration, t EventType) {
	w := p.Workload
	if p.Node != nil && p.Node.Present() {
		w.tally(p.Node, -1, false)
		w.tally(p.Node, 1, true)
	}
	p.Terminating, p.WasReady, p.Grace, p.DeleteBy = true, p.Ready, grace, Second(c.Now())+grace
	p.stopServing()
	w.Active--
	c.podChanged(t, p)
	if p.Node == nil {
		c.RemovePod(p)
	}
}

// RemovePod deletes the object of a terminating pod.
func (c *Cluster) RemovePod(p *Pod) {
	c.must(p.Terminating && !p.Gone, p, "is removed twice, or without terminating")
	w := p.Workload
	last := w.Pods[len(w.Pods)-1]
	w.Pods[p.index], last.index = last, p.index
	w.Pods = w.Pods[:len(w.Pods)-1]
	if n := p.Node; n != nil {
		n.Pods = slices.DeleteFunc(n.Pods, func(other *Pod) bool { return other == p })
		n.Free.Add(&w.Requests)
		n.ScoredCPU -= w.ScoredCPU
		n.ScoredMemory -= w.ScoredMemory
		if n.Present() {
			w.tally(n, -1, true)
		}
		c.releaseVolumes(p)
	}
	if p.Slot != nil {
		c.vacate(p)
	}
	p.Gone = true
	c.podChanged(PodGone, p)
}

func (c *Cluster) podChanged(t EventType, p *Pod) {
	c.emit(Event{Type: t, Pod: p, Node: p.Node, Workload: p.Workload})
	c.syncPDBs(p.Workload)
}
