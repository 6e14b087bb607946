package clusterautoscaler

import (
	"cmp"
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
)

// The classes of ProvisioningRequest that the Cluster Autoscaler handles.
const (
	CheckCapacity = "check-capacity.autoscaling.x-k8s.io"
	AtomicScaleUp = "best-effort-atomic-scale-up.autoscaling.x-k8s.io"
)

// ConsumeAnnotation names the ProvisioningRequest that a pod is to use.
const ConsumeAnnotation = "autoscaling.x-k8s.io/consume-provisioning-request"

// Consumed is the Key of the request that a workload's pods use, or "".
func Consumed(m *cluster.Manifest) string {
	annotations := m.Template.Annotations
	if name := cmp.Or(annotations[ConsumeAnnotation], annotations[prefix+"consume-provisioning-request"]); name != "" {
		return m.Namespace + "/" + name
	}
	return ""
}

// RequestSpec is a ProvisioningRequest as the user wrote it. Runs share it and never change it.
type RequestSpec struct {
	Namespace, Name string
	Class           string
	PodSets         []PodSet
	NoRetry         bool
	// Elsewhere says that it names a processorInstance, and so is another autoscaler's.
	Elsewhere bool
}

// PodSet is a number of pods of the PodTemplate with some name.
type PodSet struct {
	Template string
	Count    int
}

// Key is "namespace/name".
func (s *RequestSpec) Key() string { return s.Namespace + "/" + s.Name }

// Handled reports whether the Cluster Autoscaler takes the request up at all.
func (s *RequestSpec) Handled() bool {
	return s.Class == AtomicScaleUp || s.Class == CheckCapacity && !s.Elsewhere
}

// Pods is the count of all pod sets.
func (s *RequestSpec) Pods() int {
	return lo.SumBy(s.PodSets, func(set PodSet) int { return set.Count })
}

// ConditionType is the type of a request's condition.
type ConditionType string

// The conditions that the two classes set.
const (
	Accepted       ConditionType = "Accepted"
	Provisioned    ConditionType = "Provisioned"
	BookingExpired ConditionType = "BookingExpired"
	Failed         ConditionType = "Failed"
)

// Condition is a status that a request has had.
type Condition struct {
	Type            ConditionType
	Status          bool
	Reason, Message string
	At              time.Duration // when it first had it
}

// Request is a ProvisioningRequest in one run.
type Request struct {
	*RequestSpec
	CreatedAt time.Duration
	// Conditions are in order of time. Provisioned may be there as false and then as true.
	Conditions []Condition
	Attempts   int
	Deleted    bool
	Delivery

	retryAt time.Duration
	backoff time.Duration
	changes int // Autoscaler.changes at the last attempt
}

// NewRequest returns one that has no conditions yet.
func NewRequest(spec *RequestSpec, createdAt time.Duration) *Request {
	return &Request{RequestSpec: spec, CreatedAt: createdAt, Delivery: newDelivery()}
}

// Since is when a condition turned true, or Never.
func (r *Request) Since(t ConditionType) time.Duration {
	if i := slices.IndexFunc(r.Conditions, func(c Condition) bool { return c.Type == t && c.Status }); i >= 0 {
		return r.Conditions[i].At
	}
	return engine.Never
}

// Is reports whether a condition is true.
func (r *Request) Is(t ConditionType) bool { return r.Since(t) != engine.Never }

// Open reports whether the request still waits for capacity, or holds a booking.
func (r *Request) Open() bool { return !r.Deleted && !r.Is(Failed) && !r.Is(BookingExpired) }

var eventOf = map[ConditionType]string{
	Accepted: "accepted", Provisioned: "provisioned", BookingExpired: "booking-expired", Failed: "failed",
}

// set records a condition and logs it. A condition that repeats keeps its first time and takes the latest message.
func (a *Autoscaler) set(r *Request, t ConditionType, status bool, reason, message string) {
	r.account(a.c.Now())
	if i := slices.IndexFunc(r.Conditions, func(c Condition) bool { return c.Type == t && c.Status == status }); i >= 0 {
		r.Conditions[i].Message = message
	} else {
		r.Conditions = append(r.Conditions, Condition{t, status, reason, message, a.c.Now()})
	}
	event, detail := eventOf[t], "reason="+reason
	if !status {
		event = "not-" + event
	} else if t != Accepted {
		a.changed()
	}
	if message != "" {
		detail += ": " + message
	}
	a.note("ProvisioningRequest", r.Key(), event, detail)
}
