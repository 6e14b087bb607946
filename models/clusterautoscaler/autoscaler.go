package clusterautoscaler

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/kube/scheduler"
	"github.com/driftsim/driftsim/models/nodegroup"
)

const (
	// scanTime is the least time from one scan to the next: an order of magnitude, not a measurement.
	scanTime = time.Second
	longAgo  = -engine.Never / 2
)

// Autoscaler resizes node groups.
type Autoscaler struct {
	Settings
	c        *cluster.Cluster
	instant  bool
	groups   []*group
	snapshot *scheduler.Snapshot
	ties     engine.Stream
	podOrder engine.Stream

	// work is the next scan that may find something to do, and poll one that can only repeat a refusal.
	work, poll *engine.Timer
	scannedAt  time.Duration
	// changes counts what may alter the outcome of a scan.
	changes int

	daemonSets    []*cluster.Workload
	unschedulable []*cluster.Pod
	unhealthy     bool
	refreshedAt   time.Duration
	scaledUpAt    time.Duration
	refusals      []Refusal
	podsTurn      bool

	scaleDown
	requests
}

// Start scans from 0s on. If instant, it scans at once and only adds nodes for pods, to build a starting cluster.
func Start(c *cluster.Cluster, settings Settings, groups nodegroup.Groups, instant bool) *Autoscaler {
	a := &Autoscaler{
		Settings: settings, c: c, instant: instant, snapshot: scheduler.NewSnapshot(c), ties: c.Seed.For("expander").Stream(0),
		scannedAt: c.Seed.For("scan").Phase(settings.ScanInterval) - settings.ScanInterval, scaledUpAt: longAgo,
		refreshedAt: -c.Seed.For("group-cache").Phase(cacheRefresh), podOrder: c.Seed.For("pending-order").Stream(0),
	}
	a.work, a.poll = c.Loop.NewTimer(a.scan), c.Loop.NewTimer(a.scan)
	a.poll.Poll = true
	adopt := func(w *cluster.Workload) {
		if w.Daemon() {
			a.daemonSets = append(a.daemonSets, w)
		}
	}
	for _, w := range c.Workloads {
		adopt(w)
		for _, p := range w.Pods {
			if p.Unschedulable {
				a.unschedulable = append(a.unschedulable, p)
			}
		}
	}
	c.On(func(e cluster.Event) { adopt(e.Workload) }, cluster.WorkloadAdded)
	c.On(func(e cluster.Event) {
		a.unschedulable = append(a.unschedulable, e.Pod)
		a.changes++
		a.scanSoon()
	}, cluster.PodUnschedulable)
	c.On(func(cluster.Event) { a.changed() },
		cluster.ClaimCreated, cluster.LaunchFailed, cluster.NodeCreated,
		cluster.Initialized, cluster.ConditionChanged, cluster.ClaimDeleting,
		cluster.NodeGone, cluster.ClaimGone, cluster.TaintAdded, cluster.TaintRemoved,
		cluster.PodNominated, cluster.PodBound, cluster.PodEvicted,
		cluster.PodDeleted, cluster.PodGone, cluster.PDBChanged, cluster.PDBDeleted)
	a.watchGroups(groups)
	a.startScaleDown()
	a.startRequests()
	a.changed()
	return a
}

func (a *Autoscaler) changed() {
	a.changes++
	a.wake(a.c.Now())
}

// tick is the first of the regular scans at or after a time.
func (a *Autoscaler) tick(at time.Duration) time.Duration {
	return engine.NextTick(max(at, a.scannedAt+1), a.scannedAt, a.ScanInterval)
}

// wake asks for a scan once a time has come. Each scan must ask again for what it still waits for.
func (a *Autoscaler) wake(at time.Duration) {
	if a.instant {
		a.work.SetBy(a.c.Now() + scanTime)
	} else if at != engine.Never {
		a.work.SetBy(a.tick(max(at, a.c.Now(), 0)))
	}
}

// due reports whether a time has come, and otherwise asks for a scan then.
func (a *Autoscaler) due(at time.Duration) bool {
	if at > a.c.Now() && !a.instant {
		a.wake(at)
	}
	return at <= a.c.Now()
}

// scanSoon asks for the next scan without the wait of an interval.
func (a *Autoscaler) scanSoon() {
	a.wake(a.c.Now())
	if a.FrequentLoopsEnabled && !a.instant {
		last := engine.NextTick(a.c.Now()-a.ScanInterval+1, a.scannedAt, a.ScanInterval)
		a.work.SetBy(max(0, last+scanTime))
	}
}

func (a *Autoscaler) scan() {
	a.work.Cancel()
	a.poll.Cancel()
	a.scannedAt = a.c.Now()
	a.expireRequests()
	a.checkGroups()
	if a.unhealthy {
		clear(a.unneeded)
		return
	}
	keepNode := func(n *cluster.Node) bool { return !a.starting(n) }
	a.snapshot.Refresh(keepNode, func(p *cluster.Pod) bool { return !a.expendable(p) })
	a.addUpcoming()
	pods := a.podsInNeed()
	a.book()
	request := a.nextRequest()

	waits := request == nil && a.allNew(pods)
	// When both need nodes, scans alternate between them.
	a.podsTurn = !a.podsTurn && request != nil && len(pods) > 0
	if request != nil && !a.podsTurn {
		a.provision(request)
	} else if !waits {
		a.refusals = a.scaleUp(pods, false).refusals
	}
	if a.ScaleDownEnabled && !a.instant && !waits {
		a.shrink()
	}
	a.planRetries(request != nil)
}

func (a *Autoscaler) expendable(p *cluster.Pod) bool {
	return int(p.Workload.Priority) < a.ExpendablePodsPriorityCutoff
}

// Ignores says why a workload's pods never cause a scale-up, or is "".
func (a *Autoscaler) Ignores(w *cluster.Workload) string {
	if key := Consumed(w.Manifest); key != "" && a.EnableProvisioningRequests {
		return "they consume ProvisioningRequest " + key + ", and such pods never cause a scale-up"
	}
	if int(w.Priority) < a.ExpendablePodsPriorityCutoff {
		return "their priority is below expendablePodsPriorityCutoff"
	}
	return ""
}

// podsInNeed places the waiting pods that fit on present or upcoming nodes, and returns those of the rest that may
// cause a scale-up.
func (a *Autoscaler) podsInNeed() []scheduler.PodInfo {
	a.unschedulable = slices.DeleteFunc(a.unschedulable, func(p *cluster.Pod) bool { return p.Node != nil || p.Terminating })
	var waiting []scheduler.PodInfo
	for _, p := range slices.Concat(a.unschedulable, a.leaving()) {
		switch node := a.snapshot.NodeInfo(p.Nominated); {
		case a.expendable(p) || p.Workload.Daemon():
		case node != nil:
			a.snapshot.Put(scheduler.PodInfoOf(p), node)
		default:
			waiting = append(waiting, scheduler.PodInfoOf(p))
		}
	}
	// Upstream lists the pods from a map and sorts them by priority alone. So each scan gives the free room to other
	// pods, and one that may not cause a scale-up can take the node that was added for one that may.
	if !a.instant {
		rand.New(&a.podOrder).Shuffle(len(waiting), func(i, j int) { waiting[i], waiting[j] = waiting[j], waiting[i] })
	}
	slices.SortStableFunc(waiting, higherPriorityFirst)
	inNeed := slices.DeleteFunc(a.placePods(waiting, nil), func(pod scheduler.PodInfo) bool {
		return a.Ignores(pod.Workload) != "" || !a.instant && !a.due(pod.Real.CreatedAt+a.scaleUpDelay(pod.Workload))
	})
	slices.SortFunc(inNeed, func(x, y scheduler.PodInfo) int {
		return cmp.Or(higherPriorityFirst(x, y), x.Workload.ID-y.Workload.ID, x.Real.Ordinal-y.Real.Ordinal)
	})
	return inNeed
}

func higherPriorityFirst(x, y scheduler.PodInfo) int {
	return cmp.Compare(y.Workload.Priority, x.Workload.Priority)
}

// placePods puts pods wherever they fit, calls placed for each if that is set, and returns the rest.
func (a *Autoscaler) placePods(pods []scheduler.PodInfo,
	placed func(scheduler.PodInfo, *scheduler.NodeInfo)) (rest []scheduler.PodInfo) {
	lastRefused := map[*cluster.Workload]scheduler.PodInfo{}
	for _, pod := range pods {
		var node *scheduler.NodeInfo
		if !pod.Like(lastRefused[pod.Workload]) {
			node = a.snapshot.Place(pod, a.snapshot.NodeInfos)
		}
		if node == nil {
			lastRefused[pod.Workload] = pod
			rest = append(rest, pod)
		} else if placed != nil {
			placed(pod, node)
		}
	}
	return rest
}

// scaleUpDelay lets a pod's annotation lengthen the flag's delay. Upstream too ignores one that it cannot parse.
func (a *Autoscaler) scaleUpDelay(w *cluster.Workload) time.Duration {
	own, _ := time.ParseDuration(w.Template.Annotations[prefix+"pod-scale-up-delay"])
	return max(own, a.NewPodScaleUpDelay)
}

// allNew reports whether even the oldest pod is so young that more are likely to follow.
func (a *Autoscaler) allNew(pods []scheduler.PodInfo) bool {
	if len(pods) == 0 || a.instant {
		return false
	}
	oldest, oldestWithGPU := engine.Never, engine.Never
	for _, pod := range pods {
		oldest = min(oldest, pod.Real.CreatedAt)
		if pod.Workload.Requests[cluster.NvidiaGPU] > 0 {
			oldestWithGPU = min(oldestWithGPU, pod.Real.CreatedAt)
		}
	}
	return !a.due(oldest+2*time.Second) || oldestWithGPU != engine.Never && !a.due(oldestWithGPU+30*time.Second)
}

func (a *Autoscaler) note(kind, name, event, detail string) {
	a.c.Note(cluster.Note{Kind: kind, Name: name, Event: event, Detail: detail})
}
