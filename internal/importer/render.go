package importer

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"

	"github.com/driftsim/driftsim/models/cluster"
)

type scenario struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Name       string `json:"name,omitempty"`
	Start      string `json:"start,omitempty"`
	Cloud      struct {
		Zones         []zone         `json:"zones"`
		InstanceTypes []instanceType `json:"instanceTypes,omitempty"`
	} `json:"cloud"`
	Karpenter struct {
		FeatureGates map[string]bool `json:"featureGates"`
	} `json:"karpenter,omitzero"`
	Autoscaler struct {
		NodeGroups []*nodeGroup `json:"nodeGroups"`
	} `json:"clusterAutoscaler,omitzero"`
	Workloads []workloadEntry   `json:"workloads,omitempty"`
	Events    []json.RawMessage `json:"events,omitempty"`
	Nodes     []*nodeEntry      `json:"nodes"`
}

type zone struct {
	Name string `json:"name"`
	ID   string `json:"id"`
}

// MarshalJSON writes a zone whose ID is not known as its bare name.
func (z zone) MarshalJSON() ([]byte, error) {
	type plain zone
	if z.ID == "" {
		return json.Marshal(z.Name)
	}
	return json.Marshal(plain(z))
}

type workloadEntry struct {
	Target    string                 `json:"target"`
	RunTime   string                 `json:"runTime,omitempty"`
	Unhealthy map[cluster.Reason]int `json:"unhealthy,omitempty"`
}

type nodeEntry struct {
	NodePool     string                 `json:"nodePool,omitempty"`
	NodeGroup    string                 `json:"nodeGroup,omitempty"`
	InstanceType string                 `json:"instanceType,omitempty"`
	CapacityType string                 `json:"capacityType,omitempty"`
	Zone         string                 `json:"zone,omitempty"`
	Count        int                    `json:"count,omitempty"`
	Age          string                 `json:"age,omitempty"`
	Drifted      bool                   `json:"drifted,omitempty"`
	DoNotDisrupt bool                   `json:"doNotDisrupt,omitempty"`
	Cordoned     bool                   `json:"cordoned,omitempty"`
	Failed       cluster.NodeFailure    `json:"failed,omitempty"`
	Allocatable  corev1.ResourceList    `json:"allocatable,omitempty"`
	Labels       map[string]string      `json:"labels,omitempty"`
	Taints       []corev1.Taint         `json:"taints,omitempty"`
	Pods         map[string][]podsEntry `json:"pods,omitempty"`
}

type podsEntry struct {
	Ordinal *int   `json:"ordinal,omitempty"`
	Count   int    `json:"count,omitempty"`
	Age     string `json:"age"`
	Ready   *bool  `json:"ready,omitempty"`
}

// MarshalJSON writes one Ready pod without an ordinal as its bare age.
func (p podsEntry) MarshalJSON() ([]byte, error) {
	type plain podsEntry
	if p.Count == 1 {
		p.Count = 0
		if p.Ordinal == nil && p.Ready == nil {
			return json.Marshal(p.Age)
		}
	}
	return json.Marshal(plain(p))
}

type manifest struct {
	APIVersion string   `json:"apiVersion"`
	Kind       string   `json:"kind"`
	Metadata   metadata `json:"metadata"`
	Spec       any      `json:"spec,omitempty"` // of the kind's own type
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
	m.manifests = append(m.manifests, manifest{APIVersion: apiVersion, Kind: kind, Metadata: metadata{Name: name, Namespace: namespace}, Spec: spec})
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
	err := writeDocuments(&out, m.scenario, m.manifests)
	return out.Bytes(), err
}

func writeDocuments(out *bytes.Buffer, s scenario, manifests []manifest) error {
	err := writeYAML(out, s)
	for i := 0; err == nil && i < len(manifests); i++ {
		out.WriteString("---\n")
		err = writeYAML(out, manifests[i])
	}
	return err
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

// writeYAML goes by way of JSON, whose field names Kubernetes' types have.
func writeYAML(out *bytes.Buffer, value any) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	var document yaml.Node
	if err := yaml.Unmarshal(text, &document); err != nil {
		return err
	}
	restyle(document.Content[0])
	document.Content[0].Style = 0
	encoder := yaml.NewEncoder(out)
	encoder.SetIndent(2)
	return encoder.Encode(&document)
}

// oldBools are text in YAML 1.2, and yet true or false to kubectl.
var oldBools = []string{"y", "n", "yes", "no", "on", "off"}

// restyle drops what says nothing and puts what is short on one line. It returns that line's length.
func restyle(n *yaml.Node) (length int) {
	if n.Kind == yaml.ScalarNode {
		if !slices.Contains(oldBools, strings.ToLower(n.Value)) {
			n.Style = 0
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
	if length > lineWidth {
		n.Style = 0
	}
	return length
}
