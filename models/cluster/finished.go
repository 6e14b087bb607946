package cluster

import (
	"slices"

	"github.com/samber/lo"
)

// A Job's pod that ends without being deleted stays in the API, where it takes no room and only PDBs heed it.
// Here it terminates and is gone, which autoscalers treat alike, and is then kept as one of its node's Finished.

// The exit codes of a container that a signal ends.
const (
	ExitOnSIGTERM int32 = 143
	ExitOnSIGKILL int32 = 137
)

// Succeed ends a Job's pod whose work is done.
func (c *Cluster) Succeed(p *Pod) {
	p.Succeeded = true
	p.finish()
	c.terminate(p, 0, PodDeleted)
}

// SucceedInGrace removes a Job's pod that was being deleted, and finished its work before it had to exit.
func (c *Cluster) SucceedInGrace(p *Pod) {
	p.Succeeded = true
	c.Note(Note{Kind: "Pod", Name: p.Name(), Event: "pod-succeeded", Detail: "workload=" + p.Workload.Name + " node=" + p.Node.Name})
	c.RemovePod(p)
}

// ExceedDeadline starts to stop a pod that has outlasted its own activeDeadlineSeconds.
func (c *Cluster) ExceedDeadline(p *Pod) {
	p.finish()
	c.DeleteAs(Kubelet, p, p.Workload.Grace)
}

// AddFinished puts a pod that succeeded before the start on a node.
func (c *Cluster) AddFinished(w *Workload, n *Node) {
	p := &Pod{Workload: w, Node: n, Terminating: true, Gone: true, Succeeded: true}
	p.finish()
	c.syncPDBs(w)
}

func (p *Pod) finish() {
	p.Finished = true
	p.Workload.Finished++
	p.Node.Finished = append(p.Node.Finished, p)
}

// FinishedPods lists those of a workload on the Nodes that exist.
func (c *Cluster) FinishedPods(w *Workload) (pods []*Pod) {
	if w.Finished == 0 {
		return nil
	}
	for _, n := range c.Joined {
		pods = append(pods, lo.Filter(n.Finished, func(p *Pod, _ int) bool { return p.Workload == w })...)
	}
	return pods
}

// DeleteFinished deletes the objects of finished pods. Some may have been deleted already.
func (c *Cluster) DeleteFinished(pods []*Pod) {
	pods = lo.Filter(pods, func(p *Pod, _ int) bool { return p.Finished })
	for _, p := range pods {
		p.Finished = false
		p.Workload.Finished--
		c.syncPDBs(p.Workload)
	}
	for _, n := range lo.UniqMap(pods, func(p *Pod, _ int) *Node { return p.Node }) {
		n.Finished = slices.DeleteFunc(n.Finished, func(p *Pod) bool { return !p.Finished })
	}
}
