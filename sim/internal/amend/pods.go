package amend

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/internal/kinds"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/sim/internal/world"
)

// InPodTemplate puts the path to a workload's pod template before a setting.
func InPodTemplate(w *cluster.Workload, setting string) string {
	kind, _ := kinds.Named(w.KindName())
	return w.Ref() + ":" + strings.Join(append(slices.Clone(kind.Template), setting), ".")
}

// PDB lets so many of a workload's pods go at a time, by the PDB that it has or else by a new one.
func PDB(in *world.World, w *cluster.Workload, maxUnavailable int) []string {
	if len(w.PDBs) == 0 {
		return []string{fmt.Sprintf("pdb/%s={maxUnavailable: %d, selector: %s}", w.Key(), maxUnavailable, OwnSelector(in, w))}
	}
	pdb := w.PDBs[0]
	set := []string{fmt.Sprintf("%s:spec.maxUnavailable=%d", pdb.Ref(), maxUnavailable)}
	if pdb.Manifest.Spec.MinAvailable != nil {
		set = append(set, pdb.Ref()+":spec.minAvailable=null")
	}
	return set
}

// OwnSelector selects a workload's pods by one label if one sets them apart, and otherwise by all.
func OwnSelector(in *world.World, w *cluster.Workload) string {
	labels := w.Template.Labels
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		shared := slices.ContainsFunc(in.Workloads, func(other *cluster.Workload) bool {
			return other.Namespace == w.Namespace && (other.Template.Labels[key] == labels[key]) != (other.Owner == w.Owner)
		})
		if !shared {
			labels = map[string]string{key: labels[key]}
			break
		}
	}
	return fmt.Sprintf("{matchLabels: %s}", lo.Must(json.Marshal(labels)))
}

// Spread spreads a workload's pods over the values of a node label, in place of any such spread that it has.
func Spread(in *world.World, w *cluster.Workload, key string, maxSkew int) string {
	constraints := w.Template.Spec.TopologySpreadConstraints
	index := slices.IndexFunc(constraints, func(c corev1.TopologySpreadConstraint) bool { return c.TopologyKey == key })
	if index < 0 {
		index = len(constraints)
	}
	return InPodTemplate(w, fmt.Sprintf("spec.topologySpreadConstraints[%d]={topologyKey: %s, maxSkew: %d, "+
		"minDomains: 2, whenUnsatisfiable: DoNotSchedule, labelSelector: %s}", index, key, maxSkew, OwnSelector(in, w)))
}

// OnePerNode adds a required anti-affinity that keeps a workload's pods on separate nodes.
func OnePerNode(in *world.World, w *cluster.Workload) string {
	index := lo.CountBy(w.Affinities, func(a cluster.Affinity) bool { return a.Anti && a.Weight == 0 })
	return InPodTemplate(w, fmt.Sprintf("spec.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution[%d]="+
		"{topologyKey: %s, labelSelector: %s}", index, corev1.LabelHostname, OwnSelector(in, w)))
}

// ProbeOnFirstPort gives the first container a readiness probe.
func ProbeOnFirstPort(w *cluster.Workload) string {
	port := int32(8080)
	if ports := w.Template.Spec.Containers[0].Ports; len(ports) > 0 {
		port = ports[0].ContainerPort
	}
	return InPodTemplate(w, fmt.Sprintf("spec.containers[0].readinessProbe={tcpSocket: {port: %d}}", port))
}

// ReadinessDelay keeps a pod from being Ready for a time from its start. It adds a probe if no container has one.
func ReadinessDelay(w *cluster.Workload, delay time.Duration) (set []string) {
	index := slices.IndexFunc(w.Template.Spec.Containers, func(c corev1.Container) bool { return c.ReadinessProbe != nil })
	if index < 0 {
		index, set = 0, []string{ProbeOnFirstPort(w)}
	}
	field := fmt.Sprintf("spec.containers[%d].readinessProbe.initialDelaySeconds=%d", index, int(delay.Seconds()))
	return append(set, InPodTemplate(w, field))
}

// DoNotDisrupt gives a workload's pods the annotation karpenter.sh/do-not-disrupt.
func DoNotDisrupt(w *cluster.Workload, value string) string {
	return InPodTemplate(w, fmt.Sprintf("metadata.annotations[%q]=%s", karpv1.DoNotDisruptAnnotationKey, value))
}

// SurgeFirst has a Deployment's own updates start a new pod before they end an old one.
func SurgeFirst(w *cluster.Workload) string {
	return w.Ref() + ":spec.strategy={type: RollingUpdate, rollingUpdate: {maxUnavailable: 0, maxSurge: 1}}"
}
