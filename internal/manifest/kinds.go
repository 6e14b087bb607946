package manifest

import (
	"github.com/driftsim/driftsim/internal/kinds"
	"github.com/driftsim/driftsim/internal/tree"
)

// reader is how one row of the table of kinds is read.
type reader struct {
	read func(*Object, tree.Value)
	// crd defaults and validates one of Karpenter's kinds.
	crd func() *crd
	// unread are the keys of the spec that play no part, and are dropped before anything looks at them.
	unread []string
	// keepsPlaceholders is set if read takes a placeholder for a value that is not known.
	keepsPlaceholders bool
	// makes gives the manifests that a kind's operator creates for an object. Only those bear on a result.
	makes func(o *Object, v tree.Value, in Set) []*Object
}

// readers is by the name of a kind. It is filled in init, since the readers refer to it.
var readers map[string]reader

func init() {
	readers = map[string]reader{
		"NodePool":     {read: (*Object).readNodePool, crd: nodePoolCRD},
		"EC2NodeClass": {read: (*Object).readNodeClass, crd: nodeClassCRD},
		"NodeOverlay":  {read: (*Object).readNodeOverlay, crd: nodeOverlayCRD},

		"Deployment":  {read: (*Object).readDeployment},
		"StatefulSet": {read: (*Object).readStatefulSet},
		"DaemonSet":   {read: (*Object).readDaemonSet},
		"Job":         {read: (*Object).readJob},
		"CronJob":     {read: (*Object).readCronJob},
		"Rollout":     {read: (*Object).readRollout, unread: rolloutReleaseFields},

		"PodDisruptionBudget":     {read: (*Object).readPDB},
		"HorizontalPodAutoscaler": {read: (*Object).readHPA},
		"ProvisioningRequest":     {read: (*Object).readProvisioningRequest},
		"PodTemplate":             {read: (*Object).readPodTemplate},

		"Namespace":     {read: (*Object).readNamespace},
		"PriorityClass": {read: (*Object).readPriorityClass},
		"LimitRange":    {read: (*Object).readLimitRange},
		"RuntimeClass":  {read: (*Object).readRuntimeClass},

		"SecurityGroupPolicy": {read: (*Object).readSecurityGroupPolicy, unread: []string{"securityGroups"}},
		"ServiceAccount":      {read: func(*Object, tree.Value) {}, keepsPlaceholders: true},

		"StorageClass":          {read: (*Object).readStorageClass, keepsPlaceholders: true},
		"PersistentVolume":      {read: (*Object).readPersistentVolume, keepsPlaceholders: true},
		"PersistentVolumeClaim": {read: (*Object).readVolumeClaim, keepsPlaceholders: true},

		"ScaledObject":  {read: needSpec, makes: (*Object).kedaHPA},
		"Prometheus":    {read: needSpec, makes: prometheus.statefulSets},
		"Alertmanager":  {read: needSpec, makes: alertmanager.statefulSets},
		"ThanosRuler":   {read: needSpec, makes: thanosRuler.statefulSets},
		"Cluster":       {read: needSpec, makes: (*Object).postgresInstances},
		"Kafka":         {read: needSpec, makes: (*Object).kafkaCluster},
		"KafkaNodePool": {read: needSpec, makes: (*Object).kafkaNodePool},
	}
}

// needSpec is all the reading that an operator's kind gets until every manifest is known.
func needSpec(_ *Object, v tree.Value) { v.Get("spec").Mapping() }

// The names of the kinds that have pods, and of those among them that have a number of replicas.
var (
	WorkloadKinds = kinds.Names(kinds.Kind.HasPods)
	ScalableKinds = kinds.Names(kinds.Kind.Scalable)
)

// OfKind is the object's row in the table of kinds.
func (o *Object) OfKind() kinds.Kind {
	kind, _ := kinds.Named(o.Kind)
	return kind
}

// ForOperator reports whether the object only tells an operator what to make.
func (o *Object) ForOperator() bool { return readers[o.Kind].makes != nil }

// Template is the pod template of a workload or a PodTemplate, as written.
func (o *Object) Template(faults *tree.Faults) tree.Value {
	if o.PodTemplate != nil {
		return o.Value(faults).Get("template")
	}
	return o.Value(faults).Get(o.OfKind().Template...)
}
