package manifest

import (
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/models/cluster"
)

// MaxPods bounds the replicas of all workloads together.
const MaxPods = 250_000

const maxSeconds = int64(units.MaxDuration / time.Second)

func (o *Object) readWorkload(spec tree.Value, owns *metav1.LabelSelector, template corev1.PodTemplateSpec) {
	o.Workload = &cluster.Manifest{Kind: cluster.Kind(o.Kind), Namespace: o.Namespace, Name: o.Name, Template: template}
	if len(template.Spec.Containers) == 0 {
		spec.Get("template", "spec", "containers").Fail(
			"missing; add a container or, if this is a Kustomize patch, give the folder of its kustomization instead")
		return
	}
	checkLabels(spec.Get("template", "metadata", "labels"), template.Labels)
	if o.OfKind().Scalable() || o.Kind == "DaemonSet" { // the API server makes up a Job's selector
		checkOwnSelector(spec, owns, template.Labels)
		if template.Spec.ActiveDeadlineSeconds != nil {
			spec.Get("template", "spec", "activeDeadlineSeconds").Fail("a cluster refuses this in a %s; remove it", o.Kind)
		}
	}
	o.warnOfOldPod(&template)
	o.readPod(spec.Get("template", "spec"), &o.Workload.Template.Spec)
}

func checkOwnSelector(spec tree.Value, owns *metav1.LabelSelector, set labels.Set) {
	before := spec.Faults().Len()
	at := spec.Need("selector", "{matchLabels: {app: web}}")
	switch s := selector(at, owns); {
	case spec.Faults().Len() > before:
	case s.Empty():
		at.Fail("is empty; give the template's labels under matchLabels")
	case !s.Matches(set):
		at.Fail("%q does not match the template's labels %q; make the two agree", s, set)
	}
}

func (o *Object) readPod(v tree.Value, pod *corev1.PodSpec) {
	if pod.NodeName != "" {
		v.Get("nodeName").Fail("binding a pod by name is not modelled; remove it, and place pods with `nodes[].pods` in the Scenario")
	}
	if len(pod.SchedulingGates) > 0 {
		v.Get("schedulingGates").Fail("scheduling gates are not modelled; remove them")
	}
	if len(pod.ResourceClaims) > 0 {
		v.Get("resourceClaims").Fail("dynamic resource allocation is not modelled; request a resource such as nvidia.com/gpu instead")
	}
	checkSeconds(v.Get("terminationGracePeriodSeconds"), ptr.Deref(pod.TerminationGracePeriodSeconds, 0))
	v.Get("activeDeadlineSeconds").Int(1, math.MaxInt32, 1)
	checkPreemptionPolicy(v.Get("preemptionPolicy"))
	checkAmounts(v.Get("overhead"), pod.Overhead)
	if pod.Resources != nil {
		checkResources(v.Get("resources"), pod.Resources)
	}
	for i := range pod.InitContainers {
		o.readContainer(v.Get("initContainers").Index(i), &pod.InitContainers[i], &o.Workload.Timing.SidecarPreStop)
	}
	for i := range pod.Containers {
		o.readContainer(v.Get("containers").Index(i), &pod.Containers[i], &o.Workload.Timing.PreStop)
	}
	o.checkPlacement(v, pod)
	o.openPodLabels(pod)
	pod.Volumes = localVolumes(v.Get("volumes"))

	if pod.SchedulerName != "" && pod.SchedulerName != corev1.DefaultSchedulerName {
		o.warn("Custom schedulers are not modelled, so the default one places these pods: %s.")
	}
}

// localVolumes keeps the names, and nothing else, of the volumes on the node's disk. They block the Cluster Autoscaler.
func localVolumes(v tree.Value) (local []corev1.Volume) {
	for i := range v.Items {
		volume := v.Index(i)
		if volume.Child("hostPath") != nil ||
			volume.Child("emptyDir") != nil && volume.Get("emptyDir", "medium").Text != string(corev1.StorageMediumMemory) {
			local = append(local, corev1.Volume{Name: volume.Get("name").Text})
		}
	}
	return local
}

// readContainer raises preStop to the length of the container's hook.
func (o *Object) readContainer(v tree.Value, c *corev1.Container, preStop *time.Duration) {
	checkResources(v.Get("resources"), &c.Resources)
	v.Get("restartPolicy").OneOf("Always", "OnFailure", "Never")
	for _, name := range []string{"startupProbe", "readinessProbe", "livenessProbe"} {
		if v.Child(name) == nil {
			continue
		}
		probe := v.Get(name)
		for _, key := range []string{"initialDelaySeconds", "periodSeconds", "timeoutSeconds"} {
			probe.Get(key).Int(0, int64(24*time.Hour/time.Second), 0)
		}
		for _, key := range []string{"successThreshold", "failureThreshold"} {
			probe.Get(key).Int(0, 100_000, 0)
		}
	}
	if c.Lifecycle == nil {
		return
	}
	if c.Lifecycle.PostStart != nil {
		o.warn("postStart hooks are not modelled; add their time to `startup`: %s.")
	}
	if hook := c.Lifecycle.PreStop; hook != nil {
		if hook.Sleep != nil {
			checkSeconds(v.Get("lifecycle", "preStop", "sleep", "seconds"), hook.Sleep.Seconds)
		}
		d, known := sleepOf(hook)
		*preStop = max(*preStop, d)
		o.VaguePreStop = o.VaguePreStop || !known
	}
	c.Lifecycle = nil // a hook's command may hold secrets
}

var (
	shell      = regexp.MustCompile(`(^|/)(ba|a|da)?sh$`)
	plainSleep = regexp.MustCompile(`^\s*(?:exec\s+)?(?:\S*/)?sleep\s+(\d+(?:\.\d+)?)([smh]?)[\s;]*$`)
)

// sleepOf returns the length of a hook that does nothing but sleep.
func sleepOf(hook *corev1.LifecycleHandler) (d time.Duration, known bool) {
	if hook.Sleep != nil {
		return time.Duration(hook.Sleep.Seconds) * time.Second, true
	}
	var script string
	switch command := ptr.Deref(hook.Exec, corev1.ExecAction{}).Command; {
	case len(command) == 2:
		script = command[0] + " " + command[1]
	case len(command) == 3 && shell.MatchString(command[0]) && command[1] == "-c":
		script = command[2]
	}
	parts := plainSleep.FindStringSubmatch(script)
	if parts == nil {
		return 0, false
	}
	if parts[2] == "" {
		parts[2] = "s"
	}
	d, err := units.ParseDuration(parts[1] + parts[2])
	return d, err == nil
}

func checkSeconds(v tree.Value, seconds int64) {
	if seconds < 0 || seconds > maxSeconds {
		v.Fail("%d is out of range; give 0 to %d seconds", seconds, maxSeconds)
	}
}

func checkResources(v tree.Value, r *corev1.ResourceRequirements) {
	checkAmounts(v.Get("requests"), r.Requests)
	checkAmounts(v.Get("limits"), r.Limits) // a limit without a request is also the request
	for _, name := range slices.Sorted(maps.Keys(r.Requests)) {
		request := r.Requests[name]
		if limit, limited := r.Limits[name]; limited && request.Cmp(limit) > 0 {
			v.Get("requests", string(name)).Fail("%s is above the limit of %s; lower the request or raise the limit", &request, &limit)
		}
	}
}

func checkAmounts(v tree.Value, amounts corev1.ResourceList) {
	var requestable []string
	for _, name := range cluster.ResourceNames {
		if name != corev1.ResourcePods && name != cluster.ResourceNames[cluster.Attachments] {
			requestable = append(requestable, string(name))
		}
	}
	for _, key := range v.Keys {
		name := corev1.ResourceName(key)
		switch amount := amounts[name]; {
		case amount.IsZero():
		case slices.Contains(requestable, key):
			CheckAmount(v.Get(key), name, amount)
		case tree.Nearest(key, requestable) != "":
			v.Get(key).Fail("unknown resource; %s", tree.Suggest(key, requestable))
		default:
			v.Get(key).Fail("the resource %s is not modelled; remove it, or %s", key, tree.Suggest(key, requestable))
		}
	}
}

// CheckAmount refuses amounts whose sum over MaxPods pods could overflow.
func CheckAmount(v tree.Value, name corev1.ResourceName, amount resource.Quantity) {
	limit := resource.MustParse("100k")
	if name == corev1.ResourceMemory || name == corev1.ResourceEphemeralStorage {
		limit = resource.MustParse("32Ti")
	}
	if amount.Cmp(limit) > 0 {
		v.Fail("%s is more than any node has; check its unit", v.Text)
	}
}

// Scaled returns a workload whose source differs in nothing but its replicas,
// without the cost of reading it again.
func (o *Object) Scaled(source *tree.Node, replicas int) *Object {
	scaled, workload := *o, *o.Workload
	workload.Replicas = replicas
	scaled.Source, scaled.Workload = source, &workload
	return &scaled
}

// WithReplicas is the object's source with that many replicas, as if written at a place.
func (o *Object) WithReplicas(count int, at *tree.Node) *tree.Node {
	return o.Source.With(tree.Literal(at, strconv.Itoa(count)), "spec", "replicas")
}
