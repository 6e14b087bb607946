package upstream

import (
	"cmp"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/karpenter"
)

// queue is one controller's work queue and workers, on the engine.
type queue struct {
	requestQueue // event handlers use only Add
	controllerTraits
	h    *Host
	name string
	do   reconcile.Reconciler

	items       map[reconcile.Request]*item
	idleWorkers int
	waiting     []*item // due, with no worker free
	notBefore   time.Duration
	deaf        bool
}

// item is a key that is due now or later, or being reconciled.
type item struct {
	queue    *queue
	request  reconcile.Request
	timer    *engine.Timer
	running  bool
	again    bool // it was added while running
	failures int

	// The last reconcile's answer, which stands while the host's epoch is idleEpoch.
	answer    reconcile.Result
	idleEpoch int
}

func (h *Host) newQueue(name string, do reconcile.Reconciler, workers int) *queue {
	q := &queue{
		controllerTraits: traitsByName[name], h: h, name: name, do: do, idleWorkers: workers,
		items: map[reconcile.Request]*item{}, notBefore: h.loop.Now(),
	}
	if name == claimExpiration {
		q.deaf, q.notBefore = h.ProvisionOnly, 0
	}
	h.queues[name] = q
	return q
}

func request(namespace, name string) reconcile.Request {
	return reconcile.Request{NamespacedName: types.NamespacedName{Namespace: namespace, Name: name}}
}

func (q *queue) ShutDown() {}

// Add is what a watch event comes to.
func (q *queue) Add(r reconcile.Request) {
	if !q.deaf {
		q.addAt(r, max(q.h.loop.Now()+q.h.c.APIDelay, q.notBefore))
	}
}

func (q *queue) addAt(r reconcile.Request, at time.Duration) {
	it := q.items[r]
	if it == nil {
		it = &item{queue: q, request: r}
		it.timer = q.h.loop.NewTimer(func() { q.due(it) })
		q.items[r] = it
	}
	if it.running {
		it.again = true
		return
	}
	it.timer.Poll = false
	it.timer.SetBy(at)
	if q.keepsState {
		q.h.lagging = append(q.h.lagging, it)
	}
}

// catchUp lets Karpenter's picture of the cluster take in the last few
// milliseconds, before a decision is made from it.
func (h *Host) catchUp() {
	h.publish()
	for _, it := range h.lagging {
		if !it.timer.Poll && it.timer.Due() != engine.Never {
			it.timer.Cancel()
			it.queue.work(it)
		}
	}
	h.lagging = h.lagging[:0]
}

func (q *queue) due(it *item) {
	if it.timer.Poll && q.answerStands(it) {
		q.requeue(it, it.answer)
		return
	}
	it.running = true
	if q.idleWorkers == 0 {
		q.waiting = append(q.waiting, it)
		return
	}
	q.idleWorkers--
	q.h.loop.Go(func() {
		q.work(it)
		for len(q.waiting) > 0 {
			it, q.waiting = q.waiting[0], q.waiting[1:]
			q.work(it)
		}
		q.idleWorkers++
	})
}

// answerStands reports whether a poll can be skipped.
func (q *queue) answerStands(it *item) bool {
	if q.keepsState && q.h.fleet.HasBalancedPool() {
		return false
	}
	// That controller's polls count down to consolidateAfter.
	return q.name != claimDisruption && q.h.idle.Since(it.idleEpoch)
}

func (q *queue) work(it *item) {
	h := q.h
	if !it.timer.Poll {
		h.idle.Changed() // Karpenter's own state may move without a write
	}
	it.again, it.idleEpoch = false, h.idle.Epoch
	sleeps := h.clock.sleeps
	answer, err := q.do.Reconcile(h.ctx, it.request)
	if err != nil {
		answer = reconcile.Result{Requeue: true}
	}
	if h.clock.sleeps != sleeps {
		it.idleEpoch = -1
	}
	if q.removesFor != "" {
		h.announceRemovals(q.removesFor)
	}
	h.publish()
	if q.name == nodeTermination {
		h.afterDrainStep(it.request.Name)
	}

	it.running, it.answer = false, answer
	q.requeue(it, answer)
	if it.again {
		q.addAt(it.request, h.loop.Now()+h.c.APIDelay)
	} else if it.timer.Due() == engine.Never {
		delete(q.items, it.request)
	}
}

func (q *queue) requeue(it *item, answer reconcile.Result) {
	now, delay := q.h.loop.Now(), answer.RequeueAfter
	switch {
	case delay > 0:
		it.failures = 0
		it.timer.Poll = delay == q.poll
		if it.timer.Poll {
			delay = q.h.onPoll(q.name, it.request, delay)
		}
		// A static pool at its limit has a second, shorter poll.
		it.timer.Poll = it.timer.Poll || q.name == staticProvisioning || q.name == claimExpiration && now+delay >= q.h.Horizon
		it.timer.Set(now + delay)
	case !answer.IsZero():
		it.failures++
		delay = karpenter.Backoff(it.failures, cmp.Or(q.backoff, karpenter.DefaultBackoff),
			cmp.Or(q.maxBackoff, karpenter.DefaultMaxBackoff))
		it.timer.Poll = true
		it.timer.Set(now + delay)
	default:
		it.failures = 0
	}
}

// onPoll is called whenever a controller asks to poll, and returns the delay to use.
func (h *Host) onPoll(controller string, r reconcile.Request, delay time.Duration) time.Duration {
	switch controller {
	case podTrigger, nodeTrigger: // they poll exactly when they have triggered the batcher
		h.provisioner.trigger(r)
	case claimDisruption:
		return min(h.fleet.RecheckInterval, h.untilConsolidatable(r.Name))
	}
	return delay
}

// afterDrainStep does what the eviction queue's private channel would.
func (h *Host) afterDrainStep(name string) {
	n := h.nodes[name]
	if !n.Reached(cluster.NodeDeleting) || !n.Present() {
		return
	}
	h.c.BlockDrain(n, h.fleet.DrainBlock(n))
	q := h.queues[evictionQueue]
	for _, object := range h.store.pods.index[name] {
		pod := object.(*corev1.Pod)
		if r := request(pod.Namespace, pod.Name); q.items[r] == nil && h.evictions.Has(pod) {
			q.Add(r)
		}
	}
}
