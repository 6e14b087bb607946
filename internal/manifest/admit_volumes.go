package manifest

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/models/cluster"
)

// Drivers by where their volumes can be reached from.
var (
	zonalDrivers = []string{"ebs.csi.aws.com", "ebs.csi.eks.amazonaws.com", inTreeEBS}
	fileDrivers  = []string{
		"efs.csi.aws.com", "fsx.csi.aws.com", "fsx.openzfs.csi.aws.com", "filecache.csi.aws.com", "s3.csi.aws.com",
		"nfs.csi.k8s.io", "smb.csi.k8s.io", inTreeNFS,
	}
	localDrivers = []string{inTreeLocal, noProvisioner, "rancher.io/local-path", "openebs.io/local", "local.csi.openebs.io", "topolvm.io"}
)

// volumeBinder follows one workload's claims to their volumes and classes.
type volumeBinder struct {
	in    Set
	w     *cluster.Manifest
	notes *Notes
}

// resolveVolumes works out which of a workload's volumes are zonal, and in which zones they can be.
func resolveVolumes(in Set, written tree.Value, w *cluster.Manifest, notes *Notes) {
	b := volumeBinder{in, w, notes}
	for i := range w.ClaimTemplates {
		template := &w.ClaimTemplates[i]
		if b.bind(claimOfTemplate(template), nil) {
			w.Stateful.Volumes = true
			b.findOrdinalZones(template.Name)
		}
	}
	for _, volume := range written.Get("spec", "volumes").List() {
		if template := volume.Get("ephemeral", "volumeClaimTemplate"); template.Given() && b.bind(readClaim(template), nil) {
			w.Volumes.Ephemeral = true
		}
		if name := volume.Get("persistentVolumeClaim", "claimName"); name.Given() {
			b.bindNamed(name.Text)
		}
	}
	if w.Kind == cluster.DaemonSet && (w.HasZonalVolumes() || w.Volumes.Allowed != nil) {
		notes.WarnOf(w.Ref(), "A DaemonSet's persistent volumes are not modelled, so they do not limit where its pods run: %s.")
		w.Volumes, w.Attachments = cluster.Volumes{}, 0
	}
}

// bindNamed handles a claim that the pod template names, and that all its pods therefore share.
func (b volumeBinder) bindNamed(name string) {
	w, subject := b.w, name+" ("+b.w.Ref()+")"
	claim := b.in.Find("PersistentVolumeClaim", w.Namespace, name)
	if claim == nil {
		b.notes.WarnOf(subject, "These PersistentVolumeClaims are not in the input, so they tie their pods to no zone "+
			"and take no time to detach; add them: %s.")
		return
	}
	volume := b.volumeOf(claim)
	if volume == nil {
		volume = b.onlyVolumeFor(claim.Storage.claim)
	}
	own := w.Attachments
	if !b.bind(*claim.Storage.claim, volume) {
		return
	}
	w.Volumes.Shared = true
	if !w.Stateful.Volumes {
		b.fixZone(0, volume)
	}
	if max(w.Replicas, w.Batch.Parallelism) > 1 {
		w.Attachments = own // a node attaches it once, for however many of the pods
		b.notes.WarnOf(subject, "Several pods share a zonal volume, which only one node can attach. They are kept in its zone, "+
			"but real ones on a second node would never start: %s.")
	}
	if b.othersUse(name) {
		b.notes.WarnOf(claim.Ref(), "Several workloads share a zonal volume, and are modelled as if each had its own: %s.")
	}
}

// othersUse reports whether another workload that has pods names the claim.
func (b volumeBinder) othersUse(claim string) bool {
	namesClaim := func(volume tree.Value) bool { return volume.Get("persistentVolumeClaim", "claimName").Text == claim }
	for _, kind := range WorkloadKinds {
		for _, o := range b.in.All(kind, b.w.Namespace) {
			if o.Workload == nil || o.Ref() == b.w.Ref() || o.OfKind().Scalable() && o.Workload.Replicas == 0 {
				continue
			}
			if slices.ContainsFunc(o.Template(&tree.Faults{}).Get("spec", "volumes").List(), namesClaim) {
				return true
			}
		}
	}
	return false
}

// findOrdinalZones looks for the claims that a StatefulSet has made from a template already.
func (b volumeBinder) findOrdinalZones(template string) {
	for index := range b.w.Replicas {
		name := fmt.Sprintf("%s-%s-%d", template, b.w.Name, b.w.Stateful.FirstOrdinal+index)
		if claim := b.in.Find("PersistentVolumeClaim", b.w.Namespace, name); claim != nil {
			b.fixZone(index, b.volumeOf(claim))
		}
	}
}

// fixZone records the zone of a volume that exists, if it names one.
func (b volumeBinder) fixZone(index int, volume *persistentVolume) {
	if volume == nil || len(volume.allowed) != 1 || len(volume.allowed[0].Names) != 1 {
		return
	}
	if b.w.Volumes.Zones == nil {
		b.w.Volumes.Zones = map[int]string{}
	}
	b.w.Volumes.Zones[index] = volume.allowed[0].Names[0]
}

// volumeOf returns the volume that a claim names or that is reserved for it, or nil.
func (b volumeBinder) volumeOf(claim *Object) *persistentVolume {
	if named := b.in.Find("PersistentVolume", "", claim.Storage.claim.volume); named != nil {
		return named.Storage.volume
	}
	key := claim.Namespace + "/" + claim.Name
	for _, o := range b.in.All("PersistentVolume", "") {
		if o.Storage.volume.claimRef == key {
			return o.Storage.volume
		}
	}
	return nil
}

// onlyVolumeFor returns the free volume of an unbound claim's class, or nil unless there is exactly one.
func (b volumeBinder) onlyVolumeFor(claim *volumeClaim) *persistentVolume {
	name, _ := b.classOf(*claim)
	var free []*persistentVolume
	for _, o := range b.in.All("PersistentVolume", "") {
		if volume := o.Storage.volume; volume.class == name && volume.claimRef == "" && !b.isNamedByClaim(o.Name) {
			free = append(free, volume)
		}
	}
	if claim.volume != "" || len(free) != 1 {
		return nil
	}
	return free[0]
}

func (b volumeBinder) isNamedByClaim(volume string) bool {
	claims := b.in.All("PersistentVolumeClaim", b.w.Namespace)
	return slices.ContainsFunc(claims, func(o *Object) bool { return o.Storage.claim.volume == volume })
}

// classOf returns the class that a claim names, or else the newest default one. It is nil if the input lacks it.
func (b volumeBinder) classOf(claim volumeClaim) (name string, class *storageClass) {
	for _, o := range b.in.All("StorageClass", "") {
		candidate := o.Storage.class
		isNewerDefault := candidate.isDefault && (class == nil || candidate.created > class.created)
		if claim.class == nil && isNewerDefault || claim.class != nil && *claim.class == o.Name {
			name, class = o.Name, candidate
		}
	}
	return ptr.Deref(claim.class, name), class
}

// bind keeps the pods to the zones that a claim allows, and reports whether its volume is zonal.
// It counts a volume on EBS among the pod's attachments. The volume may be nil.
func (b volumeBinder) bind(claim volumeClaim, volume *persistentVolume) (zonal bool) {
	if volume != nil {
		return b.use(volume.volumeSource)
	}
	name, class := b.classOf(claim)
	if class == nil {
		return b.assumeClass(name, claim)
	}
	zonal = b.use(class.volumeSource)
	if zonal && class.immediate {
		b.notes.AssumeOf(b.w.Ref(), "With volumeBindingMode Immediate a volume gets its zone before its pod is placed. "+
			"These are taken to be where their pods first run: %s.")
	}
	return zonal
}

func (b volumeBinder) assumeClass(name string, claim volumeClaim) (zonal bool) {
	subject := b.w.Ref()
	if name != "" {
		subject += " (" + name + ")"
	}
	if claim.manyNodes || strings.Contains(name, "efs") {
		b.notes.AssumeOf(subject, "Their StorageClass is not in the input. By its name or their access modes, "+
			"these volumes are taken to be in no zone, as on EFS: %s.")
		return false
	}
	b.notes.AssumeOf(subject, "Their StorageClass is not in the input, so these are taken to be zonal volumes, as on EBS, "+
		"made in the zone where their pod first runs: %s.")
	b.w.Attachments++
	return true
}

func (b volumeBinder) use(source volumeSource) (zonal bool) {
	b.allowOnly(source.allowed)
	subject := b.w.Ref() + " (" + source.driver + ")"
	if slices.Contains(localDrivers, source.driver) {
		b.notes.WarnOf(subject, "Volumes on a node's own disk are not modelled. These are taken to be zonal, "+
			"though a real pod cannot leave its volume's node: %s.")
		return true
	}
	for _, key := range source.otherKeys {
		b.notes.WarnOf(b.w.Ref()+" ("+key+")",
			"Of a volume's topology, only lists of zones are modelled, so these rules are ignored: %s.")
	}
	zonal = slices.Contains(zonalDrivers, source.driver)
	if zonal {
		b.w.Attachments++
	}
	if !zonal && !slices.Contains(fileDrivers, source.driver) {
		b.notes.AssumeOf(subject,
			"Volumes of these drivers are taken to need no detaching, and to be in no zone unless their topology says so: %s.")
	}
	return zonal
}

// allowOnly combines one volume's alternatives with those of the pod's other volumes.
func (b volumeBinder) allowOnly(alternatives []cluster.ZoneTerm) {
	earlier := b.w.Volumes.Allowed
	if len(alternatives) == 0 {
		return
	}
	if len(earlier) == 0 {
		earlier = []cluster.ZoneTerm{{}}
	}
	var allowed []cluster.ZoneTerm
	for _, this := range earlier {
		for _, that := range alternatives {
			both := intersect(this, that)
			known := slices.ContainsFunc(allowed, func(term cluster.ZoneTerm) bool { return reflect.DeepEqual(term, both) })
			if !known && !allowsNoZone(both) {
				allowed = append(allowed, both)
			}
		}
	}
	if len(allowed) == 0 {
		b.notes.WarnOf(b.w.Ref(), "The volumes of these have no zone in common, so their pods cannot run: %s.")
		allowed = []cluster.ZoneTerm{{Names: []string{}}}
	}
	b.w.Volumes.Allowed = allowed
}

func allowsNoZone(t cluster.ZoneTerm) bool {
	return t.Names != nil && len(t.Names) == 0 || t.IDs != nil && len(t.IDs) == 0
}
