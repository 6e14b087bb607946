package upstream

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"time"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	"github.com/awslabs/operatorpkg/status"
	"github.com/samber/lo"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	provisioning "sigs.k8s.io/karpenter/pkg/controllers/provisioning/scheduling"

	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/ec2"
	"github.com/driftsim/driftsim/models/karpenter"
)

// mirrorWorld fills the store with the world as it stands, and keeps it so.
// Pods, PDBs and pools are the user's own manifests with a status added, so
// that Karpenter does not inherit a fault in the world's reading of them.
func (h *Host) mirrorWorld() {
	c := h.c
	for _, name := range slices.Sorted(maps.Keys(c.Namespaces)) {
		h.mirror(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: c.Namespaces[name]}})
	}
	h.mirrorFleet()
	for _, n := range c.Nodes {
		if n.Grouped {
			h.mirrorNode(n)
		} else {
			h.mirrorRunningNode(n)
		}
	}
	// To this controller a listed pod is news, as after a restart of Karpenter.
	h.queues[claimPodEvents].deaf = true
	for _, w := range c.Workloads {
		h.mirrorWorkload(w)
		for _, p := range w.Pods {
			h.mirrorPod(p)
		}
	}
	h.queues[claimPodEvents].deaf = false
	for _, b := range c.PDBs {
		h.mirrorPDB(b)
	}

	h.fleet.OnChange(h.mirrorFleet)
	c.On(func(e cluster.Event) { h.mirrorWorkload(e.Workload) }, cluster.WorkloadAdded, cluster.WorkloadScaled)
	c.On(func(e cluster.Event) { h.mirrorPDB(e.PDB) }, cluster.PDBChanged)
	c.On(func(e cluster.Event) {
		h.unmirror(h.store.pdbs, keyOf(e.PDB.Manifest.Namespace, e.PDB.Manifest.Name))
	}, cluster.PDBDeleted)
	c.On(func(e cluster.Event) { h.mirrorNode(e.Node) }, cluster.NodeCreated, cluster.NodeReady, cluster.ConditionChanged,
		cluster.TaintAdded, cluster.TaintRemoved, cluster.NodeGone)
	c.On(func(e cluster.Event) { h.loop.After(0, func() { h.deleteClaim(e.Node, h.fleet.Forces(e)) }) }, cluster.RemovalRequested)
	c.On(func(e cluster.Event) { h.mirrorPod(e.Pod) },
		cluster.PodCreated, cluster.PodUnschedulable, cluster.PodNominated, cluster.PodBound,
		cluster.PodRunning, cluster.PodReady, cluster.PodNotReady, cluster.PodEvicted,
		cluster.PodDeleted, cluster.PodGraceCut, cluster.PodGone)
	c.On(func(cluster.Event) { h.idle.Changed() }, cluster.InstanceGone)
}

func (h *Host) stamp(t time.Duration) metav1.Time {
	return metav1.NewTime(h.loop.Calendar(cluster.Second(t)))
}

// mirror stores a change that the world made, and tells the watches at once.
func (h *Host) mirror(object client.Object) {
	t, key := h.store.tableOf(object), keyOf(object.GetNamespace(), object.GetName())
	bumpVersion(t.objects[key], object)
	h.idle.Changed()
	t.notify(t.set(key, object), object)
}

func (h *Host) unmirror(t *table, key string) {
	if old := t.set(key, nil); old != nil {
		h.idle.Changed()
		t.notify(old, nil)
	}
}

func (h *Host) mirrorFleet() {
	for _, class := range h.fleet.Classes {
		h.mirrorClass(class)
	}
	for _, pool := range h.fleet.Pools {
		if pool.Deleted {
			h.unmirror(h.store.pools, pool.Name)
			continue
		}
		next := pool.Object.DeepCopy()
		next.UID, next.Generation, next.CreationTimestamp = types.UID(pool.Ref()), 1, h.stamp(h.loop.Now())
		if old, ok := h.store.pools.objects[pool.Name].(*karpv1.NodePool); ok {
			if reflect.DeepEqual(old.Spec, next.Spec) {
				continue
			}
			next.ObjectMeta, next.Status = *old.ObjectMeta.DeepCopy(), *old.Status.DeepCopy()
			next.Generation++
		} else {
			// Without these the hash controller would take the pool for one from an older release.
			next.Annotations = map[string]string{
				karpv1.NodePoolHashAnnotationKey:        pool.Hash,
				karpv1.NodePoolHashVersionAnnotationKey: karpv1.NodePoolHashVersion,
			}
		}
		h.mirror(next)
	}
}

// mirrorClass does the work of the provider's hash and status controllers.
func (h *Host) mirrorClass(class *karpenter.Class) {
	next := class.Object.DeepCopy()
	next.Generation = 1
	next.Annotations = map[string]string{awsv1.AnnotationEC2NodeClassHash: class.Seen.Hash}
	next.Status.AMIs = []awsv1.AMI{{ID: class.Seen.AMISet}}
	next.Status.SecurityGroups = []awsv1.SecurityGroup{{ID: class.Seen.SecurityGroups}}
	for _, subnet := range class.Seen.Subnets {
		next.Status.Subnets = append(next.Status.Subnets, awsv1.Subnet{ID: subnet.ID})
	}
	for _, id := range class.Seen.Reservations {
		next.Status.CapacityReservations = append(next.Status.CapacityReservations, awsv1.CapacityReservation{ID: id})
	}
	next.Status.Conditions = []status.Condition{
		{Type: status.ConditionReady, Status: metav1.ConditionTrue, ObservedGeneration: 1},
	}
	for _, step := range []string{
		awsv1.ConditionTypeAMIsReady, awsv1.ConditionTypeSubnetsReady, awsv1.ConditionTypeSecurityGroupsReady,
		awsv1.ConditionTypeInstanceProfileReady, awsv1.ConditionTypeValidationSucceeded, awsv1.ConditionTypePlacementGroupReady,
		awsv1.ConditionTypeCapacityReservationsReady,
	} {
		next.Status.Conditions = append(next.Status.Conditions,
			status.Condition{Type: step, Status: metav1.ConditionTrue, ObservedGeneration: 1})
	}
	if old := h.store.classes.objects[next.Name]; old != nil {
		next.ResourceVersion = old.GetResourceVersion()
		if reflect.DeepEqual(old, next) {
			return
		}
	}
	h.mirror(next)
}

// mirrorRunningNode makes the claim and Node that Karpenter would have left behind for a starting node.
func (h *Host) mirrorRunningNode(n *cluster.Node) {
	h.nodes[n.Name] = n
	pool := h.store.pools.objects[n.Pool].(*karpv1.NodePool).DeepCopy()
	claim := &provisioning.NewNodeClaimTemplate(pool).NodeClaim
	launched := h.provider.describe(n)
	claim.Name, claim.UID = n.Name, types.UID(n.UID.String())
	claim.Generation, claim.CreationTimestamp = 1, h.stamp(n.CreatedAt)
	claim.Labels, claim.Finalizers, claim.Status = launched.Labels, []string{karpv1.TerminationFinalizer}, launched.Status
	claim.Status.NodeName, claim.Status.LastPodEventTime = n.Name, h.stamp(n.SettledAt)
	for _, step := range []string{
		karpv1.ConditionTypeLaunched, karpv1.ConditionTypeRegistered, karpv1.ConditionTypeInitialized, status.ConditionReady,
	} {
		claim.Status.Conditions = append(claim.Status.Conditions, status.Condition{
			Type: step, Reason: step, Status: metav1.ConditionTrue,
			ObservedGeneration: 1, LastTransitionTime: h.stamp(n.SettledAt),
		})
	}
	h.mirror(claim)

	node := h.newNode(n)
	node.Labels[karpv1.NodeRegisteredLabelKey], node.Labels[karpv1.NodeInitializedLabelKey] = "true", "true"
	node.Annotations, node.Finalizers = maps.Clone(claim.Annotations), claim.Finalizers
	if n.DoNotDisrupt {
		node.Annotations[karpv1.DoNotDisruptAnnotationKey] = "true"
	}
	h.mirror(h.withKubeletState(node, n))
}

func (h *Host) newNode(n *cluster.Node) *corev1.Node {
	launched := h.provider.describe(n)
	launched.Labels[corev1.LabelHostname] = n.Name
	ec2.AddAliases(launched.Labels)
	h.mirrorCSINode(n)
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{
			Name: n.Name, UID: types.UID("node/" + n.Name), Labels: launched.Labels, CreationTimestamp: h.stamp(h.loop.Now()),
		},
		Spec:   corev1.NodeSpec{ProviderID: launched.Status.ProviderID},
		Status: corev1.NodeStatus{Capacity: n.Capacity.List(), Allocatable: n.Allocatable.List()},
	}
}

func (h *Host) withKubeletState(node *corev1.Node, n *cluster.Node) *corev1.Node {
	node.Spec.Taints = slices.Clone(n.Taints.List)
	node.Spec.Unschedulable = n.Taints.Has(corev1.Taint{
		Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule,
	})
	node.Status.Conditions = []corev1.NodeCondition{{
		Type: corev1.NodeReady, Status: readyStatus(n),
		LastTransitionTime: h.stamp(max(h.loop.Virtual(node.CreationTimestamp.Time), n.ConditionAt)),
	}}
	return node
}

func readyStatus(n *cluster.Node) corev1.ConditionStatus {
	return cmp.Or(n.Unhealthy, conditionStatus(n.Ready()))
}

func conditionStatus(holds bool) corev1.ConditionStatus {
	return lo.Ternary(holds, corev1.ConditionTrue, corev1.ConditionFalse)
}

func (h *Host) mirrorNode(n *cluster.Node) {
	old, exists := h.store.nodes.objects[n.Name].(*corev1.Node)
	switch {
	case !n.Present():
		h.unmirror(h.store.nodes, n.Name)
	case !exists:
		h.nodes[n.Name] = n // a node group's node has no claim to have recorded it
		h.mirror(h.withKubeletState(h.newNode(n), n))
	case h.c.InternTaints(old.Spec.Taints) != n.Taints,
		old.Status.Conditions[0].Status != readyStatus(n):
		h.mirror(h.withKubeletState(old.DeepCopy(), n))
	}
}

func (h *Host) mirrorWorkload(w *cluster.Workload) {
	if w.Daemon() && w.Deleted {
		h.unmirror(h.store.daemonSets, keyOf(w.Namespace, w.Name))
	} else if w.Daemon() {
		template := w.Template.DeepCopy()
		for i := range template.Spec.Containers { // the API server defaults a port's protocol in templates too
			template.Spec.Containers[i].Ports = w.Admitted.Spec.Containers[i].Ports
		}
		h.mirror(&appsv1.DaemonSet{
			ObjectMeta: metav1.ObjectMeta{Namespace: w.Namespace, Name: w.Name, UID: w.Admitted.OwnerReferences[0].UID},
			Spec:       appsv1.DaemonSetSpec{Template: *template},
		})
	}
}

func (h *Host) mirrorPDB(b *cluster.PDB) {
	pdb := *b.Manifest
	pdb.Status.DisruptionsAllowed = int32(b.Allowed)
	h.mirror(&pdb)
}

func (h *Host) mirrorPod(p *cluster.Pod) {
	pod := *p.Workload.Admitted
	pod.Name, pod.UID, pod.CreationTimestamp = p.Name(), types.UID(p.UID.String()), h.stamp(p.CreatedAt)
	key := keyOf(pod.Namespace, pod.Name)
	if p.Gone {
		delete(h.pods, key)
		h.unmirror(h.store.pods, key)
		return
	}
	h.pods[key] = p
	if w := p.Workload; p.Zone() != "" || w.Volumes.Shared || len(w.Volumes.Allowed) > 0 {
		pod.Spec.Volumes = h.mirrorVolume(p)
	}
	if p.Workload.Attachments > 0 {
		pod.Spec.Volumes = slices.Concat(pod.Spec.Volumes, h.mirrorAttachments(p))
	}
	pod.Status.Phase = corev1.PodPending
	if p.Running {
		pod.Status.Phase = corev1.PodRunning
	}
	if p.Unschedulable {
		pod.Status.Conditions = []corev1.PodCondition{
			{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable},
		}
	}
	if p.Nominated != nil {
		pod.Status.NominatedNodeName = p.Nominated.Name
	}
	if p.Node != nil {
		pod.Spec.NodeName, pod.Status.StartTime = p.Node.Name, new(h.stamp(p.BoundAt))
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: conditionStatus(p.Ready)}}
	}
	if p.Terminating {
		pod.DeletionTimestamp = new(h.stamp(p.DeleteBy))
	}
	h.mirror(&pod)
}
