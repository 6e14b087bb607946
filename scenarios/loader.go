package scenarios

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"sync"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/driftsim/driftsim/internal/dump"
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

// Load reads any mix of files, folders, "-" for standard input, and names of
// [Examples]. A path that exists wins over an example. Folders are searched
// through for .yaml, .yml and .json files that are not hidden, and a file that
// is reached twice counts once.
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
	if l.Stdin == nil {
		l.Stdin = os.Stdin
	}
	piped := sync.OnceValues(func() ([]byte, error) { return io.ReadAll(io.LimitReader(l.Stdin, maxFileBytes+1)) })
	return loadWithVars(vars, func(vars map[string]string) (*Scenario, error) {
		var text []byte
		for _, input := range inputs {
			if input == "-" {
				if text, err = piped(); err != nil {
					return nil, &Error{File: "stdin", Message: err.Error()}
				}
			}
		}
		return load(l, bytes.NewReader(text), vars, inputs)
	})
}
