package cluster

import (
	"cmp"
	"strconv"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/internal/kinds"
)

// Kind is the kind of controller that owns a workload's pods.
type Kind string

// The modelled workload kinds.
const (
	Deployment  Kind = "Deployment"
	StatefulSet Kind = "StatefulSet"
	DaemonSet   Kind = "DaemonSet"
	Job         Kind = "Job"
)

// Manifest is a workload as the user wrote it. Runs share it and never change it.
type Manifest struct {
	Kind Kind
	// WrittenKind is that of the manifest where it is not Kind: a CronJob runs as Jobs, and a Rollout as a Deployment.
	WrittenKind string
	Namespace   string
	Name        string
	Replicas    int // of a Job, the pods that it starts with; of a DaemonSet, 0
	// Revision numbers a Deployment's distinct templates, from 0.
	Revision int
	MinReady time.Duration // how long a pod must be Ready for its controller to move on
	Strategy Strategy      // of a Deployment
	Stateful StatefulSpec
	Batch    JobSpec
	// ClaimTemplates are a StatefulSet's. Admission works out Volumes, and Stateful.Volumes, from all the claims.
	ClaimTemplates []corev1.PersistentVolumeClaim
	Volumes        Volumes
	// Attachments is how many EBS volumes each pod has to itself. They count towards its node's limit.
	Attachments int
	// Template is valid, with Spec.Priority resolved from its PriorityClass. It
	// lacks the defaults that pods get on admission: see Admit.
	Template corev1.PodTemplateSpec
	Timing   Timing
	// MinAvailable is the share of its replicas that should stay warm, or nil if none is given.
	MinAvailable *float64
	// Unhealthy has a reason for each of its pods that is never Ready, in the order of Reasons.
	Unhealthy []Reason
	// Loads are the demand on the workload as a whole, by metric.
	Loads map[string]*Load
	// KeepsReplicas marks an update that leaves the replicas as they are, which an HPA may have changed.
	KeepsReplicas bool
}

// Strategy is how a Deployment goes from one template to the next.
type Strategy struct {
	Recreate                 bool
	MaxSurge, MaxUnavailable intstr.IntOrString
}

// StatefulSpec is what only a StatefulSet has.
type StatefulSpec struct {
	Parallel     bool // podManagementPolicy
	FirstOrdinal int
	Volumes      bool // it has volumeClaimTemplates that are zonal
	DropsVolumes bool // of the pods that are scaled away
}

// JobSpec is what only a Job has.
type JobSpec struct {
	Parallelism  int
	Completions  *int // nil if the first success ends the need for new pods
	BackoffLimit int
	Deadline     *time.Duration // from when it is not suspended
	// WaitsForExit is the podReplacementPolicy Failed: a terminating pod keeps its place.
	WaitsForExit bool
	// FailureRules are those of the podFailurePolicy.
	FailureRules []batchv1.PodFailurePolicyRule
	TTL          *time.Duration // ttlSecondsAfterFinished
	Cron         *CronSpec      // of a CronJob, whose Kind is Job too
}

// Key is "namespace/name", as results name a workload.
func (m *Manifest) Key() string { return m.Namespace + "/" + m.Name }

// Ref is "kind/namespace/name", as scenarios name a workload.
func (m *Manifest) Ref() string { return kinds.Ref(m.KindName(), m.Namespace, m.Name) }

// KindName is the kind as the manifest has it.
func (m *Manifest) KindName() string { return cmp.Or(m.WrittenKind, string(m.Kind)) }

// Serves reports whether the workload keeps a number of replicas running, so that its availability is measured.
func (m *Manifest) Serves() bool { return m.Kind == Deployment || m.Kind == StatefulSet }

// seed tells one revision from another.
func (m *Manifest) seed(of engine.Seed) engine.Seed {
	if m.Revision == 0 {
		return of
	}
	return of.For("revision", strconv.Itoa(m.Revision))
}

// Timing is what a manifest cannot say about its pods.
type Timing struct {
	FirstPull engine.Dist   // bound -> the node has the images, if it lacks any
	ImagePull engine.Dist   // from then -> sidecars start, and then containers; other init containers belong here
	Startup   engine.Dist   // containers start -> they answer probes
	Warmup    engine.Dist   // started and Ready -> warm
	Gates     engine.Dist   // containers ready -> readiness gates met
	PreStop   time.Duration // how long the preStop hook runs if let be
	Shutdown  engine.Dist   // SIGTERM -> exit
	RunTime   engine.Dist   // containers start -> a Job's pod succeeds
	// SidecarPreStop is the longest preStop hook of a sidecar, which runs while the application stops.
	SidecarPreStop time.Duration
}
