// Package importer turns a dump of a cluster into a scenario that starts where the
// cluster stands. docs/import.md says what it keeps and what it approximates.
package importer

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/internal/dump"
)

// Options are what a dump cannot say.
type Options struct {
	Name string
	Now  time.Time // what ages are counted to; zero for the last time in the dump
}

// Result is a scenario's text, which starts with its notes as comments.
type Result struct {
	Text  []byte
	Notes []Note
}

// Note is one kind of thing that was left out or approximated.
type Note struct {
	Text     string
	Subjects []string // sorted
}

// Sentence names at most so many subjects.
func (n Note) Sentence(most int) string {
	switch more := len(n.Subjects) - most; {
	case len(n.Subjects) == 0:
		return n.Text + "."
	case more > 0:
		return fmt.Sprintf("%s: %s and %d more.", n.Text, strings.Join(n.Subjects[:most], ", "), more)
	}
	return n.Text + ": " + strings.Join(n.Subjects, ", ") + "."
}

type importer struct {
	*dump.Cluster
	now      time.Time
	scenario scenario

	pools                map[string]*pool
	nodes                []*node
	nodeNamed            map[string]*node
	podsOn               map[string][]*corev1.Pod // the live ones, by node name
	fargate              map[string]bool          // node names
	zoneOfID, zoneOfNode map[string]string
	pdbs                 map[string][]*pdb // by namespace
	scalers              []scaler
	workloads            []*workload
	// podKeys and nodeKeys are the label keys that something selects pods and nodes by.
	podKeys, nodeKeys map[string]bool

	manifests []manifest
	notes     []Note
	fault     error
}

// Import gives the same text for the same objects, in whatever order they came.
func Import(c *dump.Cluster, opts Options) (*Result, error) {
	m := &importer{
		Cluster: c, now: c.Latest, scenario: scenario{APIVersion: "driftsim/v1", Kind: "Scenario", Name: opts.Name},
		pools: map[string]*pool{}, nodeNamed: map[string]*node{}, podsOn: map[string][]*corev1.Pod{}, fargate: map[string]bool{},
		zoneOfID: map[string]string{}, zoneOfNode: map[string]string{}, pdbs: map[string][]*pdb{}, podKeys: map[string]bool{}, nodeKeys: map[string]bool{},
	}
	if len(c.Nodes) == 0 {
		return nil, errors.New("the dump holds no Nodes; make it with\n  " + Command)
	}
	if !opts.Now.IsZero() {
		if m.now = opts.Now.UTC().Truncate(time.Second); m.now.Before(c.Latest) {
			return nil, fmt.Errorf("--now is before %s, when something in the dump happened; give that time or a later one", c.Latest.Format(time.RFC3339))
		}
	}
	if !m.now.IsZero() {
		m.scenario.Start = m.now.Format(time.RFC3339)
	}
	for _, step := range []func(){
		m.noteKinds, m.readZones, m.readPools, m.readNodes, m.readPDBs, m.readWorkloads, m.placePods,
		m.writeNodes, m.writePriorities, m.writeWorkloads, m.writePDBs, m.writeHPAs, m.writeNamespaces,
	} {
		if step(); m.fault != nil {
			return nil, m.fault
		}
	}
	for i := range m.notes {
		slices.Sort(m.notes[i].Subjects)
		m.notes[i].Subjects = slices.Compact(m.notes[i].Subjects)
	}
	text, err := m.render()
	return &Result{text, m.notes}, err
}

// Command makes a dump.
const Command = "kubectl get nodes,nodeclaims,nodepools,ec2nodeclasses,pods,deployments,replicasets,statefulsets,daemonsets,jobs,pdb,hpa -A -o yaml"

func (m *importer) note(text string, subjects ...string) {
	i := slices.IndexFunc(m.notes, func(n Note) bool { return n.Text == text })
	if i < 0 {
		i, m.notes = len(m.notes), append(m.notes, Note{Text: text})
	}
	m.notes[i].Subjects = append(m.notes[i].Subjects, subjects...)
}

func (m *importer) fail(err error) {
	if m.fault == nil {
		m.fault = err
	}
}

// specOf decodes an object's spec. After a fault the result is incomplete.
func specOf[T any](m *importer, o *dump.Object) (spec T) {
	m.fail(o.Decode(o.Spec, &spec))
	return spec
}

func sortedKeys[V any](set map[string]V) []string { return slices.Sorted(maps.Keys(set)) }

var kindsRead = []string{
	"NodePool", "EC2NodeClass", "NodeClass", "Deployment", "ReplicaSet", "StatefulSet", "DaemonSet", "Job", "PodDisruptionBudget",
	"HorizontalPodAutoscaler", "PriorityClass", "Namespace", "PersistentVolume", "PersistentVolumeClaim",
}

func (m *importer) noteKinds() {
	for _, warning := range m.Warnings {
		m.note(warning)
	}
	if len(m.Pods) == 0 {
		m.note("The dump holds no pods, so placement and pod ages are not the real ones")
	}
	if len(m.OfKind("PodDisruptionBudget")) == 0 {
		m.note("The dump holds no PDBs; if the cluster has some, add pdb to the kinds, since they decide a rollout's pace")
	}
	for _, o := range m.Others {
		if !slices.Contains(kindsRead, o.Kind) {
			m.note("Objects of these kinds are not read", o.Kind)
		}
	}
}

// age is written as scenarios take it, to the second.
func (m *importer) age(since time.Time) string {
	if since.IsZero() {
		return ""
	}
	return durationText(m.now.Sub(since))
}

func durationText(d time.Duration) (text string) {
	for i, unit := range []time.Duration{24 * time.Hour, time.Hour, time.Minute, time.Second} {
		if d >= unit || unit == time.Second && text == "" {
			text, d = fmt.Sprintf("%s%d%c", text, max(d/unit, 0), "dhms"[i]), d%unit
		}
	}
	return text
}
