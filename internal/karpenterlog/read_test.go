package karpenterlog

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/internal/dump"
)

func TestALineIsFoundInEveryWrapping(t *testing.T) {
	const line = `{"level":"INFO","time":"2026-03-02T08:00:00.000Z","message":"deleted node","Node":{"name":"a"}}`
	quoted := strconv.Quote(line)
	want := []Entry{{At: time.Date(2026, 3, 2, 8, 0, 0, 0, time.UTC), Step: Gone, Node: "a"}}
	for form, text := range map[string]string{
		"kubectl --prefix --timestamps": "[pod/karpenter-1/controller] 2026-03-02T08:00:01Z " + line + "\r\n",
		"aws as text":                   "EVENTS\t1\tstream\t" + line + "\t1772438400000",
		"aws as JSON":                   "{\n  \"events\": [\n    {\n      \"message\": " + quoted + "\n    }\n  ]\n}\n",
		"Fluent Bit":                    `{"time":"2026-03-02T08:00:01Z","log":` + quoted + `}`,
		"Fluent Bit in CloudWatch":      `{"events":[{"message":` + strconv.Quote(`{"log":`+quoted+`}`) + `}]}`,
		"Logs Insights as JSON":         "[\n  {\n    \"@message\": " + strings.ReplaceAll(line, ",", ",\n    ") + "\n  }\n]",
		"CSV":                           "@timestamp,@message\n2026-03-02 08:00:00,\"" + strings.ReplaceAll(line, `"`, `""`) + "\"\n",
		"logcli":                        `2026-03-02T08:00:00Z {app="karpenter", pod="a"} ` + line,
		"logcli as JSON":                `{"labels":{"level":"info"},"line":` + quoted + `}`,
		"Loki's API":                    `{"data":{"result":[{"stream":{},"values":[["1772438400",` + quoted + `]]}]}}`,
	} {
		var log Log
		require.NoError(t, log.Read("k.log", strings.NewReader(text)), form)
		assert.Equal(t, want, log.Entries, form)
		assert.Empty(t, log.Notes, form)
	}
}

func TestEventsNameTheirCauseAndObject(t *testing.T) {
	for message, want := range map[string]string{
		`Pdb prevents pod evictions (PodDisruptionBudget=[shop/web])`:                          "pdb pdb/shop/web",
		`Cannot disrupt Node: pdb "shop/web" prevents pod evictions`:                           "pdb pdb/shop/web",
		`Eviction does not support multiple PDBs (PodDisruptionBudget(s)=[shop/a shop/b])`:     "pdb pdb/shop/a",
		`Failed to drain node, evicting pod violates a PDB (Pod=shop/web-0)`:                   "pdb pod/shop/web-0",
		`Pod has "karpenter.sh/do-not-disrupt" annotation (Pod=shop/job-1)`:                    "doNotDisrupt pod/shop/job-1",
		`Cannot disrupt Node: pod "shop/job-1" has "karpenter.sh/do-not-disrupt" annotation`:   "doNotDisrupt pod/shop/job-1",
		`Not all pods would schedule, shop/web-0 => incompatible requirements`:                 "unschedulable pod/shop/web-0",
		`Not all pods would schedule, shop/web-0 => exceed limits for nodepool (NodePool=gpu)`: "limits nodepool/gpu",
		`Not all pods would schedule, shop/web-0 => exceed limits for nodepool: "gpu"`:         "limits nodepool/gpu",
		`No allowed disruptions for disruption reason Drifted due to blocking budget`:          "budget ",
		`No allowed disruptions for disruption reason Empty due to blocking budget`:            " ",
		`Node is nominated for a pending pod`:                                                  " ",
	} {
		got := troubleOf(dump.Event{Reason: "DisruptionBlocked", Message: message})
		assert.Equal(t, want, got.Cause+" "+got.Object, message)
	}
}
