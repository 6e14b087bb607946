package cluster_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/internal/modeltest"
)

func TestDefaultTolerations(t *testing.T) {
	const notReady, unreachable = "node.kubernetes.io/not-ready:NoExecute", "node.kubernetes.io/unreachable:NoExecute"
	daemon := []string{
		notReady, unreachable,
		"node.kubernetes.io/disk-pressure:NoSchedule", "node.kubernetes.io/memory-pressure:NoSchedule",
		"node.kubernetes.io/pid-pressure:NoSchedule", "node.kubernetes.io/unschedulable:NoSchedule",
	}
	const brief = "tolerations: [{key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 5}]"
	for name, c := range map[string]struct {
		manifest *cluster.Manifest
		want     []string
	}{
		"an ordinary pod":        {modeltest.Deployment("web", 1, ""), []string{notReady + " 300s", unreachable + " 300s"}},
		"its own limit is kept":  {modeltest.Deployment("web", 1, brief), []string{notReady + " 5s", unreachable + " 300s"}},
		"a wildcard covers both": {modeltest.Deployment("web", 1, "tolerations: [{operator: Exists}]"), []string{":"}},
		"another effect covers neither": {
			modeltest.Deployment("web", 1, "tolerations: [{operator: Exists, effect: NoSchedule}]"),
			[]string{":NoSchedule", notReady + " 300s", unreachable + " 300s"},
		},
		"a daemon":                   {modeltest.DaemonSet("logs", ""), daemon},
		"a daemon's limit is lifted": {modeltest.DaemonSet("logs", brief), daemon},
		"a daemon on the host network": {
			modeltest.DaemonSet("cni", "hostNetwork: true"),
			append(daemon, "node.kubernetes.io/network-unavailable:NoSchedule"),
		},
	} {
		var got []string
		for _, toleration := range cluster.Admit(c.manifest).Spec.Tolerations {
			text := toleration.Key + ":" + string(toleration.Effect)
			if seconds := toleration.TolerationSeconds; seconds != nil {
				text += fmt.Sprintf(" %ds", *seconds)
			}
			got = append(got, text)
		}
		assert.ElementsMatch(t, c.want, got, name)
	}
}

func TestRequests(t *testing.T) {
	const (
		app     = "containers: [{resources: {requests: {cpu: 500m}}}]"
		setup   = "{resources: {requests: {cpu: 2}}}"
		sidecar = "{restartPolicy: Always, resources: {requests: {cpu: 100m}}}"
	)
	for name, c := range map[string]struct {
		spec             string
		milliCPU, memory int64
	}{
		"none": {"", 0, 0},
		"containers add up": {
			"containers: [{resources: {requests: {cpu: 1}}}, {resources: {requests: {cpu: 250m, memory: 1Gi}}}]",
			1250, modeltest.Gi,
		},
		"a limit stands in for a request": {
			"containers: [{resources: {requests: {cpu: 100m}, limits: {cpu: 2, memory: 1Gi}}}]", 100, modeltest.Gi,
		},
		"a request of zero is a request": {"containers: [{resources: {requests: {cpu: 0}, limits: {cpu: 2}}}]", 0, 0},
		"the largest init container": {
			app + ", initContainers: [" + setup + ", {resources: {limits: {cpu: 3}}}]", 3000, 0,
		},
		"a small init container is free":   {app + ", initContainers: [{resources: {requests: {cpu: 100m}}}]", 500, 0},
		"a sidecar adds":                   {app + ", initContainers: [" + sidecar + "]", 600, 0},
		"a sidecar runs beside later init": {app + ", initContainers: [" + sidecar + ", " + setup + "]", 2100, 0},
		"but not beside earlier init":      {app + ", initContainers: [" + setup + ", " + sidecar + "]", 2000, 0},
		"overhead adds":                    {app + ", overhead: {cpu: 250m}", 750, 0},
		"a pod-level request wins":         {app + ", resources: {requests: {cpu: 1}}", 1000, 0},
		"a pod-level limit fills gaps":     {app + ", resources: {limits: {cpu: 4, memory: 1Gi}}", 500, modeltest.Gi},
	} {
		w := modeltest.New(1).AddWorkload(modeltest.Deployment("web", 1, c.spec))
		assert.Equal(t, cluster.Resources{cluster.CPU: c.milliCPU, cluster.Memory: c.memory, cluster.Pods: 1}, w.Requests, name)
	}
}

func TestMissingRequestsAreScoredAs100mAnd200Mi(t *testing.T) {
	w := modeltest.New(1).AddWorkload(modeltest.Deployment("web", 1, "containers: [{}, {resources: {requests: {cpu: 1}}}]"))
	assert.EqualValues(t, 1100, w.ScoredCPU)
	assert.EqualValues(t, 400*modeltest.Mi, w.ScoredMemory)
}

func TestGraceIs30sUnlessSet(t *testing.T) {
	w := modeltest.New(1)
	assert.Equal(t, 30*time.Second, w.AddWorkload(modeltest.Deployment("web", 1, "")).Grace)
	assert.Zero(t, w.AddWorkload(modeltest.Deployment("api", 1, "terminationGracePeriodSeconds: 0")).Grace)
}

// The runs of a sweep share one manifest.
func TestAdmissionLeavesTheManifestAlone(t *testing.T) {
	const spec = `hostNetwork: true, containers: [{ports: [{containerPort: 80}], resources: {limits: {cpu: 1}}}],
		topologySpreadConstraints: [{labelSelector: {}, matchLabelKeys: [app]}]`
	m := modeltest.Deployment("web", 1, spec)
	cluster.Admit(m)
	assert.Equal(t, modeltest.Deployment("web", 1, spec), m)
}
