package document

import (
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/internal/units"
)

var root = field{typ: reflect.TypeFor[Scenario]()}

// Decode reads a Scenario. It records a fault for each value that has the wrong form.
func Decode(v tree.Value) *Scenario {
	s := &Scenario{}
	root.decode(v, reflect.ValueOf(s).Elem())
	return s
}

func (f field) decode(v tree.Value, into reflect.Value) {
	if f.typ.Kind() == reflect.Pointer {
		into.Set(reflect.New(f.typ.Elem()))
		if !v.Given() { // an action with nothing after it has no fields, and may still need some
			v.Node = &tree.Node{Place: v.Place, Kind: tree.Map}
		}
		f.inner().decode(v, into.Elem())
		return
	}
	into.Addr().Interface().(interface{ source() *Source }).source().at = v
	if !v.Given() && f.fallback != "" {
		v.Node = tree.Word(v.Node, f.fallback)
	}
	switch shapeOf(f.typ) {
	case fieldShape:
		if v.Given() {
			f.decodeScalar(v, into.Field(contentIndex))
		}
	case listShape:
		f.decodeList(v, into)
	case mapShape:
		f.decodeMap(v, into)
	case sectionShape:
		f.decodeSection(v, into)
	case rawShape:
	}
}

func (f field) decodeList(v tree.Value, into reflect.Value) {
	entries := []tree.Value{v}
	if f.form != "single" || v.Kind == tree.List || !v.Given() {
		entries = v.List()
	}
	if v.Given() && len(entries) == 0 && (f.form == "filled" || f.form == "single") {
		v.Fail("is empty; give at least one entry, or remove the field")
	}
	items := into.Field(contentIndex)
	items.Set(reflect.MakeSlice(items.Type(), len(entries), len(entries)))
	for i, entry := range entries {
		if !entry.Given() {
			entry.Fail("the entry is empty; fill it in or remove it")
		}
		f.inner().decode(entry, items.Index(i))
	}
}

func (f field) decodeMap(v tree.Value, into reflect.Value) {
	if len(f.enum) > 0 {
		v.Fields(f.enum...)
	}
	v.Mapping()
	items := into.Field(contentIndex)
	items.Set(reflect.MakeSlice(items.Type(), len(v.Keys), len(v.Keys)))
	into.Field(keysIndex).Set(reflect.ValueOf(v.Keys))
	for i, key := range v.Keys {
		f.inner().decode(v.Get(key), items.Index(i))
	}
}

func (f field) decodeSection(v tree.Value, into reflect.Value) {
	if f.or != "" && strings.EqualFold(v.Text, f.or) {
		return
	}
	fields, before := fieldsOf(f.typ), v.Faults().Len()
	short := shortForm(fields, v)
	if short == nil {
		refuseUnmodelled(v, into)
		v.Fields(keysOf(fields)...)
	}
	isMapping := short == nil && v.Kind == tree.Map
	for i, inner := range fields {
		child := v.Get(inner.key)
		switch {
		case short == &fields[i]:
			child = v
		case inner.typ.Kind() == reflect.Pointer && v.Child(inner.key) == nil:
			continue
		case inner.need != "" && isMapping:
			v.Need(inner.key, inner.need)
		}
		inner.decode(child, into.FieldByIndex(inner.index))
	}
	if whole, ok := into.Addr().Interface().(interface{ check() }); ok && isMapping && v.Faults().Len() == before {
		whole.check()
	}
}

// shortForm returns the field that a value stands for, or nil if it is the whole section.
func shortForm(fields []field, v tree.Value) (short *field) {
	if !v.Given() || v.Kind == tree.Map && len(keysOf(fields)) > 0 {
		return nil
	}
	for i, f := range fields {
		if f.form == "short" && (short == nil || v.Kind == tree.List) { // a second one is for a list
			short = &fields[i]
		}
	}
	return short
}

func refuseUnmodelled(v tree.Value, section reflect.Value) {
	flags, ok := section.Addr().Interface().(interface{ unmodelled() []string })
	for _, key := range v.Keys {
		if ok && slices.Contains(flags.unmodelled(), key) {
			v.Get(key).Fail("this flag is not modelled; remove it")
		}
	}
}

func (f field) decodeScalar(v tree.Value, into reflect.Value) {
	switch value := into.Addr().Interface().(type) {
	case scalar:
		value.read(v)
	case *string:
		*value = v.Word()
		if len(f.enum) > 0 {
			*value = v.OneOf(f.enum...)
		}
	case *bool:
		*value = v.Bool()
	case *int, *int64:
		low, _ := strconv.ParseInt(f.low, 10, 64) // a test holds every tag to its type
		high, _ := strconv.ParseInt(f.high, 10, 64)
		into.SetInt(v.Int(low, high, low))
	case *float64:
		*value = v.Float()
		if low, high := f.bounds(); *value < low || *value > high {
			v.Fail("%s is out of range; give %s to %s", v.Text, f.low, f.high)
		}
	case *time.Duration:
		*value = f.decodeDuration(v)
	case *resource.Quantity:
		*value = v.Quantity()
	default:
		panic("no reader for " + f.name)
	}
}

// bounds is the range of a number.
func (f field) bounds() (low, high float64) {
	low, _ = strconv.ParseFloat(f.low, 64)
	high, _ = strconv.ParseFloat(f.high, 64)
	return low, high
}

func (f field) decodeDuration(v tree.Value) time.Duration {
	d := v.Duration(0)
	if f.low == "" {
		return d
	}
	shortest, _ := units.ParseDuration(f.low)
	longest, _ := units.ParseDuration(f.high)
	switch {
	case f.high != "" && (d < shortest || d > longest):
		v.Fail("%s is out of range; give %s to %s", v.Text, f.low, f.high)
	case d < shortest && shortest == time.Nanosecond:
		v.Fail("leaves no time for it; give more than 0s")
	case d < shortest:
		v.Fail("%s is too short; give at least %s", v.Text, f.low)
	}
	return d
}
