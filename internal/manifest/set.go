package manifest

import "github.com/driftsim/driftsim/internal/kinds"

// Set holds objects so that they can be found by what refers to them.
type Set struct {
	byRef  map[string]*Object
	byKind map[scope][]*Object
}

type scope struct{ kind, namespace string }

// NewSet indexes objects, and keeps their order.
func NewSet(objects []*Object) Set {
	s := Set{byRef: map[string]*Object{}, byKind: map[scope][]*Object{}}
	for _, o := range objects {
		within := scope{o.Kind, o.Namespace}
		s.byRef[o.Ref()], s.byKind[within] = o, append(s.byKind[within], o)
	}
	return s
}

// Find returns an object, or nil. The namespace is "" for a kind that has none.
func (s Set) Find(kind, namespace, name string) *Object {
	return s.byRef[kinds.Ref(kind, namespace, name)]
}

// All returns the objects of one kind in a namespace, which is "" for a kind that has none.
func (s Set) All(kind, namespace string) []*Object { return s.byKind[scope{kind, namespace}] }
