package upstream

import (
	"slices"
	"strings"

	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// table holds the objects of one kind. A stored object is never changed, only replaced.
type table struct {
	resource string
	rank     int // its place in a batch of changes
	objects  map[string]client.Object
	sorted   []client.Object
	handlers []toolscache.ResourceEventHandler

	// fields are those that the operator indexes. The one that is listed by all the time has an index here too.
	fields     map[string]func(client.Object) string
	indexField string
	index      map[string][]client.Object
}

func keyOf(namespace, name string) string {
	if namespace == "" {
		return name
	}
	return namespace + "/" + name
}

// set stores an object, or with nil removes it, and returns the one before.
func (t *table) set(key string, object client.Object) client.Object {
	old := t.objects[key]
	t.sorted = replaceSorted(t.sorted, old, object)
	if field := t.fields[t.indexField]; field != nil {
		if old != nil {
			t.index[field(old)] = replaceSorted(t.index[field(old)], old, nil)
			if len(t.index[field(old)]) == 0 {
				delete(t.index, field(old))
			}
		}
		if object != nil {
			t.index[field(object)] = replaceSorted(t.index[field(object)], nil, object)
		}
	}
	t.objects[key] = object
	if object == nil {
		delete(t.objects, key)
	}
	return old
}

func replaceSorted(list []client.Object, old, object client.Object) []client.Object {
	find := func(o client.Object) int {
		i, _ := slices.BinarySearchFunc(list, o, func(a, b client.Object) int {
			if order := strings.Compare(a.GetNamespace(), b.GetNamespace()); order != 0 {
				return order
			}
			return strings.Compare(a.GetName(), b.GetName())
		})
		return i
	}
	switch {
	case old != nil && object != nil:
		list[find(old)] = object
	case old != nil:
		i := find(old)
		list = slices.Delete(list, i, i+1)
	case object != nil:
		list = slices.Insert(list, find(object), object)
	}
	return list
}

// notify tells the watches of one change.
func (t *table) notify(old, object client.Object) {
	for _, handler := range t.handlers {
		switch {
		case old == nil:
			handler.OnAdd(object, false)
		case object == nil:
			handler.OnDelete(old)
		default:
			handler.OnUpdate(old, object)
		}
	}
}
