package resolve_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	. "github.com/driftsim/driftsim/internal/scenariotest"
)

func onVersion(version string) string { return Drift + "karpenter:\n  version: " + version + "\n" }

func TestTheVersionIsTheScenariosOrElseTheControllers(t *testing.T) {
	controller := func(tag string) string { return InContainer("image: public.ecr.aws/karpenter/controller:" + tag) }
	versionOf := func(documents ...string) string {
		return MustParse(t, append(documents, Pool)...).Spec().Karpenter.Behavior.Version.String()
	}
	assert.Equal(t, "1.14.1", versionOf(Drift))
	assert.Equal(t, "1.10", versionOf(onVersion("1.10")))
	assert.Equal(t, "1.3.3", versionOf(Drift, controller("1.3.3")))
	assert.Equal(t, "1.8.0", versionOf(onVersion("1.8.0"), controller("1.3.3")))
	assert.Contains(t, Remarks(MustParse(t, Drift, Pool, controller("0.37.0"))), "runs Karpenter 0.37.0, which is not modelled")

	_, err := Parse(onVersion("1.16.0"), Pool)
	AssertFault(t, err, 5, "karpenter.version", "from 1.0 to 1.15")
}

func TestAManifestIsRefusedByAVersionThatLacksWhatItUses(t *testing.T) {
	disruption := func(fields string) string { return Pool + "  disruption: {" + fields + "}\n" }
	for _, c := range []struct{ lacks, has, field, pool, class string }{
		{"1.7.0", "1.8.0", "spec.replicas", Pool + "  replicas: 2\n", Class},
		{"1.8.0", "1.9.0", "operator", Pool + "        - {key: karpenter.k8s.aws/instance-cpu, operator: Gte, values: ['4']}\n", Class},
		{"1.13.0", "1.14.0", "consolidationPolicy", disruption("consolidationPolicy: Balanced, consolidateAfter: 0s"), Class},
		{"1.14.1", "1.15.0", "consolidateAfter", disruption("consolidationPolicy: WhenEmpty"), Class},
		{"1.14.1", "1.15.0", "reasons[0]", disruption("consolidateAfter: 0s, budgets: [{nodes: '1', reasons: [Unhealthy]}]"), Class},
		{"1.2.0", "1.3.0", "capacityReservationSelectorTerms", Pool, Class + "  capacityReservationSelectorTerms: [{id: cr-1}]\n"},
		{"1.14.1", "1.15.0", "kubelet.serializeImagePulls", Pool, Class + "  kubelet: {serializeImagePulls: false}\n"},
	} {
		const gates = "  featureGates: {StaticCapacity: true}\n"
		_, err := Parse(onVersion(c.lacks)+gates, c.pool, c.class)
		assert.Contains(t, FirstError(t, err).Field, c.field)
		MustParse(t, onVersion(c.has)+gates, c.pool, c.class)
	}
}

func TestAVersionIgnoresTheSettingsThatItLacks(t *testing.T) {
	s := MustParse(t, onVersion("1.3.3")+"  preferencePolicy: Ignore\n", Pool)
	assert.False(t, s.Spec().Karpenter.IgnorePreferences)
	assert.Contains(t, Remarks(s), "preferencePolicy (from 1.4)")
}
