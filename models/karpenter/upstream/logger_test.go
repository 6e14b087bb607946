package upstream_test

import (
	"sync/atomic"
	"testing"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim"
)

// countingSink counts the calls that make controller-runtime complain when no logger is set.
type countingSink struct {
	log.NullLogSink
	calls atomic.Int64
}

func (s *countingSink) Enabled(int) bool               { s.calls.Add(1); return false }
func (s *countingSink) Error(error, string, ...any)    { s.calls.Add(1) }
func (s *countingSink) WithName(string) logr.LogSink   { s.calls.Add(1); return s }
func (s *countingSink) WithValues(...any) logr.LogSink { s.calls.Add(1); return s }

// The global logger can be set only once in a process, so repeats of the test share its sink.
var globalSink countingSink

func TestARunNeverUsesTheGlobalLogger(t *testing.T) {
	log.SetLogger(logr.New(&globalSink))
	globalSink.calls.Store(0)
	scenario, err := scenarios.Load("five-minute-gap")
	require.NoError(t, err)
	_, err = sim.Run(t.Context(), scenario, sim.Options{Engine: "karpenter"})
	require.NoError(t, err)
	require.Zero(t, globalSink.calls.Load())

	log.Log.Info("this shows that the sink is in place")
	require.NotZero(t, globalSink.calls.Load())
}
