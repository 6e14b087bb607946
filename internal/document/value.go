package document

import "github.com/driftsim/driftsim/internal/tree"

// Source is where a part of a Scenario was written. Every part embeds one, so that a fault found
// long after decoding still names its file, line and field.
type Source struct {
	at  tree.Value
	set bool // by the program, for writing
}

// Given reports whether the part was written, and is not null.
func (s Source) Given() bool { return s.set || s.at.Node != nil && s.at.Given() }

// Fail records a fault in the part. The message is "cause; remedy".
func (s Source) Fail(format string, args ...any) { s.at.Fail(format, args...) }

// Text is a single value as it was written.
func (s Source) Text() string { return s.at.Text }

// Written is the part as YAML.
func (s Source) Written() tree.Value { return s.at }

func (s *Source) source() *Source { return s }

// Field is a single value. One that is not given holds its default, or else zero.
type Field[T any] struct {
	Source
	Value T
}

// Of is a field to be written.
func Of[T any](value T) Field[T] { return Field[T]{Source{set: true}, value} }

// UnlessZero is a field that is written only if it says something.
func UnlessZero[T comparable](value T) Field[T] {
	var zero T
	return Field[T]{Source{set: value != zero}, value}
}

// Or returns the value if it is given, and otherwise the fallback.
func (f Field[T]) Or(fallback T) T {
	if f.Given() {
		return f.Value
	}
	return fallback
}

// Pointer is nil if the value is not given.
func (f Field[T]) Pointer() *T {
	if f.Given() {
		return &f.Value
	}
	return nil
}

// List is a sequence.
type List[T any] struct {
	Source
	Items []T
}

// Add appends an item, for writing.
func (l *List[T]) Add(item T) { l.Items = append(l.Items, item) }

// Map is a mapping whose keys the user chooses. Keys and Items are in step, in the order written.
type Map[T any] struct {
	Source
	Items []T
	Keys  []string
}

// Add appends an entry, for writing.
func (m *Map[T]) Add(key string, item T) {
	m.Keys, m.Items = append(m.Keys, key), append(m.Items, item)
}

// Raw is YAML that something else reads, such as a manifest.
type Raw struct{ Source }

// shape tells these generic types apart, which reflection cannot do by name.
type shape int

const (
	sectionShape shape = iota // a struct of tagged fields
	fieldShape
	listShape
	mapShape
	rawShape
)

func (Field[T]) shape() shape { return fieldShape }
func (List[T]) shape() shape  { return listShape }
func (Map[T]) shape() shape   { return mapShape }
func (Raw) shape() shape      { return rawShape }
