package importer

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
	nodev1 "k8s.io/api/node/v1"

	"github.com/driftsim/driftsim/internal/document"
)

// object is a manifest to be written.
type object struct {
	APIVersion string       `json:"apiVersion"`
	Kind       string       `json:"kind"`
	Metadata   metadata     `json:"metadata"`
	Spec       any          `json:"spec,omitempty"` // of the kind's own type
	Status     *classStatus `json:"status,omitempty"`
	// These two are a PriorityClass's.
	Value            *int32 `json:"value,omitempty"`
	PreemptionPolicy string `json:"preemptionPolicy,omitempty"`
	// These two are a StorageClass's.
	Provisioner       string `json:"provisioner,omitempty"`
	VolumeBindingMode string `json:"volumeBindingMode,omitempty"`
	// These three are a RuntimeClass's.
	Handler    string             `json:"handler,omitempty"`
	Overhead   *nodev1.Overhead   `json:"overhead,omitempty"`
	Scheduling *nodev1.Scheduling `json:"scheduling,omitempty"`
}

type metadata struct {
	Name        string            `json:"name"`
	Namespace   string            `json:"namespace,omitempty"`
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

func (m *importer) write(apiVersion, kind, namespace, name string, spec any) {
	m.manifests = append(
		m.manifests,
		object{APIVersion: apiVersion, Kind: kind, Metadata: metadata{Name: name, Namespace: namespace}, Spec: spec},
	)
}

const lineWidth = 100

const preface = `Imported from a cluster. Its objects do not say how long things take, so add cloud.latency and ` +
	`workloads[].startup, which "driftsim calibrate" can fit.`

func (m *importer) render() ([]byte, error) {
	var out bytes.Buffer
	comment(&out, "#", preface)
	for _, note := range m.notesFrom(harmless) {
		comment(&out, "# -", note.Sentence(len(note.Subjects)))
	}
	documents := []*yaml.Node{document.Encode(&m.scenario)}
	for _, o := range m.manifests {
		// Kubernetes' types have their field names as JSON, which is YAML too.
		var parsed yaml.Node
		if err := yaml.Unmarshal(o.json(), &parsed); err != nil {
			return nil, err
		}
		documents = append(documents, parsed.Content[0])
	}
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	for _, root := range documents {
		restyle(root)
		root.Style = 0
		if err := encoder.Encode(root); err != nil {
			return nil, err
		}
	}
	return out.Bytes(), nil
}

func (o object) json() []byte {
	text, _ := json.Marshal(o) // plain data
	return text
}

// comment wraps text, and keeps a name in it from ending the comment.
func comment(out *bytes.Buffer, lead, text string) {
	line := lead
	for _, word := range strings.FieldsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' }) {
		if len(line)+len(word) >= lineWidth && len(line) > len(lead) {
			out.WriteString(line + "\n")
			line = "#" + strings.Repeat(" ", len(lead)-1)
		}
		line += " " + word
	}
	out.WriteString(line + "\n")
}

// oldBools are text in YAML 1.2, and yet true or false to kubectl.
var oldBools = []string{"y", "n", "yes", "no", "on", "off"}

// restyle drops what says nothing and puts what is short on one line. It returns that line's length.
func restyle(n *yaml.Node) (length int) {
	if n.Kind == yaml.ScalarNode {
		n.Style = 0
		if slices.Contains(oldBools, strings.ToLower(n.Value)) {
			n.Style = yaml.DoubleQuotedStyle
		}
		return len(n.Value)
	}
	for i := len(n.Content) - 2; n.Kind == yaml.MappingNode && i >= 0; i -= 2 {
		key, value := n.Content[i].Value, n.Content[i+1]
		if value.Tag == "!!null" || value.Kind == yaml.MappingNode && len(value.Content) == 0 && (key == "resources" || key == "metadata") {
			n.Content = slices.Delete(n.Content, i, i+2)
		}
	}
	for _, child := range n.Content {
		length += restyle(child) + 2
	}
	n.Style = yaml.FlowStyle
	if length > lineWidth {
		n.Style = 0
	}
	return length
}
