package clusterautoscaler

import (
	"fmt"
	"slices"
	"time"

	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/kube/scheduler"
)

// Upstream has no flags for these.
const (
	bookingTime      = 10 * time.Minute
	requestLifetime  = 7 * 24 * time.Hour
	expiriesEachScan = 20
)

type requests struct {
	// OnProvisioned is called when a request turns Provisioned.
	OnProvisioned func(*Request)

	all, open []*Request                   // of those that it handles, oldest first
	templates map[string]*cluster.Workload // by "namespace/name"
}

// ApplyTemplate creates or replaces a PodTemplate.
func (a *Autoscaler) ApplyTemplate(m *cluster.Manifest) {
	a.templates[m.Key()] = a.snapshot.Define(m)
	a.changed()
}

// DeleteTemplate deletes the PodTemplate with this key.
func (a *Autoscaler) DeleteTemplate(key string) {
	delete(a.templates, key)
	a.changed()
}

// Create adds a request.
func (a *Autoscaler) Create(r *Request) {
	if a.EnableProvisioningRequests && r.Handled() {
		a.all, a.open = append(a.all, r), append(a.open, r)
		a.wake(a.c.Now())
	}
}

// Delete deletes the request with this key, and so its booking.
func (a *Autoscaler) Delete(key string) {
	for _, r := range a.all {
		if r.Key() == key {
			r.account(a.c.Now())
			r.Deleted = true
		}
	}
	a.changed()
}

// AtRest reports whether every request has run its course, and no node is being added or removed.
func (a *Autoscaler) AtRest() bool {
	return len(a.removals) == 0 && !slices.ContainsFunc(a.open, (*Request).Open) &&
		!slices.ContainsFunc(a.groups, func(g *group) bool { return a.upcoming(g) > 0 })
}

func (a *Autoscaler) expireRequests() {
	expired := 0
	for _, r := range a.open {
		switch {
		case !r.Open() || expired == expiriesEachScan:
		case r.Is(Provisioned) && a.due(r.Since(Provisioned)+bookingTime):
			a.set(r, BookingExpired, true, "CapacityReservationTimeExpired", "")
			expired++
		case r.Is(Provisioned):
		case a.c.Now() >= r.CreatedAt+requestLifetime:
			a.set(r, Failed, true, "Expired", "")
			expired++
		default:
			a.poll.SetBy(a.tick(r.CreatedAt + requestLifetime))
		}
	}
	a.open = slices.DeleteFunc(a.open, func(r *Request) bool { return !r.Open() })
}

// podsOf makes up a request's pods. Without one of its templates it fails the request, for the given reason.
func (a *Autoscaler) podsOf(r *Request, reason string) (pods []scheduler.PodInfo) {
	for _, set := range r.PodSets {
		w := a.templates[r.Namespace+"/"+set.Template]
		if w == nil {
			a.set(r, Failed, true, reason, "PodTemplate "+set.Template+" does not exist")
			return nil
		}
		pods = append(pods, slices.Repeat([]scheduler.PodInfo{{Workload: w}}, set.Count)...)
	}
	return pods
}

// book places all the pods of each Provisioned request that fit, even beside the consumers that they stand for.
func (a *Autoscaler) book() {
	for _, r := range a.open {
		switch {
		case !r.Is(Provisioned):
		case a.ExpireConsumedBookings && a.placedConsumers(r) >= r.Pods():
			a.set(r, BookingExpired, true, "CapacityBookingConsumed", "")
		default:
			a.placePods(a.podsOf(r, "FailedToBookCapacity"), nil)
		}
	}
}

func (a *Autoscaler) placedConsumers(r *Request) (pods int) {
	key := r.Key()
	for _, node := range a.snapshot.NodeInfos {
		for _, pod := range node.PodInfos {
			if pod.Real != nil && Consumed(pod.Workload.Manifest) == key {
				pods++
			}
		}
	}
	return pods
}

// nextRequest accepts the oldest request whose turn it is, or returns nil.
func (a *Autoscaler) nextRequest() *Request {
	for _, r := range a.open {
		if r.waiting() && r.retryAt <= a.c.Now() && a.podsOf(r, "FailedToCreatePods") != nil {
			if !r.Is(Accepted) {
				a.set(r, Accepted, true, "Accepted", "")
			}
			return r
		}
	}
	return nil
}

func (r *Request) waiting() bool { return r.Open() && !r.Is(Provisioned) }

// planRetries asks for the scans that the waiting requests need. One that was
// refused by a cluster which has not changed since is no sign that the run can move.
func (a *Autoscaler) planRetries(justTried bool) {
	for _, r := range a.open {
		timer, at := a.work, a.tick(r.retryAt)
		if r.Attempts > 0 && r.changes == a.changes {
			timer = a.poll
		}
		if justTried && a.FrequentLoopsEnabled && r.retryAt <= a.c.Now() {
			at = a.c.Now() + scanTime
		}
		if r.waiting() {
			timer.SetBy(at)
		}
	}
}

// provision tries a request once.
func (a *Autoscaler) provision(r *Request) {
	mark, pods, delivery := a.snapshot.Mark(), a.podsOf(r, "FailedToCreatePods"), newDelivery()
	rest := a.placePods(pods, func(pod scheduler.PodInfo, node *scheduler.NodeInfo) { a.countOn(&delivery, pod, node) })
	r.Attempts++
	reason, why := "CapacityIsFound", ""
	switch {
	case len(rest) == 0:
	case r.Class == CheckCapacity:
		why = fmt.Sprintf("the present and upcoming nodes have room for %d of the %d pods", len(pods)-len(rest), len(pods))
	default:
		grown := a.scaleUp(rest, true)
		reason = "CapacityIsProvisioned"
		if grown.added == nil {
			why = grown.refusals[0].Why
		}
		a.await(&delivery, grown.added)
	}
	a.snapshot.Undo(mark) // the booking starts with the next scan
	if why == "" {
		r.Delivery = delivery
		a.follow(r)
		a.set(r, Provisioned, true, reason, "")
		a.OnProvisioned(r)
		return
	}
	if r.Class == CheckCapacity && r.NoRetry {
		a.set(r, Failed, true, "CapacityIsNotFound", why)
		return
	}
	r.backoff = min(max(2*r.backoff, a.InitialRequestBackoff), a.MaxRequestBackoff)
	r.retryAt, r.changes = a.c.Now()+r.backoff, a.changes
	a.set(r, Provisioned, false, "CapacityIsNotFound", why)
}
