package tree

import (
	"encoding/json"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/samber/lo"
)

// Shape says how to hold a tree against a Go type with json tags.
type Shape struct {
	// Ignore names the fields that are dropped unread.
	Ignore func(owner reflect.Type, key string) bool
	// Unknown, if set, is told of keys that resemble no field, and they are
	// dropped. Otherwise they are faults, as near misses always are.
	Unknown func(Value)
	// AnyCase takes a field's name in any letter case, as encoding/json does.
	AnyCase bool
	// Leaf checks a value whose type decodes itself. Decode is that decoding.
	Leaf func(v Value, t reflect.Type, decode func() error)
}

// Conform records a fault for each part of v that does not fit the type. Absent
// faults, it returns JSON that decodes into the type, with nulls left out.
func (s Shape) Conform(v Value, t reflect.Type) []byte { return lo.Must(json.Marshal(s.conform(v, t))) }

var unmarshaler = reflect.TypeFor[json.Unmarshaler]()

func (s Shape) conform(v Value, t reflect.Type) any {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if reflect.PointerTo(t).Implements(unmarshaler) {
		s.Leaf(v, t, func() error { return json.Unmarshal(v.JSON(), reflect.New(t).Interface()) })
		return v.generic()
	}
	switch t.Kind() {
	case reflect.Struct:
		return s.fields(v, t)
	case reflect.Map:
		entries := map[string]any{}
		v.Mapping()
		for i, key := range v.Keys {
			if entry := v.child(v.Items[i], joinKey(v.Path, key)); entry.Given() {
				entries[key] = s.conform(entry, t.Elem())
			}
		}
		return entries
	case reflect.Slice:
		entries := []any{}
		for _, entry := range v.List() {
			if !entry.Given() {
				entry.Fail("the entry is empty; fill it in or remove its dash")
			}
			entries = append(entries, s.conform(entry, t.Elem()))
		}
		return entries
	case reflect.String:
		return v.strictText()
	case reflect.Bool:
		return v.Bool()
	case reflect.Int32:
		return v.strictInt(math.MaxInt32)
	case reflect.Int, reflect.Int64:
		return v.strictInt(math.MaxInt64)
	default:
		return v.Float()
	}
}

// strictText refuses an unquoted number or boolean, as the API server does.
func (v Value) strictText() string {
	switch {
	case v.Kind == List || v.Kind == Map:
		v.Fail("is %s; give text", v.describe())
	case v.Kind != String && !v.loose:
		v.Fail("%s must be text; put it in quotes: %[1]q", v.Text)
	}
	return v.Text
}

func (v Value) strictInt(limit int64) int64 {
	n, err := json.Number(v.literal).Int64()
	if err != nil || n > limit || n < -limit-1 {
		v.Fail("is %s; give a whole number of at most %d, without quotes", v.describe(), limit)
	}
	return n
}

func (s Shape) fields(v Value, t reflect.Type) map[string]any {
	types, out := fieldTypes(t), map[string]any{}
	v.Mapping()
	for _, key := range v.Keys {
		name := s.fieldName(types, key)
		fieldType, known := types[name]
		switch child := v.Get(key); {
		case !known:
			names := slices.Sorted(maps.Keys(types))
			if s.Unknown != nil && Nearest(key, names) == "" {
				s.Unknown(child)
			} else {
				v.unknownKey(key, names)
			}
		case child.Given() && !s.Ignore(t, key):
			out[name] = s.conform(child, fieldType)
		}
	}
	return out
}

func (s Shape) fieldName(types map[string]reflect.Type, key string) string {
	if !s.AnyCase {
		return key
	}
	for _, name := range slices.Sorted(maps.Keys(types)) {
		if strings.EqualFold(name, key) {
			return name
		}
	}
	return key
}

var fieldTypeCache sync.Map // reflect.Type -> map[string]reflect.Type

// fieldTypes gives a struct's fields by JSON name, inlined ones included.
func fieldTypes(t reflect.Type) map[string]reflect.Type {
	if cached, ok := fieldTypeCache.Load(t); ok {
		return cached.(map[string]reflect.Type)
	}
	types := map[string]reflect.Type{}
	for field := range t.Fields() {
		switch name, _, _ := strings.Cut(field.Tag.Get("json"), ","); {
		case name == "" && field.Anonymous:
			maps.Copy(types, fieldTypes(field.Type))
		case name != "" && name != "-":
			types[name] = field.Type
		}
	}
	fieldTypeCache.Store(t, types)
	return types
}
