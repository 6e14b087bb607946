package document

import (
	"cmp"
	"encoding/json"
	"slices"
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

	Properties    map[string]node     `json:"properties,omitempty"`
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

// others is what a mapping's other keys may hold. Without a node, there may be none.
type others struct{ *node }

func (o others) MarshalJSON() ([]byte, error) {
	if o.node == nil {
		return []byte("false"), nil
	}
	return json.Marshal(o.node)
}

// or also allows the mapping or the list that the other describes.
func (n node) or(other node) node {
	if other.Type == nil {
		return n
	}
	if other.Properties == nil && other.Items == nil { // it is the single value, so the two change places
		n, other = other, n
	}
	n.Type, n.Items = slices.Concat(n.Type, other.Type), cmp.Or(n.Items, other.Items)
	n.Properties, n.Others, n.Required = other.Properties, other.Others, other.Required
	return n
}

// orNull allows null, which is the same as leaving a field out.
func (n node) orNull() node {
	if n.Type != nil {
		n.Type = append(slices.Clone(n.Type), "null")
	}
	if n.Enum != nil {
		n.Enum = append(slices.Clone(n.Enum), nil)
	}
	return n
}

// text is any single value, which is read as it was written.
func text() node { return node{Type: []string{"string", "number", "boolean"}} }

func oneOf(words []string) node {
	n := node{Type: []string{"string"}}
	for _, word := range words {
		n.Enum = append(n.Enum, &word)
	}
	return n
}

// written is a number, or text of one form.
func written(form, pattern string, examples ...string) node {
	return node{
		Description:   form,
		Type:          []string{"string", "number"},
		Pattern:       "^(0|" + pattern + ")$",
		PatternRemedy: form,
		Examples:      examples,
	}
}

// withUnit takes no bare number but 0. A maximum of 0 would do that too, with a baffling message.
func withUnit(form, pattern, example string) node {
	n := written(form, pattern, example)
	n.If, n.Else = &node{Minimum: new(0.0), Maximum: new(0.0)}, &node{Type: []string{"string"}, Remedy: form}
	return n
}

func countOrPercentage(percentage string, low, high float64) node {
	n := written("A number such as 3, or a percentage such as 10%.", `[0-9]+|`+percentage, "10%")
	n.Type, n.Minimum, n.Maximum = []string{"string", "integer"}, &low, &high
	return n
}

const (
	decimal         = `([0-9]+\.?[0-9]*|\.[0-9]+)`
	unit            = `([nuµμm]s|m|[Mm](sec|illiseconds?|ins?|inutes?)|[Ss](ecs?|econds?)?|[Hh](rs?|ours?)?|[Dd](ays?)?|[Ww](eeks?)?)`
	durationPattern = `(` + decimal + ` *` + unit + `( +(and )?)?)+`
	percentPattern  = `(100(\.0*)?|[0-9]{1,2}(\.[0-9]*)?|\.[0-9]+) *%`
)
