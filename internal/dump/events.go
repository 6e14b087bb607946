package dump

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/driftsim/driftsim/internal/kinds"
)

// EventFields are those of an Event, under the names of both the core API and events.k8s.io.
type EventFields struct {
	Reason, Message, Note                             string
	InvolvedObject, Regarding                         *corev1.ObjectReference
	EventTime, FirstTimestamp, LastTimestamp          *metav1.Time
	DeprecatedFirstTimestamp, DeprecatedLastTimestamp *metav1.Time
	Series                                            *struct{ LastObservedTime *metav1.Time }
}

// Event is what was said of an object, once or again and again from First to Last.
type Event struct {
	About           corev1.ObjectReference
	Reason, Message string
	First, Last     time.Time
}

// Events are those among the cluster's objects.
func (c *Cluster) Events() []Event { return eventsOf(c.OfKind("Event")) }

// ReadEvents lists the Events of every namespace.
func (s *Server) ReadEvents(ctx context.Context) ([]Event, error) {
	objects, err := s.listKind(ctx, kinds.Kind{Name: "Event", Resource: "events", Versions: []string{"v1"}}, 0)
	if err != nil {
		return nil, fmt.Errorf("context %s: cannot list events at %s: %w", s.Context, s.host, s.explain(err))
	}
	return eventsOf(objects), nil
}

func eventsOf(objects []*Object) []Event {
	return lo.Map(objects, func(o *Object, _ int) Event {
		first := cmp.Or(o.FirstTimestamp, o.DeprecatedFirstTimestamp, o.EventTime, o.LastTimestamp, &o.CreationTimestamp)
		last := cmp.Or(lo.FromPtr(o.Series).LastObservedTime, o.LastTimestamp, o.DeprecatedLastTimestamp, first)
		return Event{
			About: lo.FromPtr(cmp.Or(o.InvolvedObject, o.Regarding)), Reason: o.Reason, Message: cmp.Or(o.Message, o.Note),
			First: first.UTC(), Last: last.UTC(),
		}
	})
}
