package schema

import (
	"maps"
	"slices"
	"strings"
)

// node is a JSON Schema of draft 7, the latest that every editor reads.
// Keywords apply only to values of their own type, so a node with several types
// needs no anyOf, whose messages are hard to read.
type node struct {
	Dialect     string `json:"$schema,omitempty"`
	Title       string `json:"title,omitempty"`
	Description string `json:"description,omitempty"`

	Type     []string  `json:"type,omitempty"`
	Enum     []*string `json:"enum,omitempty"` // nil stands for null
	Examples []string  `json:"examples,omitempty"`

	Pattern string   `json:"pattern,omitempty"`
	Minimum *float64 `json:"minimum,omitempty"`
	Maximum *float64 `json:"maximum,omitempty"`

	// Editors show these in place of their own messages. Validators pass over them.
	Remedy        string `json:"errorMessage,omitempty"`
	PatternRemedy string `json:"patternErrorMessage,omitempty"`

	Items *node `json:"items,omitempty"`

	Properties    fields              `json:"properties,omitempty"`
	Others        *others             `json:"additionalProperties,omitempty"`
	Required      []string            `json:"required,omitempty"`
	Dependencies  map[string][]string `json:"dependencies,omitempty"`
	MinProperties int                 `json:"minProperties,omitempty"`
	MaxProperties int                 `json:"maxProperties,omitempty"`

	If    *node  `json:"if,omitempty"`
	Then  *node  `json:"then,omitempty"`
	Else  *node  `json:"else,omitempty"`
	AnyOf []node `json:"anyOf,omitempty"`
}

type fields map[string]node

// others is what a mapping's other keys may hold. Without a node, there may be none.
type others struct{ *node }

func (o others) MarshalJSON() ([]byte, error) {
	if o.node == nil {
		return []byte("false"), nil
	}
	return encode(o.node)
}

func (f fields) and(more fields) fields {
	all := maps.Clone(f)
	maps.Copy(all, more)
	return all
}

// described puts a field's meaning before what its form says of itself.
func (n node) described(about string) node {
	n.Description = strings.TrimSpace(about + " " + n.Description)
	return n
}

// orNull allows null, which the loader takes as leaving a field out.
func (n node) orNull() node {
	if n.Type != nil {
		n.Type = append(slices.Clone(n.Type), "null")
	}
	if n.Enum != nil {
		n.Enum = append(slices.Clone(n.Enum), nil)
	}
	return n
}

func object(about string, f fields, required ...string) node {
	n := node{Description: about, Type: []string{"object"}, Properties: fields{}, Others: &others{}, Required: required}
	for key, field := range f {
		if !slices.Contains(required, key) {
			field = field.orNull()
		}
		n.Properties[key] = field
	}
	return n
}

// mapping has keys of the user's choosing.
func mapping(about string, value node) node {
	return node{Description: about, Type: []string{"object"}, Others: &others{&value}}
}

func list(about string, item node) node {
	return node{Description: about, Type: []string{"array"}, Items: &item}
}

func oneOrList(about string, item node) node {
	n := item
	n.Type, n.Items = append(slices.Clone(item.Type), "array"), &item
	return n.described(about)
}

// text is any scalar, which the loader reads as it was written.
func text(about string, examples ...string) node {
	return node{Description: about, Type: []string{"string", "number", "boolean"}, Examples: examples}
}

func oneOf(about string, words ...string) node {
	n := node{Description: about, Type: []string{"string"}}
	for _, word := range words {
		n.Enum = append(n.Enum, &word)
	}
	return n
}

func flag(about string) node { return node{Description: about, Type: []string{"boolean"}} }

func number(about string, low, high float64) node {
	return node{Description: about, Type: []string{"number"}, Minimum: &low, Maximum: &high}
}

func whole(about string, low, high float64) node {
	return node{Description: about, Type: []string{"integer"}, Minimum: &low, Maximum: &high}
}

// written is a number, or text of one form.
func written(form, pattern string, examples ...string) node {
	return node{Description: form, Type: []string{"string", "number"}, Pattern: "^(0|" + pattern + ")$", PatternRemedy: form, Examples: examples}
}

// withUnit takes no bare number but 0. A maximum of 0 would do that too, with a baffling message.
func withUnit(form, pattern, example string) node {
	n := written(form, pattern, example)
	n.If, n.Else = &node{Minimum: new(0.0), Maximum: new(0.0)}, &node{Type: []string{"string"}, Remedy: form}
	return n
}

const (
	decimal         = `([0-9]+\.?[0-9]*|\.[0-9]+)`
	unit            = `([nuµμm]s|m|[Mm](sec|illiseconds?|ins?|inutes?)|[Ss](ecs?|econds?)?|[Hh](rs?|ours?)?|[Dd](ays?)?|[Ww](eeks?)?)`
	durationPattern = `(` + decimal + ` *` + unit + `( +(and )?)?)+`
	percentPattern  = `(100(\.0*)?|[0-9]{1,2}(\.[0-9]*)?|\.[0-9]+) *%`
)

func duration(about string) node {
	return withUnit("A duration, such as 90s, 1h30m or 3d.", durationPattern, "5m").described(about)
}

func distribution(about string) node {
	n := withUnit("A duration such as 90s, or {p50, p95}, {min, max} or {samples}.", durationPattern, "30s").described(about)
	spread := object("", fields{
		"p50":     duration("The median of a log-normal distribution."),
		"p95":     duration("Its 95th percentile."),
		"min":     duration("The low end of a uniform distribution."),
		"max":     duration("Its high end."),
		"samples": list("Measured times, each equally likely.", duration("")),
	})
	n.Type, n.Properties, n.Others, n.MinProperties = append(n.Type, "object"), spread.Properties, spread.Others, 1
	n.Dependencies = map[string][]string{"p50": {"p95"}, "p95": {"p50"}, "min": {"max"}, "max": {"min"}}
	return n
}

func percentage(about string) node {
	return withUnit("A percentage, such as 60%.", percentPattern, "60%").described(about)
}

func countOrPercentage(about string, low, high float64) node {
	n := written("A number such as 3, or a percentage such as 10%.", `[0-9]+|`+percentPattern, "10%")
	n.Type, n.Minimum, n.Maximum = []string{"string", "integer"}, &low, &high
	return n.described(about)
}

func quantity(about string) node {
	n := written("A quantity, such as 2, 500m or 16Gi.", `\+?`+decimal+`([eE][-+]?[0-9]+|[KMGTPE]i|[numkMGTPE])?`, "16Gi")
	n.Minimum = new(0.0)
	return n.described(about)
}

func target(about string) node {
	return text(about+" Written kind/name, or kind/namespace/name.", "deployment/web")
}
