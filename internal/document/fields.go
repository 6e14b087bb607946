package document

import (
	"embed"
	"go/ast"
	"go/parser"
	"go/token"
	"reflect"
	"slices"
	"strings"
	"sync"
)

// field is what the tags say of one field of a section. The package's comment explains them.
type field struct {
	index                   []int
	typ                     reflect.Type
	name                    string // "Type.Field", as it is declared
	key, need, fallback, or string
	low, high               string
	enum                    []string
	form, merge             string
}

var fieldCache sync.Map // reflect.Type -> []field

// fieldsOf lists a section's fields in the order declared, with those of embedded structs in their place.
func fieldsOf(section reflect.Type) (fields []field) {
	if cached, ok := fieldCache.Load(section); ok {
		return cached.([]field)
	}
	for declared := range section.Fields() {
		if declared.Anonymous {
			for _, inner := range fieldsOf(declared.Type) {
				inner.index = slices.Concat(declared.Index, inner.index)
				fields = append(fields, inner)
			}
			continue
		}
		tag := declared.Tag
		f := field{
			index: declared.Index, typ: declared.Type, name: section.Name() + "." + declared.Name,
			key: tag.Get("key"), need: tag.Get("need"), fallback: tag.Get("default"), or: tag.Get("or"),
			enum: strings.FieldsFunc(tag.Get("enum"), func(r rune) bool { return r == ',' }),
			form: tag.Get("form"), merge: tag.Get("merge"),
		}
		f.low, f.high, _ = strings.Cut(tag.Get("range"), "..")
		if declared.IsExported() {
			fields = append(fields, f)
		}
	}
	fieldCache.Store(section, fields)
	return fields
}

func keysOf(fields []field) (keys []string) {
	for _, f := range fields {
		if f.key != "" {
			keys = append(keys, f.key)
		}
	}
	return keys
}

func shapeOf(t reflect.Type) shape {
	if generic, ok := reflect.Zero(t).Interface().(interface{ shape() shape }); ok {
		return generic.shape()
	}
	return sectionShape
}

// Each of the generic types has its content after its Source.
const contentIndex, keysIndex = 1, 2

// inner describes what a pointer points to, what a Field holds, or one item of a List or a Map.
func (f field) inner() field {
	if f.typ.Kind() == reflect.Pointer {
		f.typ = f.typ.Elem()
		return f
	}
	container := shapeOf(f.typ)
	f.typ, f.fallback, f.form = f.typ.Field(contentIndex).Type, "", ""
	if container != fieldShape {
		f.typ = f.typ.Elem()
	}
	if container == mapShape {
		f.enum = nil // it was for the keys
	}
	return f
}

//go:embed scenario.go cloud.go karpenter.go autoscaler.go nodes.go events.go distribution.go
var declarations embed.FS

// comments gives the comment of each field, by its name.
var comments = sync.OnceValue(func() map[string]string {
	byName := map[string]string{}
	files, _ := declarations.ReadDir(".") // embedded files can always be read
	for _, file := range files {
		text, _ := declarations.ReadFile(file.Name())
		parsed, err := parser.ParseFile(token.NewFileSet(), file.Name(), text, parser.ParseComments)
		if err != nil {
			panic(err) // it has compiled
		}
		section := ""
		for n := range ast.Preorder(parsed) {
			if declared, ok := n.(*ast.TypeSpec); ok {
				section = declared.Name.Name
			}
			if declared, ok := n.(*ast.Field); ok && declared.Doc != nil {
				byName[section+"."+declared.Names[0].Name] = strings.Join(strings.Fields(declared.Doc.Text()), " ")
			}
		}
	}
	return byName
})

// meaning returns the field's comment, and its default apart from that.
func (f field) meaning() (about, fallback string) {
	about, fallback, inWords := strings.Cut(comments()[f.name], " Default: ")
	if inWords {
		return about, strings.TrimSuffix(fallback, ".")
	}
	return about, f.fallback
}
