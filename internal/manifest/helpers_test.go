package manifest_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	resourcehelpers "k8s.io/component-helpers/resource"

	. "github.com/driftsim/driftsim/internal/scenariotest"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/scenarios"
)

const oneContainer = "containers: [{name: app, resources: {requests: {cpu: 500m}}}]"

// object writes a manifest on three lines, and the rest after them.
func object(apiVersion, kind, metadata, rest string) string {
	return fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {%s}\n%s", apiVersion, kind, metadata, rest)
}

// web is a Deployment with two replicas. Its pods have the label app=web, and any further labels and annotations.
func web(labels, annotations, pod string) string {
	return object("apps/v1", "Deployment", "name: web", fmt.Sprintf(`spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web, %s}, annotations: {%s}}
    spec: {%s}`, labels, annotations, pod))
}

// parse adds a NodePool after the documents.
func parse(documents ...string) (*scenarios.Scenario, error) {
	return Parse(append(documents, Pool)...)
}

func mustParse(t *testing.T, documents ...string) *scenarios.Scenario {
	t.Helper()
	return MustParse(t, append(documents, Pool)...)
}

func workload(t *testing.T, s *scenarios.Scenario, ref string) *cluster.Manifest {
	t.Helper()
	for _, w := range s.Spec().Objects.Workloads {
		if w.Ref() == ref {
			return w
		}
	}
	require.Failf(t, "no such workload", "%s is not among %v", ref, replicasOf(s))
	return nil
}

func replicasOf(s *scenarios.Scenario) map[string]int {
	replicas := map[string]int{}
	for _, w := range s.Spec().Objects.Workloads {
		replicas[w.Ref()] = w.Replicas
	}
	return replicas
}

// minAvailableOf is by the name of each PDB.
func minAvailableOf(s *scenarios.Scenario) map[string]int {
	floors := map[string]int{}
	for _, pdb := range s.Spec().Objects.PDBs {
		floors[pdb.Name] = pdb.Spec.MinAvailable.IntValue()
	}
	return floors
}

// requestsOf is what the scheduler counts for one pod, as "cpu memory".
func requestsOf(w *cluster.Manifest) string {
	requests := resourcehelpers.PodRequests(cluster.Admit(w), resourcehelpers.PodResourcesOptions{})
	return fmt.Sprint(requests.Cpu(), requests.Memory())
}
