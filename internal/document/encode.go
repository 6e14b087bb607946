package document

import (
	"reflect"
	"time"

	"gopkg.in/yaml.v3"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/driftsim/driftsim/internal/units"
)

// Encode writes the fields of a Scenario that are given, in the order declared and each in its shortest form.
func Encode(s *Scenario) *yaml.Node { return root.encode(reflect.ValueOf(s).Elem()) }

// encode returns nil for what is not given.
func (f field) encode(v reflect.Value) *yaml.Node {
	if f.typ.Kind() == reflect.Pointer {
		if v.IsNil() {
			return nil
		}
		return orEmpty(f.inner().encode(v.Elem()))
	}
	source := v.Addr().Interface().(interface{ source() *Source }).source()
	if source.at.Node != nil && !source.Given() { // it was decoded, and holds only its default
		return nil
	}
	n := &yaml.Node{Kind: yaml.MappingNode}
	switch shapeOf(f.typ) {
	case fieldShape:
		if source.Given() {
			return encodeScalar(v.Field(contentIndex))
		}
	case listShape:
		n.Kind = yaml.SequenceNode
		for _, item := range v.Field(contentIndex).Seq2() {
			n.Content = append(n.Content, orEmpty(f.inner().encode(item)))
		}
	case mapShape:
		for i, key := range v.Field(keysIndex).Seq2() {
			n.Content = append(n.Content, encodeScalar(key), orEmpty(f.inner().encode(v.Field(contentIndex).Index(int(i.Int())))))
		}
	case sectionShape:
		var last field
		for _, inner := range fieldsOf(f.typ) {
			if value := inner.encode(v.FieldByIndex(inner.index)); value != nil {
				n.Content, last = append(n.Content, encodeScalar(reflect.ValueOf(inner.key)), value), inner
			}
		}
		if len(n.Content) == 2 && last.form == "short" {
			return n.Content[1]
		}
	case rawShape: // nothing writes one
	}
	if len(n.Content) == 0 {
		return nil
	}
	return n
}

func orEmpty(n *yaml.Node) *yaml.Node {
	if n == nil {
		return &yaml.Node{Kind: yaml.MappingNode}
	}
	return n
}

func encodeScalar(v reflect.Value) *yaml.Node {
	n := &yaml.Node{}
	switch value := v.Interface().(type) {
	case time.Duration:
		n.SetString(units.WithDays(value))
		if value%time.Second != 0 {
			n.SetString(units.Short(value))
		}
	case resource.Quantity:
		n.Kind, n.Value = yaml.ScalarNode, value.String()
	case string, LabelValue:
		n.SetString(v.String())
	default:
		if err := n.Encode(value); err != nil {
			panic(err) // a number or a boolean
		}
	}
	return n
}
