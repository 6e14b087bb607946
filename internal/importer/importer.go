package importer

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/internal/document"
	"github.com/driftsim/driftsim/internal/dump"
	"github.com/driftsim/driftsim/internal/kinds"
)

// Options are what a dump cannot say.
type Options struct {
	Name string
	Now  time.Time // what ages are counted to; zero for the last time in the dump
}

// Result is a scenario's text, and what a user should know of it, worst first.
// The text starts with these notes, and with the harmless ones too, as comments.
type Result struct {
	Text  []byte
	Notes []Note
}

type importer struct {
	*dump.Cluster
	now      time.Time
	scenario document.Scenario

	pools                map[string]*pool
	nodes                []*node
	nodeNamed            map[string]*node
	podsOn               map[string][]*corev1.Pod // the live ones, by node name
	fargate              map[string]bool          // node names
	idOfZone, zoneOfNode map[string]string
	pdbs                 map[string][]*pdb // by namespace
	leaving              map[owner]int     // pods that are terminating in good order
	scalers              []scaler
	workloads            []*workload
	// podKeys and nodeKeys are the label keys that something selects pods and nodes by.
	podKeys, nodeKeys map[string]bool

	manifests []object
	notes     map[topic][]string // the subjects of each
	fault     error
}

// Import gives the same text for the same objects, in whatever order they came.
func Import(c *dump.Cluster, opts Options) (*Result, error) {
	m := &importer{
		Cluster: c,
		now:     c.Latest,
		scenario: document.Scenario{
			APIVersion: document.Of(document.APIVersion), Kind: document.Of("Scenario"), Name: document.UnlessZero(opts.Name),
		},
		pools:      map[string]*pool{},
		nodeNamed:  map[string]*node{},
		podsOn:     map[string][]*corev1.Pod{},
		fargate:    map[string]bool{},
		idOfZone:   map[string]string{},
		zoneOfNode: map[string]string{},
		pdbs:       map[string][]*pdb{},
		podKeys:    map[string]bool{},
		nodeKeys:   map[string]bool{},
		notes:      map[topic][]string{},
		leaving:    map[owner]int{},
	}
	if len(c.Nodes) == 0 {
		return nil, errors.New("the dump holds no Nodes; make it with\n  " + Command)
	}
	if !opts.Now.IsZero() {
		m.now = opts.Now.UTC().Truncate(time.Second)
		if m.now.Before(c.Latest) {
			return nil, fmt.Errorf("--now is before %s, when something in the dump happened; give that time or a later one",
				c.Latest.Format(time.RFC3339))
		}
	}
	if !m.now.IsZero() {
		m.scenario.Start = document.Of(m.now.Format(time.RFC3339))
	}
	for _, step := range []func(){
		m.noteKinds, m.readZones, m.readPrefixDelegation, m.readPools, m.readNodes, m.readPDBs, m.readWorkloads, m.placePods,
		m.writeNodes, m.writePriorities, m.writeWorkloads, m.writePDBs, m.writeHPAs, m.writeNamespaces,
		m.writeLimitRanges, m.writeRuntimeClasses, m.writeStorageClass, m.writeKarpenterVersion,
	} {
		step()
		if m.fault != nil {
			return nil, m.fault
		}
	}
	text, err := m.render()
	return &Result{text, m.notesFrom(approximation)}, err
}

// Command makes a dump. It leaves out the kinds that not every cluster with Karpenter has, since kubectl would fail.
var Command = "kubectl get " + strings.Join(commonResources(), ",") + " -A -o yaml"

func commonResources() (resources []string) {
	for _, k := range kinds.All {
		if k.Dumped && !slices.Contains([]string{"Rollout", "NodeClass", "NodeOverlay"}, k.Name) {
			resources = append(resources, k.Resource)
		}
	}
	return resources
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

func sortedKeys[K cmp.Ordered, V any](set map[K]V) []K { return slices.Sorted(maps.Keys(set)) }

func (m *importer) noteKinds() {
	for _, warning := range m.Warnings {
		m.note(warning)
	}
	if len(m.Pods) == 0 {
		m.alert("No pods were found, so placement and pod ages are not the real ones")
	}
	if len(m.OfKind("PodDisruptionBudget")) == 0 {
		m.alert("No PDBs were found, so nothing holds evictions back; a dump needs pdb among its kinds")
	}
	for _, o := range m.Others {
		kind, known := kinds.Of(o.APIVersion, o.Kind)
		switch {
		case !known || !kind.Dumped:
			m.remark("Objects of these kinds are not read; the pods that they have made are", o.Kind)
		case o.Kind == "CronJob" && !specOf[struct{ Suspend bool }](m, o).Suspend:
			m.note("The future Jobs of these CronJobs are missing from the run", o.Ref())
		}
	}
}

// age is counted to the second. It is 0 for a time that is not known.
func (m *importer) age(since time.Time) time.Duration {
	if since.IsZero() {
		return 0
	}
	return max(m.now.Sub(since), 0).Truncate(time.Second)
}
