// Package manifest reads Kubernetes objects: it defaults and validates each as a cluster would, refuses what the
// simulator would get wrong, and notes what it leaves out. An unknown key is an error in Karpenter's kinds, and
// elsewhere only if it is close to a real one. An absent node class gets an AL2023 stand-in.
//
// v1beta1 is converted as by the webhooks of Karpenter v1.0, so settings and patches address the v1 fields. If the
// pools of one class differ in their kubelet, each that has one gets a copy of the class, named CLASS-POOL.
//
// AWS does not publish Auto Mode's Karpenter, so its pools run on the open-source one, with the EKS user guide's
// defaults and limits: expireAfter of 336h and at most 504h, a terminationGracePeriod of 24h, 110 pods, 80Gi of
// disk, and the guide's families above one vCPU. Its NodeClass becomes a Bottlerocket EC2NodeClass named
// auto-mode-NAME. Nodes match both spellings of an instance label, which real ones do not.
package manifest
