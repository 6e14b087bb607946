package kubelet

import (
	"slices"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
)

// awaitVolumes starts a pod's containers once its volumes have come, its images are pulled and its sidecars run.
// While a pod on another node has the volumes, or its node has no address for it, it is left for passOn.
func (s *start) awaitVolumes() {
	wait := s.p.VolumeWait(s.c.Now())
	if wait == engine.Never || s.p.LacksAddress() {
		s.attaching[s.p] = s
		return
	}
	s.after(wait+s.initialize(s.c.Now()+wait), (*start).startContainers)
}

// passOn lets the pods go on that waited for the volumes or the address of one that is gone.
func (k *kubelets) passOn(gone *cluster.Pod) {
	delete(k.attaching, gone)
	heirs := gone.VolumeUsers()
	if n := gone.Node; n != nil && n.Addresses > 0 {
		heirs = slices.Concat(heirs, n.Pods)
	}
	for _, p := range heirs {
		s := k.attaching[p]
		if s == nil || p.Terminating {
			continue
		}
		delete(k.attaching, p)
		s.awaitVolumes()
		if k.held[p] != nil {
			k.hold(p)
		}
	}
}
