package spec

// Deletion is the removal of an object, of nodes or of pods. Exactly one field is set.
type Deletion struct {
	Workload string // cluster.Manifest.Ref
	PDB      string // cluster.PDB.Ref
	NodePool string
	Request  string // the Ref of a ProvisioningRequest or PodTemplate
	Nodes    *Selection
	Pods     *PodDeletion
}

// PodDeletion is a plain DELETE of some of a workload's pods.
type PodDeletion struct {
	Workload string // cluster.Manifest.Ref
	Count    int    // 0 for all
	Unready  bool   // only those that are not Ready
	Force    bool   // remove the objects at once, without waiting for a kubelet
}
