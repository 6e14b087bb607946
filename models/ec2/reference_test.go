package ec2_test

import (
	"encoding/csv"
	"os"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/ec2"
)

// testdata/instance-labels.csv has the figures of reference/instance-types.md in the documentation of
// aws/karpenter-provider-aws (Apache-2.0), as of 2026-08-21: each type's labels, and what Karpenter reckons
// allocatable on AL2023.
func TestTheCatalogueAgreesWithTheProvidersReference(t *testing.T) {
	text, err := os.ReadFile("testdata/instance-labels.csv")
	require.NoError(t, err)
	rows, err := csv.NewReader(strings.NewReader(string(text))).ReadAll()
	require.NoError(t, err)
	cfg := ec2.Defaults()
	models := lo.KeyBy(cfg.Models(class(al2023)), func(m *ec2.Model) string { return m.Name })
	header, compared := rows[0], 0
	for _, row := range rows[1:] {
		m := models[row[0]]
		if m == nil { // It has no price in us-east-1.
			continue
		}
		compared++
		want := map[string]string{}
		for i, column := range header {
			want[column] = row[i]
		}
		for _, key := range lo.Intersect(header, ec2.ModelLabels) {
			got, _ := m.Label(key)
			assert.Equal(t, want[key], got, "%s of %s", key, m.Name)
		}
		for _, r := range []cluster.Resource{
			cluster.CPU, cluster.Memory, cluster.Pods, cluster.Storage, cluster.NvidiaGPU, cluster.AMDGPU, cluster.Neuron,
		} {
			name := string(cluster.ResourceNames[r])
			amount := resource.MustParse(lo.CoalesceOrEmpty(want[name], "0"))
			assert.Equal(t, r.Amount(amount), m.Allocatable[r], "%s of %s", name, m.Name)
		}
	}
	assert.Equal(t, len(ec2.Catalogue())-1, compared, "the reference lacks only dl1.24xlarge")
}
