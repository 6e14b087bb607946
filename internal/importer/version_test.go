package importer_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/internal/importer"
)

func TestTheControllersImageGivesTheVersion(t *testing.T) {
	for tag, want := range map[string]string{"1.3.3@sha256:abc": "{version: 1.3.3}", "0.37.0": "runs Karpenter 0.37.0"} {
		karpenter := strings.Replace(controller("Deployment", "karpenter", "replicas: 0"),
			"name: main,", "name: main, image: 'public.ecr.aws/karpenter/controller:"+tag+"',", 1)
		got, err := tryImport(t, importer.Options{}, pool, machine{name: "one"}, karpenter)
		require.NoError(t, err)
		assert.Contains(t, string(got.Text), want)
	}
}
