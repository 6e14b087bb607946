package calibrate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/internal/dump"
	"github.com/driftsim/driftsim/sim/result"
)

func fitted(t *testing.T, log string, objects ...string) *Fitted {
	t.Helper()
	var e Evidence
	var err error
	if log != "" {
		require.NoError(t, e.Read("karpenter.log", strings.NewReader(log)))
	}
	if objects != nil {
		e.Dump, err = dump.Read(t.Context(), dump.Source{Name: "dump.json",
			Text: strings.NewReader(`{"kind":"List","items":[` + strings.Join(objects, ",") + `]}`)})
		require.NoError(t, err)
	}
	f, err := e.Fit(nil)
	require.NoError(t, err)
	return f
}

func field(t *testing.T, fits []result.Fit, name string) result.Fit {
	t.Helper()
	i := slices.IndexFunc(fits, func(f result.Fit) bool { return f.Field == name })
	require.GreaterOrEqual(t, i, 0, "%s is not fitted", name)
	return fits[i]
}

func logLine(seconds float64, message, fields string) string {
	return fmt.Sprintf(`{"level":"INFO","time":%q,"message":%q,%s}`+"\n", after(seconds).Format(time.RFC3339Nano), message, fields)
}

// stamp truncates to the second, as the API server does.
func stamp(seconds float64) string { return after(seconds).Format(time.RFC3339) }

func condition(kind string, seconds float64) string {
	return fmt.Sprintf(`{"type":%q,"status":"True","lastTransitionTime":%q}`, kind, stamp(seconds))
}

type boot struct {
	name, instanceType, class, taint                  string
	created, launched, registered, ready, initialized float64
}

func (b boot) objects() string {
	return fmt.Sprintf(`{"apiVersion":"karpenter.sh/v1","kind":"NodeClaim","metadata":{"name":%[1]q,"creationTimestamp":%q,"labels":{"node.kubernetes.io/instance-type":%q}},
		"spec":{"nodeClassRef":{"name":%q},"startupTaints":[{"key":%q}]},"status":{"nodeName":%[1]q,"conditions":[%[6]s,%s,%s]}},
		{"apiVersion":"v1","kind":"Node","metadata":{"name":%[1]q,"creationTimestamp":%[9]q},"status":{"conditions":[%s]}}`,
		b.name, stamp(b.created), b.instanceType, b.class, b.taint,
		condition("Launched", b.launched), condition("Registered", b.registered), condition("Initialized",
			b.initialized), stamp(b.registered), condition("Ready", b.ready))
}

type pod struct {
	name, node, container        string
	bound, running, probed, gate float64
	restarts                     int
}

func (p pod) object() string {
	gates := ""
	if p.gate > 0 {
		gates = `{"conditionType":"example.com/gate"}`
	}
	return fmt.Sprintf(`{"apiVersion":"v1","kind":"Pod","metadata":{"name":%q,"namespace":"default","labels":{"pod-template-hash":"abc"},
		"ownerReferences":[{"apiVersion":"apps/v1","kind":"ReplicaSet","name":"web-abc","controller":true}]},"spec":{"nodeName":%q,"containers":[%s],"readinessGates":[%s]},
		"status":{"conditions":[%s,%s,%s],"containerStatuses":[{"restartCount":%d,"state":{"running":{"startedAt":%q}}}]}}`,
		p.name, p.node, cmp.Or(p.container, "{}"), gates,
		condition("PodScheduled", p.bound), condition("ContainersReady", p.probed), condition("Ready",
			p.probed+p.gate), p.restarts, stamp(p.running))
}
