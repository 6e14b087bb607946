package document

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
)

// Schema describes the format to editors. It passes any document that is not a Scenario, since
// a file may hold manifests beside one.
func Schema() ([]byte, error) {
	has := func(key, value string) node {
		return node{Type: []string{"object"}, Properties: map[string]node{key: oneOf([]string{value})}, Required: []string{key}}
	}
	text, err := json.MarshalIndent(node{
		Dialect:    "http://json-schema.org/draft-07/schema#",
		Title:      "driftsim Scenario",
		Properties: map[string]node{"apiVersion": {Examples: []string{APIVersion}}, "kind": {Examples: []string{"Scenario"}}},
		If:         &node{AnyOf: []node{has("apiVersion", APIVersion), has("kind", "Scenario")}},
		Then:       new(scenarioSchema()),
	}, "", " ")
	return append(text, '\n'), err
}

func scenarioSchema() node {
	n := root.schema()
	n.Required = []string{"apiVersion", "kind"}
	return n
}

func (f field) schema() node {
	if f.typ.Kind() == reflect.Pointer {
		return f.inner().schema()
	}
	switch shapeOf(f.typ) {
	case fieldShape:
		return f.inner().scalarSchema()
	case listShape:
		item := f.inner().schema()
		n := node{Type: []string{"array"}, Items: &item}
		if f.form == "single" {
			return item.or(n)
		}
		return n
	case mapShape:
		item := f.inner().schema().orNull()
		n := node{Type: []string{"object"}, Others: &others{&item}}
		if len(f.enum) > 0 {
			n.Properties, n.Others = map[string]node{}, &others{}
			for _, key := range f.enum {
				n.Properties[key] = item.described(comments()[f.name])
			}
		}
		return n
	case sectionShape:
		return f.sectionSchema()
	case rawShape:
	}
	return node{}
}

func (f field) sectionSchema() (n node) {
	fields := fieldsOf(f.typ)
	if len(keysOf(fields)) > 0 {
		n = node{Type: []string{"object"}, Properties: map[string]node{}, Others: &others{}}
	}
	for _, inner := range fields {
		if inner.form == "short" {
			n = inner.schema().or(n)
		}
		if inner.key != "" {
			n.Properties[inner.key] = inner.property()
		}
		if inner.need != "" {
			n.Required = append(n.Required, inner.key)
		}
	}
	if f.or != "" {
		n.Pattern, n.Examples = n.Pattern+"|^"+f.or+"$", append(n.Examples, f.or)
	}
	switch f.typ {
	case reflect.TypeFor[Event]():
		n.MinProperties, n.MaxProperties = 2, 2
	case reflect.TypeFor[Distribution]():
		n.Description = "A duration such as 90s, or {p50, p95}, {min, max} or {samples}."
		n.MinProperties, n.Dependencies = 1, map[string][]string{"p50": {"p95"}, "p95": {"p50"}, "min": {"max"}, "max": {"min"}}
	}
	return n
}

// property is the schema of a field within its section.
func (f field) property() node {
	about, fallback := f.meaning()
	if fallback != "" {
		about += " Default: " + fallback + "."
	}
	n := f.schema().described(about)
	if f.need == "" {
		return n.orNull()
	}
	if slices.Contains(n.Type, "string") {
		n.Examples = []string{f.need}
	}
	return n
}

func (f field) scalarSchema() node {
	low, high := f.bounds()
	switch value := reflect.New(f.typ).Interface().(type) {
	case scalar:
		return value.schema()
	case *bool:
		return node{Type: []string{"boolean"}}
	case *int, *int64:
		return node{Type: []string{"integer"}, Minimum: &low, Maximum: &high}
	case *float64:
		return node{Type: []string{"number"}, Minimum: &low, Maximum: &high}
	case *time.Duration:
		return withUnit("A duration, such as 90s, 1h30m or 3d.", durationPattern, "5m")
	case *resource.Quantity:
		n := written("A quantity, such as 2, 500m or 16Gi.", `\+?`+decimal+`([eE][-+]?[0-9]+|[KMGTPE]i|[numkMGTPE])?`, "16Gi")
		n.Minimum = new(0.0)
		return n
	}
	if len(f.enum) > 0 {
		return oneOf(f.enum)
	}
	return text()
}

// described puts a field's meaning before what its form says of itself.
func (n node) described(about string) node {
	n.Description = strings.TrimSpace(about + " " + n.Description)
	return n
}
