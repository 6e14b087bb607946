package kubelet

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
)

// imageCache says since when a node has each image. The time is still to come for one that is being pulled.
type imageCache map[string]time.Duration

// fetch has a node get the images of a workload, and returns when it will have them all.
// If it lacks any, that takes until done. Otherwise the pod waits only for the pulls that are under way.
func (k *kubelets) fetch(n *cluster.Node, w *cluster.Workload, done time.Duration) time.Duration {
	if k.caches[n] == nil {
		k.caches[n] = imageCache{}
	}
	cache, pulled, lacks := k.caches[n], -engine.Never, false
	for _, image := range k.imagesOf(w) {
		if at, has := cache[image]; has {
			pulled = max(pulled, at)
		} else {
			cache[image], lacks = done, true
		}
	}
	if lacks {
		return done
	}
	return pulled
}

func (k *kubelets) imagesOf(w *cluster.Workload) []string {
	if images, known := k.images.Get(w.ID); known {
		return images
	}
	var images []string
	for _, c := range slices.Concat(w.Template.Spec.InitContainers, w.Template.Spec.Containers) {
		images = append(images, imageOf(w, &c))
	}
	return k.images.Put(w.ID, images)
}

// imageOf takes a container that names no image to have one of its own, unless a mesh has added it.
func imageOf(w *cluster.Workload, c *corev1.Container) string {
	switch {
	case c.Image != "":
		return c.Image
	case slices.Contains(meshProxies, c.Name):
		return c.Name
	}
	return w.Ref() + " " + c.Name
}
