package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/driftsim/driftsim/scenarios"
)

func TestValidateShowsTheWeekAndItsTraps(t *testing.T) {
	got := driftsim(t, exitDone, "validate", "five-minute-gap", "--set", "nodepool/default:spec.limits={cpu: 30}",
		"--set", `nodepool/default:spec.disruption.budgets=[{nodes: "35%", schedule: "0 1 * * mon", duration: 4h}]`)
	assert.Regexp(t, `01:00-05:00 +4 nodes at once\n.*\n +Tue-Sun +all day +no limit\n`, got.stdout)
	assert.Contains(t, got.stderr, "no limit at all")
	assert.Contains(t, got.stderr, "limits.cpu is 30 and 36 are in use")
}

func TestExamplesHaveNoTrapEvenWithAnInterval(t *testing.T) {
	for _, example := range scenarios.Examples() {
		args := []string{"validate", example.Name}
		if strings.Contains(string(example.Text), "kind: NodePool") {
			args = append(args, "--set", "karpenter.driftInterval=10m")
		}
		assert.Empty(t, driftsim(t, exitDone, args...).stderr, example.Name)
	}
}
