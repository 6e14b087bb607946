package cluster

import (
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/engine"
)

// Kind is the kind of controller that owns a workload's pods.
type Kind string

// The modelled workload kinds.
const (
	Deployment Kind = "Deployment"
	DaemonSet  Kind = "DaemonSet"
)

// Manifest is a workload as the user wrote it. Runs share it and never change it.
type Manifest struct {
	Kind      Kind
	Namespace string
	Name      string
	Replicas  int // of a Deployment
	// Template is valid, with Spec.Priority resolved from its PriorityClass. It
	// lacks the defaults that pods get on admission: see Admit.
	Template corev1.PodTemplateSpec
	Timing   Timing
	// MinAvailable is the share of its replicas that should stay warm, or nil if none is given.
	MinAvailable *float64
}

// Key is "namespace/name", as results name a workload.
func (m *Manifest) Key() string { return m.Namespace + "/" + m.Name }

// Ref is "kind/namespace/name", as scenarios name a workload.
func (m *Manifest) Ref() string { return strings.ToLower(string(m.Kind)) + "/" + m.Key() }

// Timing is what a manifest cannot say about its pods.
type Timing struct {
	ImagePull engine.Dist   // bound -> containers start; init containers belong here
	Startup   engine.Dist   // containers start -> they answer probes
	Warmup    engine.Dist   // Ready -> warm
	Gates     engine.Dist   // containers ready -> readiness gates met
	PreStop   time.Duration // how long the preStop hook runs if let be
	Shutdown  engine.Dist   // SIGTERM -> exit
}
