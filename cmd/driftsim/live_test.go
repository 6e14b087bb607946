package main

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/driftsim/driftsim/internal/dump"
	"github.com/driftsim/driftsim/internal/kinds"
	"github.com/driftsim/driftsim/sim/result"
)

const liveCluster = "testdata/live-cluster.yaml"

var smallGrid = []string{"--budget", "1,2", "--interval", "0s,5m", "--seeds", "1", "--verify=false"}

// assertLiveEqualsDump also shows that the shipped role is enough, since reader has no other.
func assertLiveEqualsDump(t *testing.T, s *apiServer, nodes int) {
	saved := s.dump(t, "yaml")
	imported := driftsim(t, exitDone, "import", saved)
	assert.Equal(t, imported, driftsim(t, exitDone, "import", "--kubeconfig", s.kubeconfig))

	live := driftsim(t, exitDone, "run", "--kubeconfig", s.kubeconfig, "--format", "json").stdout
	assert.Equal(t, driftsim(t, exitDone, "run", saved, "--format", "json").stdout, live)
	assert.Equal(t, nodes, decode[result.Run](t, live).Summary.NodesReplaced)

	out := t.TempDir()
	driftsim(t, exitDone, append([]string{"sweep", "--kubeconfig", s.kubeconfig, "--out", out}, smallGrid...)...)
	assert.Equal(t, sweepFiles, names(t, out))
	assert.Contains(t, read(t, out, reportName), "for as long as the cluster does not change")
}

func TestARealAPIServerWithARecordedCluster(t *testing.T) {
	snapshot := filepath.Join(repository, "../shared/recordings/snapshot.yaml")
	if _, err := os.Stat(snapshot); err != nil {
		t.Skip("this needs ../shared/recordings/snapshot.yaml, beside the repository")
	}
	s := startAPIServer(t)
	s.load(t, snapshot)
	assertLiveEqualsDump(t, s, 8)
}

func TestARealAPIServer(t *testing.T) {
	s := startAPIServer(t)
	s.load(t, liveCluster)
	t.Setenv("KUBECONFIG", s.kubeconfig)

	t.Run("is not contacted without a flag", func(t *testing.T) {
		before := len(s.requests(t))
		driftsim(t, exitDone, "run", twoNodes)
		for _, command := range []string{"run", "import", "calibrate"} {
			driftsim(t, exitBadInput, command)
		}
		assert.Len(t, s.requests(t), before)
	})
	t.Run("gives what its dump gives", func(t *testing.T) { assertLiveEqualsDump(t, s, 2) })
	t.Run("is calibrated as its dump is", func(t *testing.T) {
		fitted := driftsim(t, exitDone, "calibrate", "--context", "reader").stdout
		assert.Contains(t, fitted, "deployment/shop/web")
		assert.Equal(t, driftsim(t, exitDone, "calibrate", "--dump", s.dump(t, "json")).stdout, fitted)
	})
	t.Run("has inputs laid over it", func(t *testing.T) {
		frozen := putFile(t, "{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: web}, "+
			"spec: {maxUnavailable: 0, selector: {matchLabels: {app: web}}}}", t.TempDir(), "pdb.yaml")
		got := driftsim(t, exitDone, "run", "--context", "reader", "-n", "shop", frozen, "--format", "json")
		assert.Zero(t, decode[result.Run](t, got.stdout).Summary.NodesReplaced)
	})
	t.Run("gives no secret away", func(t *testing.T) { assertNoSecretLeaves(t, s) })
	t.Run("is not the input of other shards", func(t *testing.T) {
		out := t.TempDir()
		driftsim(t, exitDone, append([]string{"sweep", twoNodes, "--shard", "0/1", "--out", out}, smallGrid...)...)
		assert.Contains(t, driftsim(t, exitBadInput, "merge", out, "--context", "reader").stderr, "driftsim import")
	})
	t.Run("refuses a stranger", func(t *testing.T) {
		got := driftsim(t, exitBadInput, "run", "--context", "stranger")
		assert.Contains(t, got.stderr, "401 Unauthorized")
		assertNoSecret(t, got.stderr, "the refusal")
	})
	t.Run("names the permissions that are lacking", func(t *testing.T) { assertPermissionsAreNamed(t, s) })
	t.Run("is only asked for pages of lists", func(t *testing.T) {
		for i := range 501 {
			filler := &corev1.LimitRange{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: fmt.Sprint("filler-", i)}}
			require.NoError(t, s.client.Create(t.Context(), filler))
		}
		server, err := dump.NewServer(s.kubeconfig, "")
		require.NoError(t, err)
		cluster, err := server.Read(t.Context(), everyKind)
		require.NoError(t, err)
		assert.Len(t, cluster.OfKind("LimitRange"), 501)
		continued := false
		for _, r := range s.requests(t) {
			kind, _ := kinds.Typed(r.ObjectRef.Resource)
			assert.True(t, r.Verb == "list" && kind.Dumped && strings.Contains(r.RequestURI, "limit=500"), "%+v", r)
			continued = continued || strings.Contains(r.RequestURI, "continue=")
		}
		assert.True(t, continued)
	})
}

func assertNoSecretLeaves(t *testing.T, s *apiServer) {
	require.Contains(t, read(t, s.dump(t, "yaml")), secret)
	for _, command := range []string{
		"import", "calibrate", "calibrate --format json", "validate", "verify --seeds 1", "run --out DIR --events DIR/events.csv",
		"run --format junit", "run --format markdown", "run --format baseline",
		"sweep --budget 1,2 --interval 0s --seeds 1 --verify=false --out DIR",
		"tune --budget 1 --interval 0s --verify=false --min-available 50% --out DIR",
	} {
		folder := t.TempDir()
		args := strings.Fields(command + " --context reader")
		for i := range args {
			args[i] = strings.Replace(args[i], "DIR", folder, 1)
		}
		got := driftsim(t, exitDone, args...)
		assertNoSecret(t, got.stdout+got.stderr, command)
		require.NoError(t, filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				assertNoSecret(t, read(t, path), command+": "+path)
			}
			return err
		}))
	}
}

func assertPermissionsAreNamed(t *testing.T, s *apiServer) {
	grant := func(role, resources string) {
		s.kubectl(t, io.Discard, "create", "clusterrole", role, "--verb", "list", "--resource", resources)
		s.kubectl(t, io.Discard, "create", "clusterrolebinding", role, "--clusterrole", role, "--user", "limited")
		s.awaitPermission(t, "limited", strings.Split(resources, ",")[0])
	}
	grant("most", "nodes,pods,replicasets,deployments,daemonsets,horizontalpodautoscalers,nodepools,nodeclaims,ec2nodeclasses")
	refusal := driftsim(t, exitBadInput, "run", "--context", "limited").stderr
	assert.Contains(t, refusal, `list poddisruptionbudgets in API group "policy": every answer needs them`)
	assert.NotContains(t, refusal, "rollouts", "a kind that is not installed needs no permission")
	driftsim(t, exitDone, "calibrate", "--context", "limited")

	grant("pdbs", "poddisruptionbudgets")
	run := decode[result.Run](t, driftsim(t, exitDone, "run", "--context", "limited", "--format", "json").stdout)
	assert.Equal(t, 2, run.Summary.NodesReplaced)
	assert.Contains(t, strings.Join(run.Warnings, "\n"), `list persistentvolumes in API group ""`)
}
