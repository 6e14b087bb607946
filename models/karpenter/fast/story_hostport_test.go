package fast_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	. "github.com/driftsim/driftsim/internal/storytest"
)

func TestNoNodeIsLaunchedForAPortThatADaemonSetWillTake(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		const ports = "[{containerPort: 80, hostPort: 9100}]"
		run := ThreeNodes().Events().Set("nodes=null", "duration=5m", WebPod+"spec.containers[0].ports="+ports).Add(`
{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: agent}, spec: {selector: {matchLabels: {app: agent}},
 template: {metadata: {labels: {app: agent}}, spec: {containers: [{name: main, image: agent, ports: `+ports+`}]}}}}`).Run(t, engine)
		assert.Zero(t, run.Summary.PeakNodes)
	})
}
