package release_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/models/karpenter/release"
	"github.com/driftsim/driftsim/models/karpenter/upstream"
)

func TestTheLinkedVersionHasEverySwitchOff(t *testing.T) {
	assert.Equal(t, upstream.Version, "v"+release.Linked.String())
	assert.Equal(t, release.Behavior{Version: release.Linked}, release.For(release.Linked))
}

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		"1.3.3": "1.3.3", "v1.0.0": "1.0.0", "1.10": "1.10", "1.14": "1.14.1", "1.15.9": "1.15.9", "1.6.3-eks.1": "1.6.3",
	} {
		got, err := release.Parse(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, got.String())
	}
	for text, want := range map[string]string{
		"0.37.7": "1.0.0 is the nearest", "1.16": "1.15 is the nearest", "2.0.0": "from 1.0 to 1.15",
		"latest": "not a version", "1": "not a version", "1.3.x": "not a version",
	} {
		_, err := release.Parse(text)
		assert.ErrorContains(t, err, want, text)
	}
}

func TestAMinorAloneHasAllItsFixes(t *testing.T) {
	version, err := release.Parse("1.5")
	require.NoError(t, err)
	assert.False(t, release.For(version).DriftSkipsEmptyNodes)
	assert.True(t, release.For(version).CommandPollBacksOff)
}

func TestInstalled(t *testing.T) {
	chart := map[string]string{"app.kubernetes.io/name": "karpenter", "app.kubernetes.io/version": "1.2.1"}
	for _, c := range []struct {
		image  string
		labels map[string]string
		want   string
	}{
		{"public.ecr.aws/karpenter/controller:1.3.3@sha256:abc", chart, "1.3.3"},
		{"mirror.example.com:5000/karpenter/controller:v1.0.6", nil, "v1.0.6"},
		{"public.ecr.aws/karpenter/controller@sha256:abc", chart, "1.2.1"},
		{"example.com/renamed:7.0.0", chart, "1.2.1"},
		{"example.com/ingress/controller:1.9.0", map[string]string{"app.kubernetes.io/version": "1.9.0"}, ""},
		{"public.ecr.aws/karpenter/controller:latest", nil, ""},
	} {
		pod := &corev1.PodSpec{Containers: []corev1.Container{{Image: c.image}}}
		assert.Equal(t, c.want, release.Installed(c.labels, pod), c.image)
	}
}
