package upstream

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"sync"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/operator/injection"
)

// store is the API server that the controllers see. Reads are never stale. A
// call that it does not implement stops the run, on the nil Client.
type store struct {
	client.Client
	h *Host

	// mu is for the controllers that fan their writes out over goroutines.
	mu          sync.Mutex
	unpublished []change

	nodes, claims, pods, pools, classes, pdbs, daemonSets, namespaces, csiNodes, volumeClaims, volumes *table
}

type change struct {
	table       *table
	key         string
	old, object client.Object
}

func newStore(h *Host) *store {
	rank := 0
	newTable := func(resource, indexField string, byField map[string]func(client.Object) string) *table {
		rank++
		return &table{
			resource: resource, rank: rank, fields: byField, indexField: indexField,
			objects: map[string]client.Object{}, index: map[string][]client.Object{},
		}
	}
	type indexes = map[string]func(client.Object) string
	withClassRef := func(f indexes, prefix string, ref func(client.Object) *karpv1.NodeClassReference) indexes {
		f[prefix+".nodeClassRef.group"] = func(o client.Object) string { return ref(o).Group }
		f[prefix+".nodeClassRef.kind"] = func(o client.Object) string { return ref(o).Kind }
		f[prefix+".nodeClassRef.name"] = func(o client.Object) string { return ref(o).Name }
		return f
	}
	return &store{
		h: h,
		nodes: newTable("nodes", "spec.providerID", indexes{
			"spec.providerID": func(o client.Object) string { return o.(*corev1.Node).Spec.ProviderID },
		}),
		claims: newTable("nodeclaims", "status.providerID", withClassRef(indexes{
			"status.providerID": func(o client.Object) string { return o.(*karpv1.NodeClaim).Status.ProviderID },
		}, "spec", func(o client.Object) *karpv1.NodeClassReference { return o.(*karpv1.NodeClaim).Spec.NodeClassRef })),
		pods: newTable("pods", "spec.nodeName", indexes{
			"spec.nodeName": func(o client.Object) string { return o.(*corev1.Pod).Spec.NodeName },
		}),
		pools: newTable("nodepools", "",
			withClassRef(indexes{}, "spec.template.spec", func(o client.Object) *karpv1.NodeClassReference {
				return o.(*karpv1.NodePool).Spec.Template.Spec.NodeClassRef
			})),
		classes:      newTable("ec2nodeclasses", "", nil),
		pdbs:         newTable("poddisruptionbudgets", "", nil),
		daemonSets:   newTable("daemonsets", "", nil),
		namespaces:   newTable("namespaces", "", nil),
		csiNodes:     newTable("csinodes", "", nil),
		volumeClaims: newTable("persistentvolumeclaims", "", nil),
		volumes:      newTable("persistentvolumes", "", nil),
	}
}

func (s *store) tableOf(object client.Object) *table {
	switch object.(type) {
	case *corev1.Node:
		return s.nodes
	case *karpv1.NodeClaim:
		return s.claims
	case *corev1.Pod:
		return s.pods
	case *karpv1.NodePool:
		return s.pools
	case *awsv1.EC2NodeClass:
		return s.classes
	case *policyv1.PodDisruptionBudget:
		return s.pdbs
	case *appsv1.DaemonSet:
		return s.daemonSets
	case *corev1.Namespace:
		return s.namespaces
	case *storagev1.CSINode:
		return s.csiNodes
	case *corev1.PersistentVolumeClaim:
		return s.volumeClaims
	case *corev1.PersistentVolume:
		return s.volumes
	}
	panic(fmt.Sprintf("the store holds no %T", object))
}

func (t *table) find(key string) (client.Object, error) {
	if object := t.objects[key]; object != nil {
		return object, nil
	}
	return nil, apierrors.NewNotFound(schema.GroupResource{Resource: t.resource}, key)
}

// lend returns what a reader may change. Pods are read far more than all else
// and Karpenter reorders nothing in them but their affinity.
func lend(object client.Object) client.Object {
	if pod, ok := object.(*corev1.Pod); ok && pod.Spec.Affinity == nil {
		return pod
	}
	return object.DeepCopyObject().(client.Object)
}

func assign(to, from client.Object) { reflect.ValueOf(to).Elem().Set(reflect.ValueOf(from).Elem()) }

func (s *store) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	t := s.tableOf(into)
	if t == s.volumes { // Karpenter sometimes gives a namespace, which a real client drops
		key.Namespace = ""
	}
	object, err := t.find(keyOf(key.Namespace, key.Name))
	if err == nil {
		assign(into, lend(object))
	}
	return err
}

func (s *store) List(ctx context.Context, into client.ObjectList, options ...client.ListOption) error {
	if s.h.OnRead != nil {
		defer func() { s.h.OnRead(1 + meta.LenList(into)) }()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	opts := (&client.ListOptions{}).ApplyOptions(options)
	switch list := into.(type) {
	case *corev1.PodList:
		// Each scheduling simulation asks once for the pending pods.
		if opts.FieldSelector != nil && opts.FieldSelector.Matches(fields.Set{}) &&
			injection.GetControllerName(ctx) == "disruption" {
			s.h.disrupter.simulations++
		}
		list.Items = selected[corev1.Pod](s.pods, opts)
	case *corev1.NodeList:
		list.Items = selected[corev1.Node](s.nodes, opts)
	case *karpv1.NodeClaimList:
		list.Items = selected[karpv1.NodeClaim](s.claims, opts)
	case *karpv1.NodePoolList:
		list.Items = selected[karpv1.NodePool](s.pools, opts)
	case *policyv1.PodDisruptionBudgetList:
		list.Items = selected[policyv1.PodDisruptionBudget](s.pdbs, opts)
	case *appsv1.DaemonSetList:
		list.Items = selected[appsv1.DaemonSet](s.daemonSets, opts)
	case *corev1.NamespaceList:
		list.Items = selected[corev1.Namespace](s.namespaces, opts)
	case *storagev1.VolumeAttachmentList:
		node, _ := opts.FieldSelector.RequiresExactMatch("spec.nodeName")
		list.Items = s.h.attachments(node)
	default:
		panic(fmt.Sprintf("the store cannot fill a %T", into))
	}
	return nil
}

func selected[T any, P interface {
	*T
	client.Object
}](t *table, opts *client.ListOptions) []T {
	candidates := t.sorted
	if opts.FieldSelector != nil {
		if value, ok := opts.FieldSelector.RequiresExactMatch(t.indexField); ok {
			candidates = t.index[value]
		} else {
			for _, r := range opts.FieldSelector.Requirements() {
				candidates = slices.DeleteFunc(slices.Clone(candidates), func(o client.Object) bool {
					return t.fields[r.Field](o) != r.Value
				})
			}
		}
	}
	if opts.Namespace != "" || opts.LabelSelector != nil {
		candidates = slices.DeleteFunc(slices.Clone(candidates), func(o client.Object) bool {
			return opts.Namespace != "" && o.GetNamespace() != opts.Namespace ||
				opts.LabelSelector != nil && !opts.LabelSelector.Matches(labels.Set(o.GetLabels()))
		})
	}
	items := make([]T, len(candidates))
	for i, object := range candidates {
		if opts.UnsafeDisableDeepCopy == nil || !*opts.UnsafeDisableDeepCopy {
			object = lend(object)
		}
		items[i] = *object.(P)
	}
	return items
}
