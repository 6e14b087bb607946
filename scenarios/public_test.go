package scenarios_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/driftsim/driftsim/internal/scenariotest"
	"github.com/driftsim/driftsim/scenarios"
)

// These manifests come from public repositories and are not ours to ship. Each is read beside a spare NodePool.
func TestPublicManifests(t *testing.T) {
	files, err := filepath.Glob("../../shared/manifests/[0-9]*")
	require.NoError(t, err)
	if len(files) == 0 {
		t.Skip("the public manifests are not beside the repository")
	}
	outcomes := map[string]struct{ holds, says, refusal string }{
		"01": {holds: "2 NodePools"},
		"02": {holds: "2 NodePools", says: "Converted from v1beta1"},
		"05": {holds: "2 NodePools", says: "stands in for each EC2NodeClass"},
		"06": {holds: "1 NodePool"},
		"07": {holds: "2 NodePools", says: "no drifted node is ever replaced"},
		"08": {holds: "2 NodePools", says: "stands in for each NodeClass"},
		"09": {holds: "2 NodePools", says: "EKS Auto Mode is approximated"},
		"10": {refusal: "unrendered template"},
		"11": {holds: "1 NodePool"},
		"12": {refusal: "StaticCapacity"},
		"13": {refusal: "unrendered template"},
		"18": {holds: "1 Deployment with 1 pod", says: "without spec.replicas run one pod"},
		"19": {holds: "1 StatefulSet with 3 pods", says: "preStop hook that is not a plain sleep"},
		"20": {holds: "1 DaemonSet", says: "CustomResourceDefinition"},
		"21": {holds: "1 Deployment with 10 pods, 1 PDB"},
		"22": {holds: "1 Deployment", says: "Jobs without a workloads[].runTime"},
		"23": {holds: "1 Deployment with 10 pods", says: "counts only on pods"},
		"24": {holds: "2 NodePools", says: "Windows"},
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			want, listed := outcomes[filepath.Base(file)[:2]]
			require.True(t, listed, "give the file an outcome")
			s, err := scenarios.Loader{Stdin: strings.NewReader(Swap(Pool, "{name: default}", "{name: spare}"))}.Load(file, "-")
			if want.refusal != "" {
				require.ErrorContains(t, err, want.refusal)
				return
			}
			require.NoError(t, err)
			assert.Contains(t, s.Describe(), want.holds)
			assert.Contains(t, Remarks(s), want.says)
		})
	}
}
