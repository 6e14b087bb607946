package calibrate

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/sim/result"
)

func TestANodesReady(t *testing.T) {
	for name, c := range map[string]struct {
		ready, initialized float64
		want               string
	}{
		"is taken from its condition":                   {50, 54, "20s"},
		"is Initialized less half a pass if it flapped": {4000, 54, "21.5s"},
		"runs on while a device plugin holds the node":  {50, 110, "77.5s"},
	} {
		f := fitted(t, "", boot{name: "a", launched: 2, registered: 30, ready: c.ready, initialized: c.initialized}.objects())
		ready := field(t, f.Latency, "ready")
		assert.Equal(t, c.want, ready.Value, name)
		assert.Contains(t, ready.Caveats, "too few to trust")
	}
}

func TestAClaimThatIsYoungerThanItsNodeIsLeftOut(t *testing.T) {
	f := fitted(t, "", boot{name: "a", launched: 2, registered: 30, ready: 50, initialized: 51}.objects(),
		boot{name: "restored", created: 900, launched: 900, registered: 30, ready: 50, initialized: 901}.objects())
	assert.Equal(t, 1, field(t, f.Latency, "launch").Samples)
}

func TestOnlyFamiliesThatPlainlyDifferGetOverrides(t *testing.T) {
	objects := []string{
		`{"apiVersion":"karpenter.k8s.aws/v1","kind":"EC2NodeClass","metadata":{"name":"al"},"spec":{"amiSelectorTerms":[{"alias":"al2023@latest"}]}}`,
		`{"apiVersion":"karpenter.k8s.aws/v1","kind":"EC2NodeClass","metadata":{"name":"br"},"spec":{"amiFamily":"Bottlerocket"}}`,
		`{"apiVersion":"karpenter.k8s.aws/v1","kind":"EC2NodeClass","metadata":{"name":"odd"},"spec":{"amiSelectorTerms":[{"alias":"odd"}]}}`,
	}
	for _, g := range []struct {
		count               int
		instanceType, class string
		register            float64
	}{{9, "m5.large", "al", 30}, {6, "c5.large", "al", 31}, {5, "m5.large", "br", 15}, {5, "g5.xlarge", "al", 80}, {1, "r5.large",
		"al", 30}} {
		for range g.count {
			at := 2 + g.register
			objects = append(objects, boot{name: fmt.Sprint(len(objects)), instanceType: g.instanceType, class: g.class,
				launched: 2, registered: at, ready: at + 10, initialized: at + 12}.objects())
		}
	}
	f := fitted(t, "", objects...)
	assert.Equal(t, []result.FitGroup{
		{Key: "instanceFamily", Name: "g5", Fits: []result.Fit{{Field: "register", Value: "80s", Samples: 5, MeanSeconds: 80}}},
		{Key: "amiFamily", Name: "Bottlerocket", Fits: []result.Fit{{Field: "register", Value: "15s", Samples: 5, MeanSeconds: 15}}},
	}, f.Overrides)
	assert.Equal(t, result.Fit{Field: "register", Value: "30.4s", Samples: 16, MeanSeconds: 30.4}, field(t, f.Latency, "register"))
	_, err := f.apply(load(t, "cloud.latencyOverrides=[{instanceFamily: m5, ready: 1s}]"))
	require.NoError(t, err)
}

func TestOnlyAPodsFirstStartCounts(t *testing.T) {
	objects := []string{
		boot{name: "new", registered: 9000, ready: 9010}.objects(),
		boot{name: "old", registered: 30, ready: 40}.objects(),
		boot{name: "flapped", registered: 8900, ready: 9200}.objects(),
	}
	for _, p := range []pod{
		{name: "a", node: "new", running: 9120, probed: 9160},
		{name: "b", node: "new", running: 9120, probed: 9160},
		{name: "cached", node: "old", running: 9101, probed: 9141},
		{name: "restarted", node: "new", running: 9500, probed: 9505, restarts: 1},
		{name: "unready-soon", node: "new", running: 9120, probed: 9600},
		{name: "unready-days-later", node: "new", running: 9120, probed: 400_000},
		{name: "on-flapped-node", node: "flapped", running: 9120, probed: 9201},
	} {
		p.bound, p.gate, p.container = 9100, 15, `{"readinessProbe":{}}`
		objects = append(objects, p.object())
	}
	workloads := fitted(t, "", objects...).Workloads
	assert.Equal(t, []result.FitGroup{{Key: "target", Name: "deployment/default/web", Fits: []result.Fit{
		{Field: "imagePull", Value: "20s", Samples: 5, MeanSeconds: 20, Caveats: []string{"1 on older nodes left out"}},
		{Field: "startup", Value: "35s", Samples: 3, MeanSeconds: 35,
			Caveats: []string{"too few to trust", "2 left out as Ready for a second time", "less the wait for a probe"}},
		{Field: "readinessGates", Value: "15s", Samples: 5, MeanSeconds: 15},
	}}}, workloads)
}

func TestAStartThatTheInitialDelayHidesIsNotPassedOffAsMeasured(t *testing.T) {
	f := fitted(t, "", pod{name: "a", running: 5, probed: 65, container: `{"readinessProbe":{"initialDelaySeconds":60}}`}.object())
	startup := field(t, f.Workloads[0].Fits, "startup")
	assert.Equal(t, "0s", startup.Value)
	assert.Contains(t, startup.Caveats, "every pod passed its first probe, so anything under 60s fits")
}
