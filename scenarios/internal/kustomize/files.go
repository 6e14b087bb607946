package kustomize

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/driftsim/driftsim/internal/tree"
)

// file is one that kustomize has read.
type file struct {
	path      string
	text      []byte // as kustomize gets it
	documents []*tree.Node
	// A kustomization has its one document here as well.
	kustomization *tree.Node
}

var (
	errNotAFile = errors.New("it is not a file")
	errRefused  = errors.New("a fault has been recorded")
)

func readText(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errNotAFile
	case info.Size() > tree.MaxFileBytes:
		return nil, fmt.Errorf("it is larger than the limit of %d MiB", tree.MaxFileBytes>>20)
	}
	text, err := os.ReadFile(path)
	return tree.UTF8(text), err
}

// ReadFile is how kustomize reads every local file. After a fault it gets no more.
func (b *build) ReadFile(path string) ([]byte, error) {
	if b.faults.Len() > 0 {
		return nil, errRefused
	}
	if known := b.files[path]; known != nil && known.text != nil {
		return known.text, nil
	}
	text, err := readText(path)
	if errors.Is(err, os.ErrNotExist) || errors.Is(err, errNotAFile) {
		return nil, err // kustomize tries several names, and tries a folder as a file first
	}
	name := b.shown(path)
	if err != nil {
		b.faults.Add(tree.Place{File: name}, "", "cannot be read: %v; check the file and its permissions", err)
		return nil, errRefused
	}
	f := &file{path: path}
	b.files[path], b.order = f, append(b.order, f)
	// A kustomization may be a link to a file of another name, and is checked all the same.
	folder := b.kustomizes[path]
	if folder != "" || !b.data[path] {
		f.documents = tree.Parse(name, text, b.vars, &b.faults)
		text = b.vars.Fill(text)
	}
	if folder != "" && b.faults.Len() == 0 {
		text = b.admit(f, folder, text)
	}
	if b.faults.Len() > 0 {
		return nil, errRefused
	}
	f.text = text
	return text, nil
}

// CleanedAbs is how kustomize resolves each path just before it reads it.
func (b *build) CleanedAbs(path string) (filesys.ConfirmedDir, string, error) {
	folder, name, err := b.FileSystem.CleanedAbs(path)
	if err == nil && name != "" && slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(path)) {
		resolved := folder.Join(name)
		if b.kustomizes[resolved] != filepath.Dir(path) {
			delete(b.files, resolved) // it has not been checked for this folder
		}
		b.kustomizes[resolved] = filepath.Dir(path)
	}
	return folder, name, err
}

// generatorData matches the fields whose text may be secret.
var generatorData = regexp.MustCompile(`(?i)^(secret|configMap)Generator(\[\d+\])?`)

// admit checks a kustomization, and returns the text that kustomize is to have in its place.
func (b *build) admit(f *file, folder string, text []byte) []byte {
	if len(f.documents) == 0 {
		b.faults.Add(tree.Place{File: b.shown(f.path)}, "", "is empty; list the tree's manifests under `resources`")
		return nil
	}
	v := tree.Read(f.documents[0], "", &b.faults)
	if strings.HasPrefix(v.Get("apiVersion").Text, "kustomize.toolkit.fluxcd.io/") {
		return text // a manifest of Flux's, which kustomize does not take for a kustomization
	}
	if len(f.documents) > 1 {
		b.faults.Add(f.documents[1].Place, "", "kustomize would ignore this second document; move it to a file of its own")
	}
	for _, key := range []string{"helmCharts", "helmChartInflationGenerator"} {
		if len(v.Get(key).Items) > 0 {
			b.refuseHelm(v.Get(key))
		}
	}
	if b.faults.Len() > 0 {
		return nil
	}
	k, conformed := b.decode(v)
	if b.faults.Len() > 0 {
		return nil
	}
	// What is checked is just what kustomize gets, however the keys were spelt.
	f.kustomization = tree.FromJSON(conformed, v.Node)
	v = tree.Read(f.kustomization, "", &b.faults)
	b.checkPaths(v, folder)
	for _, key := range []string{"generators", "transformers", "validators"} {
		for _, entry := range v.Get(key).List() {
			b.checkPlugins(entry, folder)
		}
	}
	b.hasSchema = b.hasSchema || len(k.OpenAPI) > 0
	return modernized(k)
}

// decode also returns the kustomization as JSON, with each key in its usual letter case.
func (b *build) decode(v tree.Value) (k types.Kustomization, text []byte) {
	shape := tree.Shape{AnyCase: true, Ignore: func(reflect.Type, string) bool { return false }}
	text = shape.Conform(v, reflect.TypeOf(k))
	for i, fault := range b.faults.List {
		if field := generatorData.FindString(fault.Field); field != "" {
			b.faults.List[i].Field = field
			b.faults.List[i].Message = "has a misspelt field or a value of the wrong type, which is not shown since it " +
				"may be secret; check this line, and write each literal as KEY=VALUE"
		}
	}
	if b.faults.Len() > 0 {
		return k, nil
	}
	if err := json.Unmarshal(text, &k); err != nil {
		v.Fail("is not a kustomization; write `key: value` pairs, such as `resources: [deployment.yaml]`")
	}
	k.FixKustomization()
	for _, problem := range k.EnforceFields() {
		field, _, _ := strings.Cut(problem, " ")
		v.Get(field).Fail("%s; correct it", problem)
	}
	return k, text
}

// modernized asks for each object's origin. It also spares the user kustomize's remark on commonLabels,
// by writing them in the newer form that means just the same. Patches in the older
// fields are applied in another order than `patches`, and `vars` has no newer form, so their remarks stay.
//
//nolint:staticcheck // The deprecated field is read so that it can be replaced.
func modernized(k types.Kustomization) []byte {
	k.BuildMetadata = append(k.BuildMetadata, types.OriginAnnotations)
	if len(k.CommonLabels) > 0 {
		k.Labels = append(k.Labels, types.Label{Pairs: k.CommonLabels, IncludeSelectors: true})
	}
	k.CommonLabels = nil
	return lo.Must(json.Marshal(k)) // it was decoded from JSON
}
