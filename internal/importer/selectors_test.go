package importer_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/internal/importer"
	"github.com/driftsim/driftsim/internal/scenariotest"
)

func TestAnImportKeepsWhatAClassSelectsAndTheOverlays(t *testing.T) {
	class := scenariotest.Swap(scenariotest.Class, "[{alias: al2023@latest}]", "[{name: golden-*}]\n  amiFamily: AL2023") +
		`  capacityReservationSelectorTerms: [{tags: {team: shop}}]
status:
  amis: [{id: ami-1, name: golden-1, requirements: [{key: kubernetes.io/arch, operator: In, values: [amd64]}]}]
  capacityReservations: [{id: cr-1, instanceType: m5.xlarge, availabilityZone: us-east-1a, ownerID: "111122223333"}]`
	const overlay = `{apiVersion: karpenter.sh/v1alpha1, kind: NodeOverlay, metadata: {name: plan},
 spec: {requirements: [], priceAdjustment: "-30%"}, status: {conditions: [{type: Ready, status: "True"}]}}`
	imported, err := tryImport(t, importer.Options{}, scenariotest.Pool, class, overlay, machine{name: "a"})
	require.NoError(t, err)
	text := string(imported.Text)
	assert.NotContains(t, text, "golden")
	assert.NotContains(t, text, "111122223333")

	s := scenariotest.MustParse(t, text).Spec()
	assert.Len(t, s.Cloud.Overlays, 1)
	assert.Equal(t, "amd64", s.Cloud.AMIsOf(s.Objects.NodeClasses[0])[0].Architecture)
	assert.Equal(t, "m5.xlarge", s.Cloud.ReservationsOf(s.Objects.NodeClasses[0])[0].InstanceType)
}
