package importer_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/sim/result"
)

func TestAFinishedPodStopsItsPDBUntilItGoes(t *testing.T) {
	syncFailed := strings.TrimSuffix(pdb("app: web", "maxUnavailable: 1"), "}") +
		", status: {conditions: [{type: DisruptionAllowed, status: 'False', reason: SyncFailed}]}}"
	rollout := func(t *testing.T, engine, node, jobSpec string) *result.Run {
		job := fmt.Sprintf(`{apiVersion: batch/v1, kind: Job, metadata: {name: migrate, namespace: shop}, spec: {%s},
 status: {succeeded: 1, conditions: [{type: Complete, status: "True", lastTransitionTime: %q}]}}`, jobSpec, ago(time.Hour))
		run, _ := importOf(t, pool, machine{name: "a"}, machine{name: "b"}, controller("Deployment", "web", "replicas: 1"),
			pod{name: "w", node: "a"}, syncFailed, job,
			pod{name: "m", node: node, owner: "Job/migrate", labels: "app: web", phase: "Succeeded"},
		).run(t, engine, "events=[{at: 0s, drift: {}}]")
		return run
	}
	onEachEngine(t, func(t *testing.T, engine string) {
		assert.Equal(t, result.Stuck, rollout(t, engine, "a", "").Outcome)
		assert.Equal(t, result.Settled, rollout(t, engine, "b", "").Outcome, "the pod goes with its node")

		took := rollout(t, engine, "a", "ttlSecondsAfterFinished: 7200").Summary.RolloutSeconds
		require.NotNil(t, took)
		assert.InDelta(t, 3600+200, *took, 200, "an hour of the TTL is left")
	})
}

func TestOnlySharedImagesAreNamed(t *testing.T) {
	got := importOf(t, pool, machine{name: "a"},
		pod{name: "a", node: "a", owner: "ReplicaSet/a", container: "image: shop"},
		pod{name: "b", node: "a", owner: "ReplicaSet/b", container: "image: shop"},
		pod{name: "c", node: "a", owner: "ReplicaSet/c", container: "image: other"})
	var images []string
	for _, w := range got.Objects.Workloads {
		images = append(images, w.Template.Spec.Containers[0].Image)
	}
	assert.Equal(t, []string{"image-1", "image-1", ""}, images)
}
