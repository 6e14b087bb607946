package storytest

import (
	"flag"
	"fmt"
	"strings"

	"github.com/driftsim/driftsim/sim/result"
)

const (
	AtomicClass = "best-effort-atomic-scale-up"
	// WorkerTemplate fills a c4 node.
	WorkerTemplate = `{apiVersion: v1, kind: PodTemplate, metadata: {name: worker}, template: {spec: {containers: [{name: w, image: w, resources: {requests: {cpu: "4"}}}]}}}`
)

func ProvisioningRequest(name, class string, pods int) string {
	return fmt.Sprintf("{apiVersion: autoscaling.x-k8s.io/v1, kind: ProvisioningRequest, metadata: {name: %s}, "+
		"spec: {provisioningClassName: %s.autoscaling.x-k8s.io, podSets: [{podTemplateRef: {name: worker}, count: %d}]}}", name, class, pods)
}

// gang is a Job of pods like WorkerTemplate that waits for the request "first".
func gang(pods int) string {
	return fmt.Sprintf(`{apiVersion: batch/v1, kind: Job, metadata: {name: gang}, spec: {suspend: true, parallelism: %d, completions: %[1]d, template: {
 metadata: {annotations: {autoscaling.x-k8s.io/consume-provisioning-request: first}},
 spec: {restartPolicy: Never, containers: [{name: w, image: w, resources: {requests: {cpu: "4"}}}]}}}}`, pods)
}

func ConditionsOf(r result.ProvisioningRequest) string {
	var words []string
	for _, c := range r.Conditions {
		words = append(words, c.Type+"="+c.Status+":"+c.Reason)
	}
	return strings.Join(words, " ")
}

const (
	AutoscalerFlag = "clusterAutoscaler."
	NodeGroups     = "clusterAutoscaler.nodeGroups="
)

func StartupTaint(poolName, removeAfter string) []string {
	return []string{
		"nodepool/" + poolName + ":spec.template.spec.startupTaints=[{key: cni, effect: NoSchedule}]",
		"cloud.startupTaints=[{key: cni, removeAfter: " + removeAfter + "}]",
	}
}

// In seconds: how long a refused offering is hidden and the most that the sweep adds, the
// wait for a node to register, and a spot instance's notice.
const HiddenFor, CacheSweep, RegistrationTimeout, SpotNotice = 180, 10, 900, 120

const DriftNow = "{at: 0s, drift: {}}"

func Deleting(at, what string) string { return "{at: " + at + ", delete: {" + what + "}}" }

const ReportCronJob = `
apiVersion: batch/v1
kind: CronJob
metadata: {name: report}
spec:
  schedule: "*/10 * * * *"
  jobTemplate: {spec: {template: {spec: {containers: [{name: main, image: app, resources: {requests: {cpu: 1}}}]}}}}`

func Patch(at, target, merge string) string {
	return fmt.Sprintf("{at: %s, patch: {target: %s, merge: %s}}", at, target, merge)
}

var Generated = flag.Int("generated", 12, "the number of generated scenarios on which the engines are compared")

// Hour is in seconds.
const Hour = 3600.0

func Gaps(times []float64) (between []float64) {
	for i := 1; i < len(times); i++ {
		between = append(between, times[i]-times[i-1])
	}
	return between
}

const (
	IgnoreDisruption = "{rules: [{action: Ignore, onPodConditions: [{type: DisruptionTarget}]}]}"
	RunTime          = 300
)

const (
	ZoneID  = "topology.k8s.aws/zone-id"
	EBSZone = "topology.ebs.csi.aws.com/zone"
	// In this account the order of the IDs is not that of the names.
	PairedZones = "cloud.zones=[{name: a, id: use1-az6}, {name: b, id: use1-az1}, {name: c, id: use1-az4}]"
)

const FirstGroup = "clusterAutoscaler.nodeGroups[0]."

// Daemons is a DaemonSet with the given fields in its pods' spec.
func Daemons(name, cpu, fields string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: %[1]s}, spec: {selector: {matchLabels: {app: %[1]s}},
		template: {metadata: {labels: {app: %[1]s}}, spec: {containers: [{name: main, resources: {requests: {cpu: %[2]q}},
		readinessProbe: {tcpSocket: {port: 80}, periodSeconds: 1}}], %[3]s}}}}`, name, cpu, fields)
}

const Unprobed = WebPod + "spec.containers[0].readinessProbe=null"

func Failing(at string, nodes int, mode string) string {
	return fmt.Sprintf("{at: %s, failNodes: {nodes: {count: %d}, mode: %s}}", at, nodes, mode)
}
