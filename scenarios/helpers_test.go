package scenarios_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/scenarios"
)

const (
	header = "apiVersion: driftsim/v1\nkind: Scenario\n"

	pool = `apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: default}
spec:
  template:
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      requirements:
        - {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}
`
	class = `apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata: {name: default}
spec:
  role: node
  amiSelectorTerms: [{alias: al2023@latest}]
  subnetSelectorTerms: [{id: subnet-1}]
  securityGroupSelectorTerms: [{id: sg-1}]
`
	web = `apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 4
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: app
          resources: {requests: {cpu: 500m}}
`
	pdb = `apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  maxUnavailable: 1
`
)

// inPod and inContainer add one line to web: its line 13.
func inPod(line string) string       { return web + "      " + line + "\n" }
func inContainer(line string) string { return web + "          " + line + "\n" }

func swap(text string, oldNew ...string) string { return strings.NewReplacer(oldNew...).Replace(text) }

func parse(documents ...string) (*scenarios.Scenario, error) {
	return scenarios.Parse("in.yaml", []byte(strings.Join(documents, "\n---\n")))
}

func mustParse(t testing.TB, documents ...string) *scenarios.Scenario {
	t.Helper()
	s, err := parse(documents...)
	require.NoError(t, err)
	return s
}

func firstError(t *testing.T, err error) *scenarios.Error {
	t.Helper()
	var fault *scenarios.Error
	require.ErrorAs(t, err, &fault)
	return fault
}
