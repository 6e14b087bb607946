package document

import (
	"fmt"
	"reflect"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gopkg.in/yaml.v3"

	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/ec2"
)

func decodeText(t *testing.T, text string) *Scenario {
	t.Helper()
	var faults tree.Faults
	s := Decode(tree.Read(tree.Parse("in.yaml", []byte(text), nil, &faults)[0], "", &faults))
	require.Empty(t, faults.List)
	return s
}

// everyField lists the fields of all sections, and what each holds.
func everyField(f field) (all []field) {
	switch {
	case f.typ.Kind() == reflect.Pointer || shapeOf(f.typ) == listShape || shapeOf(f.typ) == mapShape:
		all = everyField(f.inner())
	case shapeOf(f.typ) == sectionShape:
		for _, inner := range fieldsOf(f.typ) {
			all = append(all, everyField(inner)...)
		}
	}
	return append(all, f)
}

func TestTagsSuitTheirTypes(t *testing.T) {
	for _, f := range everyField(root) {
		var faults tree.Faults
		if f.fallback != "" {
			f.decode(tree.Read(&tree.Node{}, f.name, &faults), reflect.New(f.typ).Elem())
			assert.Empty(t, faults.List, "the default of %s", f.name)
		}
		for _, bound := range []string{f.low, f.high} {
			var err error
			switch f.typ {
			case reflect.TypeFor[Field[int]](), reflect.TypeFor[Field[int64]]():
				_, err = strconv.ParseInt(bound, 10, 64)
			case reflect.TypeFor[Field[float64]]():
				_, err = strconv.ParseFloat(bound, 64)
			case reflect.TypeFor[Field[time.Duration]]():
				if bound != "" {
					_, err = units.ParseDuration(bound)
				}
			}
			assert.NoError(t, err, "the range of %s", f.name)
		}
	}
}

// This package imports no model, so these lists are written twice.
func TestTheKeysOfMapsAreTheModels(t *testing.T) {
	enums := map[string]string{}
	for _, f := range everyField(root) {
		enums[f.name] = fmt.Sprint(f.enum)
	}
	assert.Equal(t, fmt.Sprint(cluster.Reasons), enums["Workload.Unhealthy"])
	assert.Equal(t, fmt.Sprint(cluster.ResourceNames), enums["Nodes.Allocatable"])
	assert.Equal(t, fmt.Sprint(ec2.QuotaGroups), enums["Quotas.OnDemand"])
	assert.Equal(t, fmt.Sprint(ec2.QuotaGroups), enums["Quotas.Spot"])
}

func TestADefaultIsNotGiven(t *testing.T) {
	s := decodeText(t, "karpenter: {pollInterval: 20s, pacing: null}")
	assert.Equal(t, 20*time.Second, s.Karpenter.PollInterval.Value)
	assert.Equal(t, "window", s.Karpenter.Pacing.Value)
	assert.False(t, s.Karpenter.Pacing.Given())
	assert.Equal(t, 20*time.Second, s.Cloud.Latency.Register.Dist().Quantile(0.5))
	assert.False(t, s.Cloud.Latency.Register.Given())
}

func TestWhatIsEncodedIsWhatWasDecoded(t *testing.T) {
	const text = `name: "10"
cloud: {zones: [us-east-1a, {name: us-east-1b, id: use1-az4}]}
workloads: [{target: job/a, runTime: 1d2h, unhealthy: {Missing: 2}}]
events: [{at: 0s, drift: {}}]
nodes: [{nodePool: a, labels: {role: ""}, allocatable: {cpu: 3900m}, pods: {deployment/web: [5m, {count: 2, age: 1h}], job/a: 1}}]
`
	written, err := yaml.Marshal(Encode(decodeText(t, text)))
	require.NoError(t, err)
	assert.YAMLEq(t, text, string(written))
}
