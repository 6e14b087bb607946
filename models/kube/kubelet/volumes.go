package kubelet

import (
	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
)

// awaitVolumes starts a pod's containers once its volumes have come, its images are pulled and its sidecars run.
// While a pod on another node has the volumes, it is left for passVolumes.
func (s *start) awaitVolumes() {
	wait := s.p.VolumeWait(s.c.Now())
	if wait == engine.Never {
		s.attaching[s.p] = s
		return
	}
	s.after(wait+s.initialize(s.c.Now()+wait), (*start).startContainers)
}

// passVolumes lets the pods go on that waited for the volumes of one that is gone.
func (k *kubelets) passVolumes(gone *cluster.Pod) {
	delete(k.attaching, gone)
	for _, p := range gone.VolumeUsers() {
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
