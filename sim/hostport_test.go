package sim_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestNoNodeIsLaunchedForAPortThatADaemonSetWillTake(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string) {
		const ports = "[{containerPort: 80, hostPort: 9100}]"
		run := threeNodes().events().set("nodes=null", "duration=5m", webPod+"spec.containers[0].ports="+ports).add(`
{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: agent}, spec: {selector: {matchLabels: {app: agent}},
 template: {metadata: {labels: {app: agent}}, spec: {containers: [{name: main, image: agent, ports: `+ports+`}]}}}}`).run(t, engine)
		assert.Zero(t, run.Summary.PeakNodes)
	})
}
