// Package storytest is for tests that tell a story: a small cluster, a few settings and events, and what
// the result and the event log must then show. A story stands beside the model that it is about, in an
// external test package that imports this one with a dot.
//
// story.go has the cluster that stories start from, variants.go and fragments.go what several packages build
// on it, and eventlog.go and checks.go the ways to read a run. generate*.go and chaos.go draw random stories.
package storytest

import (
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim"
)

func init() {
	// The real controllers make much short-lived garbage on a small heap.
	debug.SetGCPercent(400)
}

// Story builds a small scenario from YAML documents and settings.
type Story struct{ documents, Settings []string }

// The delays of ThreeNodes, in seconds, from which the tests derive what to expect.
const (
	Boot      = 2 + 15 + 5 // claim created -> Ready
	TaintPass = 5          // Ready -> initialized, at most
	Terminate = 10
	Startup   = 20
	Shutdown  = 5
	Poll      = 10 // between idle disruption passes
	Slack     = 1  // Karpenter's own running time and API round trips, and times kept in whole seconds
)

// ThreeNodes is three c4 nodes, each filled by two pods of web, in a pool that
// has a budget of 1 and neither expiry nor consolidation. All drift at 0s.
func ThreeNodes() Story {
	return Story{documents: []string{`
apiVersion: driftsim/v1
kind: Scenario
cloud:
  zones: [a, b]
  instanceTypes:
  - {name: c2, cpu: 2, memory: 8Gi, price: 0.11}
  - {name: c4, cpu: 4, memory: 16Gi, price: 0.2}
  - {name: c8, cpu: 8, memory: 32Gi, price: 0.36}
  latency: {launch: 2s, register: 15s, ready: 5s, terminate: 10s}
nodes:
- {nodePool: default, instanceType: c4, count: 3, pods: {deployment/web: 2}}
workloads:
- {target: "*", startup: 20s, shutdown: 5s}
events:
- {at: 0s, drift: {}}`, `
apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata: {name: default}
spec:
  role: node
  amiSelectorTerms: [{alias: al2023@v20260101}]
  subnetSelectorTerms: [{tags: {cluster: test}}]
  securityGroupSelectorTerms: [{tags: {cluster: test}}]`,
		NodePool("default"), Deployment("web", 6, "2"),
	}}
}

// Prefixes of settings that lead into the manifests of ThreeNodes.
const (
	Pool         = "nodepool/default:spec."
	Template     = Pool + "template.spec."
	Budgets      = Pool + "disruption.budgets="
	WebPod       = "deployment/web:spec.template."
	DoNotDisrupt = `metadata.annotations["karpenter.sh/do-not-disrupt"]=`
)

func (s Story) Set(settings ...string) Story {
	s.Settings = slices.Concat(s.Settings, settings)
	return s
}

func (s Story) Add(manifests ...string) Story {
	s.documents = slices.Concat(s.documents, manifests)
	return s
}

// Events replaces the scripted events.
func (s Story) Events(events ...string) Story {
	return s.Set("events=[" + strings.Join(events, ", ") + "]")
}

// Sized sets the number of nodes and the pods of web on each.
func (s Story) Sized(nodes, podsEach int) Story {
	return s.Set(fmt.Sprintf("deployment/web:spec.replicas=%d", nodes*podsEach),
		fmt.Sprintf("nodes[0].count=%d", nodes), fmt.Sprintf("nodes[0].pods={deployment/web: %d}", podsEach))
}

// Allowing sets the instance types of the pool "default".
func (s Story) Allowing(types string) Story {
	return s.Set(Template + "requirements[1].values=[" + types + "]")
}

// Consolidating turns consolidation on in place of drift, and runs for 15 minutes.
func (s Story) Consolidating(policy, after string) Story {
	return s.Events().Set("duration=15m", Budgets+`[{nodes: "100%"}]`,
		Pool+"disruption.consolidationPolicy="+policy, Pool+"disruption.consolidateAfter="+after)
}

// WithBatchPool adds a pool "batch" of two nodes, each filled by one pod that only it takes.
// It keeps web on the pool "default".
func (s Story) WithBatchPool() Story {
	return s.Add(NodePool("batch"), Deployment("job", 2, "4")).Set(
		"nodes[1]={nodePool: batch, instanceType: c4, count: 2, pods: {deployment/job: 1}}",
		"deployment/job:spec.template.spec.nodeSelector={karpenter.sh/nodepool: batch}",
		WebPod+"spec.nodeSelector={karpenter.sh/nodepool: default}")
}

func (s Story) Scenario(t testing.TB) *scenarios.Scenario {
	t.Helper()
	scenario, err := scenarios.Parse("story.yaml", []byte(strings.Join(s.documents, "\n---\n")))
	require.NoError(t, err)
	scenario, err = scenario.With(s.Settings...)
	require.NoError(t, err)
	return scenario
}

func (s Story) Run(t *testing.T, engine string) Played {
	t.Helper()
	return Play(t, s.Scenario(t), sim.Options{Engine: engine})
}

func NodePool(name string) string {
	return fmt.Sprintf(`
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: %s}
spec:
  template:
    spec:
      expireAfter: Never
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      requirements:
      - {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}
      - {key: node.kubernetes.io/instance-type, operator: In, values: [c4]}
  disruption:
    consolidateAfter: Never
    budgets: [{nodes: "1"}]`, name)
}

func Deployment(name string, replicas int, cpu string) string {
	return fmt.Sprintf(`
apiVersion: apps/v1
kind: Deployment
metadata: {name: %[1]s}
spec:
  replicas: %[2]d
  selector: {matchLabels: {app: %[1]s}}
  template:
    metadata: {labels: {app: %[1]s}}
    spec:
      containers:
      - {name: main, image: app, resources: {requests: {cpu: %[3]q}}, readinessProbe: {tcpSocket: {port: 80}, periodSeconds: 1}}`, name, replicas, cpu)
}

// PDB covers the pods of one Deployment with a rule such as "maxUnavailable: 1".
func PDB(name, app, rule string) string {
	return fmt.Sprintf(`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: %s}, spec: {%s, selector: {matchLabels: {app: %s}}}}`, name, rule, app)
}

// OnEachEngine runs a test once for each engine, in parallel with other tests.
func OnEachEngine(t *testing.T, test func(t *testing.T, engine string)) {
	t.Parallel()
	for _, engine := range sim.Engines() {
		t.Run(engine, func(t *testing.T) { test(t, engine) })
	}
}
