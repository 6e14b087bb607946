package upstream

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"strconv"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/driftsim/driftsim/models/karpenter"
	"github.com/driftsim/driftsim/models/kube/eviction"
)

// reservedName carries a claim's name from where the order of claims is still
// known to Create, which goroutines reach in any order.
const reservedName = "driftsim/reserved-name"

// Create is called for NodeClaims only. They come from pools that have their
// CRD's defaults, and so need none of their own.
func (s *store) Create(_ context.Context, object client.Object, _ ...client.CreateOption) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	claim := object.(*karpv1.NodeClaim).DeepCopy()
	n := s.h.nodes[claim.Annotations[reservedName]]
	if n == nil { // a static pool's claims are all alike
		n = s.h.reserve(claim.Labels[karpv1.NodePoolLabelKey])
	}
	delete(claim.Annotations, reservedName)
	claim.Name, claim.UID = n.Name, types.UID(n.UID.String())
	claim.Generation, claim.CreationTimestamp = 1, s.h.stamp(s.h.loop.Now())
	requirements := scheduling.NewNodeSelectorRequirementsWithMinValues(claim.Spec.Requirements...)
	maps.Copy(claim.Labels, karpenter.ClaimLabels(n, requirements))
	s.write(s.claims, claim.Name, claim)
	assign(object, lend(claim))
	return nil
}

func (s *store) Delete(_ context.Context, object client.Object, options ...client.DeleteOption) error {
	key := keyOf(object.GetNamespace(), object.GetName())
	if _, ok := object.(*corev1.Pod); ok {
		if _, err := s.pods.find(key); err != nil {
			return err
		}
		grace := (&client.DeleteOptions{}).ApplyOptions(options).GracePeriodSeconds
		s.h.c.Force(s.h.pods[key], time.Duration(*grace)*time.Second)
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	t := s.tableOf(object)
	current, err := t.find(key)
	if err == nil && current.GetDeletionTimestamp() == nil {
		next := lend(current)
		next.SetDeletionTimestamp(new(s.h.stamp(s.h.loop.Now())))
		next.SetGeneration(next.GetGeneration() + 1)
		s.write(t, key, next)
	}
	return err
}

func (s *store) Patch(_ context.Context, object client.Object, patch client.Patch, _ ...client.PatchOption) error {
	return s.patch(object, patch, false)
}

func (s *store) Status() client.SubResourceWriter { return statusWriter{s: s} }

type statusWriter struct {
	client.SubResourceWriter
	s *store
}

func (w statusWriter) Patch(_ context.Context, object client.Object,
	patch client.Patch, _ ...client.SubResourcePatchOption) error {
	return w.s.patch(object, patch, true)
}

func (s *store) patch(object client.Object, patch client.Patch, statusOnly bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	t, key := s.tableOf(object), keyOf(object.GetNamespace(), object.GetName())
	current, err := t.find(key)
	if err != nil {
		return err
	}
	// A patch made from the current version yields just what its writer holds.
	patched := lend(object)
	if object.GetResourceVersion() != current.GetResourceVersion() {
		patched = merged(current, patch, object)
		// An optimistic lock is a patch that sets the version it was made from.
		if patched.GetResourceVersion() != current.GetResourceVersion() {
			return apierrors.NewConflict(schema.GroupResource{Resource: t.resource},
				key, errors.New("the object has been modified"))
		}
	}
	// Status and the rest are written separately. Karpenter edits no spec that has a generation.
	next, withStatus := patched, lend(current)
	if statusOnly {
		next, withStatus = withStatus, next
	}
	status := func(o client.Object) reflect.Value { return reflect.ValueOf(o).Elem().FieldByName("Status") }
	status(next).Set(status(withStatus))
	roundTimes(next)
	if !reflect.DeepEqual(next, current) {
		s.write(t, key, next)
	}
	assign(object, lend(next))
	return nil
}

func merged(current client.Object, patch client.Patch, edited client.Object) client.Object {
	document, err := json.Marshal(current)
	changes, errData := patch.Data(edited)
	var errApply error
	if patch.Type() == types.StrategicMergePatchType {
		document, errApply = strategicpatch.StrategicMergePatch(document, changes, current)
	} else {
		document, errApply = jsonpatch.MergePatch(document, changes)
	}
	result := reflect.New(reflect.TypeOf(current).Elem()).Interface().(client.Object)
	if err := errors.Join(err, errData, errApply, json.Unmarshal(document, result)); err != nil {
		panic(fmt.Sprintf("patching %s: %v", current.GetName(), err))
	}
	return result
}

// roundTimes keeps whole seconds, as an API server does, and in one location,
// since Karpenter compares some times with ==.
func roundTimes(object client.Object) {
	round := func(t *metav1.Time) {
		if !t.IsZero() {
			t.Time = t.UTC().Truncate(time.Second)
		}
	}
	meta := object.(metav1.ObjectMetaAccessor).GetObjectMeta().(*metav1.ObjectMeta)
	round(&meta.CreationTimestamp)
	round(meta.DeletionTimestamp)
	switch o := object.(type) {
	case *karpv1.NodeClaim:
		round(&o.Status.LastPodEventTime)
		for i := range o.Status.Conditions {
			round(&o.Status.Conditions[i].LastTransitionTime)
		}
	case *karpv1.NodePool:
		for i := range o.Status.Conditions {
			round(&o.Status.Conditions[i].LastTransitionTime)
		}
	}
}

// write stores a controller's change, to be published when it next yields.
func (s *store) write(t *table, key string, object client.Object) {
	bumpVersion(t.objects[key], object)
	if object.GetDeletionTimestamp() != nil && len(object.GetFinalizers()) == 0 {
		object = nil
	}
	s.unpublished = append(s.unpublished, change{t, key, t.set(key, object), object})
}

// bumpVersion counts for each object, so that the order of parallel writes leaves no trace.
func bumpVersion(old, object client.Object) {
	version := 0
	if old != nil {
		version, _ = strconv.Atoi(old.GetResourceVersion())
	}
	object.SetResourceVersion(strconv.Itoa(version + 1))
}

// SubResource is asked for evictions only.
func (s *store) SubResource(string) client.SubResourceClient { return evictionAPI{s: s} }

type evictionAPI struct {
	client.SubResourceClient
	s *store
}

func (e evictionAPI) Create(_ context.Context, pod, _ client.Object, _ ...client.SubResourceCreateOption) error {
	key := keyOf(pod.GetNamespace(), pod.GetName())
	if _, err := e.s.pods.find(key); err != nil {
		return err
	}
	switch eviction.Evict(e.s.h.c, e.s.h.pods[key]) {
	case eviction.NoBudget:
		return apierrors.NewTooManyRequests("the pod's disruption budget allows no eviction", 0)
	case eviction.SeveralPDBs:
		// Karpenter knows this case by the API server's exact words.
		return &apierrors.StatusError{ErrStatus: metav1.Status{
			Status: metav1.StatusFailure, Code: 500,
			Message: "This pod has more than one PodDisruptionBudget, which the eviction subresource does not support.",
		}}
	}
	return nil
}
