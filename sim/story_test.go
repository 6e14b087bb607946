package sim_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim"
)

// story builds a small scenario from YAML documents and settings.
type story struct{ documents, settings []string }

// The delays of threeNodes, in seconds, from which the tests derive what to expect.
const (
	boot      = 2 + 15 + 5 // claim created -> Ready
	taintPass = 5          // Ready -> initialized, at most
	terminate = 10
	startup   = 20
	shutdown  = 5
	poll      = 10 // between idle disruption passes
	slack     = 1  // Karpenter's own running time and API round trips, and times kept in whole seconds
)

// threeNodes is three c4 nodes, each filled by two pods of web, in a pool that
// has a budget of 1 and neither expiry nor consolidation. All drift at 0s.
func threeNodes() story {
	return story{documents: []string{`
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
		nodePool("default"), deployment("web", 6, "2"),
	}}
}

// Prefixes of settings that lead into the manifests of threeNodes.
const (
	pool         = "nodepool/default:spec."
	template     = pool + "template.spec."
	budgets      = pool + "disruption.budgets="
	webPod       = "deployment/web:spec.template."
	doNotDisrupt = `metadata.annotations["karpenter.sh/do-not-disrupt"]=`
)

func (s story) set(settings ...string) story {
	s.settings = slices.Concat(s.settings, settings)
	return s
}

func (s story) add(manifests ...string) story {
	s.documents = slices.Concat(s.documents, manifests)
	return s
}

// events replaces the scripted events.
func (s story) events(events ...string) story {
	return s.set("events=[" + strings.Join(events, ", ") + "]")
}

// sized sets the number of nodes and the pods of web on each.
func (s story) sized(nodes, podsEach int) story {
	return s.set(fmt.Sprintf("deployment/web:spec.replicas=%d", nodes*podsEach),
		fmt.Sprintf("nodes[0].count=%d", nodes), fmt.Sprintf("nodes[0].pods={deployment/web: %d}", podsEach))
}

// allowing sets the instance types of the pool "default".
func (s story) allowing(types string) story {
	return s.set(template + "requirements[1].values=[" + types + "]")
}

// consolidating turns consolidation on in place of drift, and runs for 15 minutes.
func (s story) consolidating(policy, after string) story {
	return s.events().set("duration=15m", budgets+`[{nodes: "100%"}]`,
		pool+"disruption.consolidationPolicy="+policy, pool+"disruption.consolidateAfter="+after)
}

// withBatchPool adds a pool "batch" of two nodes, each filled by one pod that only it takes.
// It keeps web on the pool "default".
func (s story) withBatchPool() story {
	return s.add(nodePool("batch"), deployment("job", 2, "4")).set(
		"nodes[1]={nodePool: batch, instanceType: c4, count: 2, pods: {deployment/job: 1}}",
		"deployment/job:spec.template.spec.nodeSelector={karpenter.sh/nodepool: batch}",
		webPod+"spec.nodeSelector={karpenter.sh/nodepool: default}")
}

func (s story) scenario(t testing.TB) *scenarios.Scenario {
	t.Helper()
	scenario, err := scenarios.Parse("story.yaml", []byte(strings.Join(s.documents, "\n---\n")))
	require.NoError(t, err)
	scenario, err = scenario.With(s.settings...)
	require.NoError(t, err)
	return scenario
}

func (s story) run(t *testing.T, engine string) played {
	t.Helper()
	return play(t, s.scenario(t), sim.Options{Engine: engine})
}

func nodePool(name string) string {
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

func deployment(name string, replicas int, cpu string) string {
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

// pdb covers the pods of one Deployment with a rule such as "maxUnavailable: 1".
func pdb(name, app, rule string) string {
	return fmt.Sprintf(`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: %s}, spec: {%s, selector: {matchLabels: {app: %s}}}}`, name, rule, app)
}

// onEachEngine runs a test once for each engine, in parallel with other tests.
func onEachEngine(t *testing.T, test func(t *testing.T, engine string)) {
	t.Parallel()
	for _, engine := range sim.Engines() {
		t.Run(engine, func(t *testing.T) { test(t, engine) })
	}
}
