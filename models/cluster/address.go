package cluster

// LacksAddress reports whether the pods that were bound before this one have used up its node's addresses.
// Such a pod stays in ContainerCreating until one of those is gone.
func (p *Pod) LacksAddress() bool {
	left := p.Node.Addresses
	if left == 0 || !p.Workload.needsAddress() {
		return false
	}
	for _, other := range p.Node.Pods {
		if other == p {
			break
		}
		if other.Workload.needsAddress() {
			left--
		}
	}
	return left <= 0
}

// needsAddress is false for pods on the host's network, and for those with an interface of their own.
func (w *Workload) needsAddress() bool {
	return !w.Admitted.Spec.HostNetwork && w.Requests[PodENI] == 0
}
