package resolve_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	. "github.com/driftsim/driftsim/internal/scenariotest"
)

func TestBadNodeEvents(t *testing.T) {
	for _, c := range []struct{ event, field, message string }{
		{"taint: {effect: NoExecute}", "taint.key", "missing"},
		{"taint: {key: a}", "taint.effect", "missing"},
		{"taint: {key: a, effect: NoExcute}", "taint.effect", "did you mean NoExecute?"},
		{"taint: {key: a=b, effect: NoExecute}", "taint.key", "not a taint's key"},
		{"taint: {key: a, value: b c, effect: NoExecute}", "taint.value", "not a taint's value"},
		{"taint: {key: node.kubernetes.io/unreachable, effect: NoExecute}", "taint.key", "use failNodes"},
		{"untaint: {key: node.kubernetes.io/unschedulable}", "untaint.key", "uncordon"},
		{"failNodes: {mode: NotReady}", "failNodes.mode", "did you mean notReady?"},
		{"failNodes: {for: 0s}", "failNodes.for", "more than 0s"},
		{"drain: {timeout: 60}", "drain.timeout", "60s"},
		{"cordon: {count: 1}", "cordon.count", "unknown field"},
	} {
		_, err := Parse(Header+"events: [{at: 0s, "+c.event+"}]", Pool, Class, Web)
		AssertFault(t, err, 3, "events[0]."+c.field, c.message)
	}
}

func TestAFormerTaintKeyInAnEventIsWarnedOf(t *testing.T) {
	s := MustParse(t, Header+`events: [{at: 0s, taint: {key: node.alpha.kubernetes.io/notReady, value: "", effect: NoExecute}}]`, Pool, Class, Web)
	assert.Contains(t, strings.Join(s.Warnings(), "\n"), "now sets node.kubernetes.io/not-ready")
}
