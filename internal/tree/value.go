package tree

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/internal/units"
)

// Value is a node being read. A method that finds the wrong thing records a
// fault and returns a zero value, so that one pass finds many faults. An absent
// value is Null, placed at the nearest thing that was written.
type Value struct {
	*Node
	Path string

	faults *Faults
	failed map[string]bool // by path: only a field's first fault is worth reading
}

// Read starts reading at a node. Path is how faults name it; "" for a document.
func Read(n *Node, path string, faults *Faults) Value {
	return Value{Node: n, Path: path, faults: faults, failed: map[string]bool{}}
}

// Faults is where the value's faults go.
func (v Value) Faults() *Faults { return v.faults }

// confidential matches the fields that are read, yet may hold a password or a token.
var confidential = regexp.MustCompile(`\.(exec|httpHeaders|httpGet\.path|userData)\b`)

// Fail records a fault in the value. The message is "cause; remedy".
func (v Value) Fail(format string, args ...any) {
	if v.failed[v.Path] {
		return
	}
	v.failed[v.Path] = true
	message := fmt.Sprintf(format, args...)
	if v.Given() && confidential.MatchString(v.Path) {
		message = "is misspelt or of the wrong type, and is not shown since it may be secret; " +
			"check its key and indentation, and quote numbers"
	} else if remedy := Unfilled(v.Text); remedy != "" {
		cause, _, _ := strings.Cut(message, "; ")
		message = cause + "; " + remedy
	}
	v.faults.Add(v.Place, v.Path, "%s", message)
}

// Given reports whether the value is present and not null.
func (v Value) Given() bool { return v.Kind != Null }

func (v Value) child(n *Node, path string) Value {
	if n == nil {
		n = &Node{Place: v.Place}
	}
	v.Node, v.Path = n, path
	return v
}

// Get follows keys through mappings.
func (v Value) Get(keys ...string) Value {
	for _, key := range keys {
		v = v.child(v.Child(key), joinKey(v.Path, key))
	}
	return v
}

// Index returns an entry of a list.
func (v Value) Index(i int) Value {
	if v.Kind != List || i >= len(v.Items) {
		return v.child(nil, joinIndex(v.Path, i))
	}
	return v.child(v.Items[i], joinIndex(v.Path, i))
}

// At follows a path as Kubernetes' validators write them, as far as it leads.
func (v Value) At(path string) Value {
	steps, _ := ParsePath(path) // the steps before a fault still give the nearest line
	return v.Follow(steps)
}

// Follow returns the value that a path leads to.
func (v Value) Follow(steps Path) Value {
	for _, step := range steps {
		if step.Key == "" {
			v = v.Index(step.Index)
		} else {
			v = v.Get(step.Key)
		}
	}
	return v
}

// Need returns the value of a key that must be given.
func (v Value) Need(key, example string) Value {
	child := v.Get(key)
	if !child.Given() {
		child.Fail("missing; add it, as in `%s: %s`", key, example)
	}
	return child
}

// Mapping reports whether the value is a mapping or null.
func (v Value) Mapping() bool {
	if v.Kind != Map && v.Given() {
		v.Fail("is %s where a mapping belongs; write `key: value` pairs, with a space after each colon", v.shape())
		return false
	}
	return true
}

// Fields is Mapping, and also refuses keys other than the given ones.
func (v Value) Fields(known ...string) bool {
	for _, key := range v.Keys {
		if !slices.Contains(known, key) {
			v.unknownKey(key, known)
		}
	}
	return v.Mapping()
}

func (v Value) unknownKey(key string, known []string) {
	remedy := Suggest(key, known)
	if name, _, joined := strings.Cut(key, ":"); joined && slices.Contains(known, name) {
		remedy = "put a space after the colon"
	}
	v.Get(key).Fail("unknown field; %s", remedy)
	if meant := Nearest(key, known); meant != "" && v.Child(meant) == nil {
		v.failed[joinKey(v.Path, meant)] = true // that it is missing goes without saying
	}
}

// List returns the entries of a list, or none for null.
func (v Value) List() []Value {
	if v.Kind != List {
		if v.Given() {
			v.Fail("is %s where a list belongs; put it in [brackets], or start each entry with a dash", v.shape())
		}
		return nil
	}
	return lo.Times(len(v.Items), v.Index)
}

var spacedPercent = regexp.MustCompile(`^([\d.]+)[\s\p{Zs}]+%$`)

// Word returns any scalar as written, but 10 % as 10%, or "" for null.
func (v Value) Word() string {
	switch {
	case v.Kind == Null:
		return ""
	case v.Kind == List || v.Kind == Map:
		v.Fail("is %s; give a single value", v.describe())
	case v.Text == "":
		v.Fail("is empty; give a value or remove the field")
	case strings.HasSuffix(v.Text, "%"):
		return spacedPercent.ReplaceAllString(v.Text, "$1%")
	}
	return v.Text
}

// OneOf returns one of the choices, or "" for null.
func (v Value) OneOf(choices ...string) string {
	word := v.Word()
	if word != "" && !slices.Contains(choices, word) {
		v.Fail("%q is not known; %s", word, Suggest(word, choices))
		return ""
	}
	return word
}

// Bool returns true or false, also in the older spellings that kubectl takes. Null is false.
func (v Value) Bool() bool {
	switch strings.ToLower(v.Word()) {
	case "true", "yes", "on":
		return true
	case "false", "no", "off", "":
	default:
		v.Fail("is %s; write true or false", v.describe())
	}
	return false
}

// Int returns a whole number from low to high, or fallback for null.
func (v Value) Int(low, high, fallback int64) int64 {
	if !v.Given() {
		return fallback
	}
	// Reading the text keeps 010 from being taken as octal.
	n, err := strconv.ParseInt(v.Word(), 10, 64)
	if err != nil {
		n, err = strconv.ParseInt(v.literal, 10, 64)
	}
	if err != nil || n < low || n > high {
		v.Fail("is %s; give a whole number from %d to %d", v.describe(), low, high)
		return fallback
	}
	return n
}

// Float returns a finite number, or 0 for null.
func (v Value) Float() float64 {
	if !v.Given() {
		return 0
	}
	n, err := strconv.ParseFloat(v.Word(), 64)
	if err != nil || math.IsInf(n, 0) || math.IsNaN(n) {
		v.Fail("is %s; give a plain number such as 0.25", v.describe())
		return 0
	}
	return n
}

// Share returns a percentage from 0% to 100% as a fraction. A bare number other
// than 0 is refused, since 0.5 may mean a half or half a percent.
func (v Value) Share() float64 {
	number, isPercentage := strings.CutSuffix(v.Word(), "%")
	percent, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if inRange := percent >= 0 && percent <= 100; err != nil || !inRange || !isPercentage && percent != 0 {
		v.Fail("%q is not a percentage up to 100; write one such as 60%%", v.Text)
		return 0
	}
	return percent / 100
}

// shape does not quote a value that is out of place, which may be an argument or a secret that slipped a level.
func (n *Node) shape() string {
	if n.Kind == List || n.Kind == Map {
		return n.describe()
	}
	return "a single value"
}

func (n *Node) describe() string {
	switch n.Kind {
	case Null:
		return "empty"
	case List:
		return "a list"
	case Map:
		return "a mapping"
	case String:
		return fmt.Sprintf("%.60q", n.Text)
	default:
		return n.Text
	}
}

// Duration returns a duration, or fallback for null.
func (v Value) Duration(fallback time.Duration) time.Duration {
	if !v.Given() {
		return fallback
	}
	d, err := units.ParseDuration(v.Word())
	if err != nil {
		v.Fail("%v", err)
		return fallback
	}
	return d
}
