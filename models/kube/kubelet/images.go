package kubelet

import (
	"slices"
	"time"
	"unique"

	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
)

// pulledImage says since when a node has an image. The time is still to come for one that is being pulled.
type pulledImage struct {
	image unique.Handle[string]
	at    time.Duration
}

// fetch has a node get the images of a workload, and returns when it will have them all.
// If it lacks any, that takes until done. Otherwise the pod waits only for the pulls that are under way.
func (k *kubelets) fetch(n *cluster.Node, w *cluster.Workload, done time.Duration) time.Duration {
	cache, pulled, lacks := k.caches[n], -engine.Never, false
	for _, image := range k.imagesOf(w) {
		if i := slices.IndexFunc(cache, func(has pulledImage) bool { return has.image == image }); i >= 0 {
			pulled = max(pulled, cache[i].at)
		} else {
			cache, lacks = append(cache, pulledImage{image, done}), true
		}
	}
	if lacks {
		k.caches[n] = cache
		return done
	}
	return pulled
}

func (k *kubelets) imagesOf(w *cluster.Workload) []unique.Handle[string] {
	if images, known := k.images.Get(w.ID); known {
		return images
	}
	var images []unique.Handle[string]
	for _, c := range slices.Concat(w.Template.Spec.InitContainers, w.Template.Spec.Containers) {
		images = append(images, unique.Make(imageOf(w, &c)))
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
