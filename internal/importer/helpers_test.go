package importer_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/internal/dump"
	"github.com/driftsim/driftsim/internal/importer"
	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim"
	"github.com/driftsim/driftsim/sim/result"
)

var now = time.Date(2026, time.March, 4, 12, 0, 0, 0, time.UTC)

func ago(d time.Duration) string { return now.Add(-d).Format(time.RFC3339) }

const pool = `{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: default}, spec: {disruption: {consolidateAfter: Never},
 template: {spec: {expireAfter: Never, nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default},
 requirements: [{key: node.kubernetes.io/instance-type, operator: In, values: [m5.xlarge]}]}}}}`

// machine is a Node and, unless it has a group, its NodeClaim. Text fields are parts of flow mappings.
type machine struct {
	name, kind, zone, group                string
	meta, labels, spec, ready, claimStatus string
}

func (m machine) String() string {
	labels := "karpenter.sh/nodepool: default, karpenter.sh/initialized: 'true'"
	claim := fmt.Sprintf("\n---\n{apiVersion: karpenter.sh/v1, kind: NodeClaim, metadata: {name: claim-%s, creationTimestamp: %q}, status: {nodeName: %[1]s, %[3]s}}",
		m.name, ago(49*time.Hour), m.claimStatus)
	if m.group != "" {
		labels, claim = m.group, ""
	}
	return fmt.Sprintf(`{apiVersion: v1, kind: Node, metadata: {name: %s, creationTimestamp: %q,
 labels: {%s, node.kubernetes.io/instance-type: %s, topology.kubernetes.io/zone: %s, %s}, %s}, spec: {%s},
 status: {allocatable: {cpu: 3920m, memory: 15000Mi, pods: "58"}, conditions: [{type: Ready, status: %q, lastHeartbeatTime: %q}]}}`,
		m.name, ago(48*time.Hour), labels, cmp.Or(m.kind, "m5.xlarge"), cmp.Or(m.zone, "eu-west-1a"), m.labels, m.meta, m.spec, cmp.Or(m.ready, "True"), ago(0)) + claim
}

// pod belongs to the Deployment web unless it says otherwise.
type pod struct {
	name, node, owner, labels, cpu, meta, container, spec, phase string
	// status replaces the Ready condition.
	status string
	age    time.Duration
}

func (p pod) String() string {
	kind, name, owned := strings.Cut(cmp.Or(p.owner, "ReplicaSet/web-abc"), "/")
	owners := ""
	if owned {
		owners = fmt.Sprintf("{apiVersion: v1, controller: true, kind: %s, name: %s}", kind, name)
	}
	return fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %s, namespace: shop, creationTimestamp: %q, ownerReferences: [%s], labels: {%s}, %s},
 spec: {nodeName: %q, containers: [{name: main, resources: {requests: {cpu: %s}}, %s}], %s},
 status: {phase: %s, startTime: %[2]q, %[11]s}}`,
		p.name, ago(cmp.Or(p.age, time.Hour)), owners, cmp.Or(p.labels, "app: web, pod-template-hash: abc"), p.meta,
		p.node, cmp.Or(p.cpu, "500m"), p.container, p.spec, cmp.Or(p.phase, "Running"),
		cmp.Or(p.status, `conditions: [{type: Ready, status: "True"}]`))
}

func controller(kind, name, fields string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: %s, metadata: {name: %s, namespace: shop}, spec: {selector: {matchLabels: {app: %[2]s}},
 template: {metadata: {labels: {app: %[2]s}}, spec: {containers: [{name: main, resources: {requests: {cpu: 100m}}}]}}, %s}}`, kind, name, fields)
}

func pdb(selector, rule string) string {
	return fmt.Sprintf("{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: guard, namespace: shop}, spec: {selector: {matchLabels: {%s}}, %s}}", selector, rule)
}

type imported struct {
	*spec.Scenario
	loaded                *scenarios.Scenario
	text, notes, comments string
}

func tryImport(t *testing.T, options importer.Options, objects ...any) (*importer.Result, error) {
	t.Helper()
	var text strings.Builder
	for _, o := range objects {
		fmt.Fprintf(&text, "---\n%s\n", o)
	}
	cluster, err := dump.Read(t.Context(), dump.Source{Name: "dump.yaml", Text: strings.NewReader(text.String())})
	require.NoError(t, err)
	return importer.Import(cluster, options)
}

func importOf(t *testing.T, objects ...any) imported {
	t.Helper()
	r, err := tryImport(t, importer.Options{}, objects...)
	require.NoError(t, err)
	loaded, err := scenarios.Parse("imported.yaml", r.Text)
	require.NoError(t, err, "%s", r.Text)
	got := imported{Scenario: loaded.Spec(), loaded: loaded, text: string(r.Text)}
	for _, note := range r.Notes {
		got.notes += note.Sentence(len(note.Subjects)) + "\n"
	}
	comments, _, _ := strings.Cut(got.text, "\napiVersion")
	got.comments = strings.ReplaceAll(comments, "\n#   ", " ")
	return got
}

func (i imported) run(t *testing.T, engine string, settings ...string) (run *result.Run, events []result.Event) {
	t.Helper()
	scenario, err := i.loaded.With(settings...)
	require.NoError(t, err)
	run, err = sim.Run(t.Context(), scenario, sim.Options{Engine: engine, OnEvent: func(e result.Event) { events = append(events, e) }})
	require.NoError(t, err, i.text)
	return run, events
}

func onEachEngine(t *testing.T, test func(t *testing.T, engine string)) {
	for _, engine := range []string{"fast", "karpenter"} {
		t.Run(engine, func(t *testing.T) { test(t, engine) })
	}
}
