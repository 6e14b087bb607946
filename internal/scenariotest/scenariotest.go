// Package scenariotest has small inputs, and ways to load them, for the tests of the packages that read scenarios.
package scenariotest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/scenarios"
)

// The start of a Scenario, and the manifests of a small cluster.
const (
	Header = "apiVersion: driftsim/v1\nkind: Scenario\n"
	Drift  = Header + "events: [{at: 0s, drift: {}}]\n"

	Pool = `apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: default}
spec:
  template:
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      requirements:
        - {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}
`
	Class = `apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata: {name: default}
spec:
  role: node
  amiSelectorTerms: [{alias: al2023@latest}]
  subnetSelectorTerms: [{tags: {team: shop}}]
  securityGroupSelectorTerms: [{id: sg-1}]
`
	Web = `apiVersion: apps/v1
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
	PDB = `apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  maxUnavailable: 1
`
)

// InPod and InContainer add one line to Web: its line 13.
func InPod(line string) string       { return Web + "      " + line + "\n" }
func InContainer(line string) string { return Web + "          " + line + "\n" }

// Swap replaces each old text by the new one that follows it.
func Swap(text string, oldNew ...string) string { return strings.NewReplacer(oldNew...).Replace(text) }

// Parse loads the documents as one file, in.yaml.
func Parse(documents ...string) (*scenarios.Scenario, error) {
	return scenarios.Parse("in.yaml", []byte(strings.Join(documents, "\n---\n")))
}

// MustParse is Parse for input that is sound.
func MustParse(t testing.TB, documents ...string) *scenarios.Scenario {
	t.Helper()
	s, err := Parse(documents...)
	require.NoError(t, err)
	return s
}

// FirstError returns the first of the faults.
func FirstError(t *testing.T, err error) *scenarios.Error {
	t.Helper()
	var fault *scenarios.Error
	require.ErrorAs(t, err, &fault)
	return fault
}

// AssertFault checks the place and the message of the first fault.
func AssertFault(t *testing.T, err error, line int, field, message string) {
	t.Helper()
	fault := FirstError(t, err)
	assert.Equal(t, fmt.Sprintf("in.yaml:%d: %s", line, field), fmt.Sprintf("%s:%d: %s", fault.File, fault.Line, fault.Field))
	assert.Contains(t, fault.Message, message)
	assert.Contains(t, fault.Message, "; ", "a remedy follows the cause")
}

// Remarks are all the warnings and assumptions.
func Remarks(s *scenarios.Scenario) string {
	return strings.Join(append(s.Warnings(), s.Assumptions()...), "\n")
}

// The same pool and class in the forms of v1beta1, and of EKS Auto Mode.
var (
	OldPool   = Swap(Pool, "/v1", "/v1beta1", "group: karpenter.k8s.aws, kind: EC2NodeClass, ", "")
	OldClass  = Swap(Class, "/v1", "/v1beta1", "amiSelectorTerms: [{alias: al2023@latest}]", "amiFamily: AL2023")
	AutoPool  = Swap(Pool, "group: karpenter.k8s.aws, kind: EC2NodeClass", "group: eks.amazonaws.com, kind: NodeClass")
	AutoClass = "apiVersion: eks.amazonaws.com/v1\nkind: NodeClass\nmetadata: {name: default}\nspec: {role: node, ephemeralStorage: {size: 160Gi}}\n"
)
