package scenarios

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/driftsim/driftsim/internal/dump"
	"github.com/driftsim/driftsim/internal/manifest"
	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/scenarios/internal/gather"
	"github.com/driftsim/driftsim/scenarios/internal/resolve"
)

// Loader says how inputs are read. The zero value reads them as they are.
type Loader struct {
	// Stdin is what the input "-" reads. If it is nil, that is the process's standard input.
	Stdin io.Reader
	// Vars are values for placeholders, each as "NAME=VALUE". They replace ${NAME}, $NAME and <<NAME>>
	// in the text of every file. The environment is never read.
	Vars []string
	// Namespace is the namespace of manifests that name none. If it is empty, that is "default".
	Namespace string
	// Cluster, if set, is imported, and the inputs are laid over it. It is for the driftsim command,
	// and is not part of the public API.
	Cluster *dump.Cluster
	// ClusterName names Cluster in messages, and names the scenario unless a Scenario document does.
	ClusterName string
}

// Load reads the inputs with the zero [Loader].
func Load(inputs ...string) (*Scenario, error) { return Loader{}.Load(inputs...) }

// Load reads any mix of files, folders, kustomize trees, dumps of a cluster, "-" for standard input,
// and names of [Examples]. A path that exists wins over an example. docs/cluster.md says how folders
// are searched, and docs/scenario.md how several Scenario documents merge.
func (l Loader) Load(inputs ...string) (*Scenario, error) {
	if len(inputs) == 0 && l.Cluster == nil {
		return nil, &Error{Message: "there is no input; name a file, a folder, - or an example"}
	}
	if l.Namespace != "" && len(validation.IsDNS1123Label(l.Namespace)) > 0 {
		const message = "--namespace %.70q is not a valid namespace; use at most 63 lower-case letters, digits and dashes"
		return nil, &Error{Message: fmt.Sprintf(message, l.Namespace)}
	}
	vars, err := parseVars(l.Vars)
	if err != nil {
		return nil, err
	}
	reader := l.reader()
	defer reader.Close()
	first := l.ClusterName
	name := first
	if l.Cluster == nil {
		first = inputs[0]
		if first == "-" {
			first = "stdin"
		}
		name = stem(first)
	}
	return loadWithVars(vars, func(vars tree.Vars) (*Scenario, error) {
		return build(reader.Read(inputs, vars), cmp.Or(name, "cluster"), first)
	})
}

func (l Loader) reader() *gather.Reader {
	reader := &gather.Reader{Stdin: l.Stdin, Cluster: l.Cluster, ClusterName: cmp.Or(l.ClusterName, "the cluster")}
	if l.Stdin == nil {
		reader.Stdin = os.Stdin
	}
	if l.Namespace != metav1.NamespaceDefault {
		reader.Namespace = l.Namespace
	}
	for _, example := range Examples() {
		reader.Examples = append(reader.Examples, gather.Example{Name: example.Name, Text: example.Text})
	}
	return reader
}

// Parse reads one file's text. The name is for errors, and is the path that the
// Scenario's `manifests` are relative to.
func Parse(name string, text []byte) (*Scenario, error) {
	reader := &gather.Reader{}
	defer reader.Close()
	return build(reader.ReadText(name, text), stem(name), name)
}

// stem is a path's last name without its extension.
func stem(path string) string {
	if absolute, err := filepath.Abs(path); err == nil { // gives "." a name
		path = absolute
	}
	return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
}

// build decodes and resolves documents. The name and the first input stand in where no Scenario is written.
func build(found *gather.Documents, name, first string) (*Scenario, error) {
	faults := &found.Faults
	input := resolve.Input{
		Name: name, Origin: tree.Place{File: first},
		Namespace: found.Namespace, Replaced: found.Replaced, Warnings: found.Warnings,
	}
	if len(found.Scenarios) > 0 && !found.Imported {
		input.Name, input.Origin = stem(found.Scenarios[0].File), found.Scenarios[0].Place
	}
	input = input.WithScenarios(found.Scenarios)
	read := &origin{files: found.Files}
	for _, document := range found.Manifests {
		v := tree.Read(document, "", faults)
		switch role := manifest.Classify(v); role {
		case manifest.Modelled:
			if o := manifest.Decode(v); o != nil {
				input.Objects = append(input.Objects, o)
				read.manifests = append(read.manifests, found.Written(document, o))
			}
		case manifest.LeftOut, manifest.Skipped:
			input.Unused = append(input.Unused, manifest.Unused(v, role))
		case manifest.Experiment, manifest.Refused:
		}
	}
	input.Objects = manifest.MoveKubelets(input.Objects, faults)
	if faults.Len() == 0 {
		input = input.With(nil, faults) // applies the first variants
	}
	s := &Scenario{input: input, origin: read}
	if faults.Len() == 0 {
		s.spec = input.Resolve(faults)
	}
	if faults.Len() == 0 {
		input.CheckAxes(faults)
	}
	if faults.Len() > 0 {
		return nil, errors.Join(joined(*faults), joined(found.Hints()))
	}
	return s, nil
}
