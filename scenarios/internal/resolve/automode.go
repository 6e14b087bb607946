package resolve

// warnOfMixedLabels tells where a real node would lack the instance labels that a pod selects by.
// Modelled nodes of either kind of pool answer to both spellings.
func (r *resolver) warnOfMixedLabels() {
	var autoMode, open bool
	for _, o := range r.versions {
		if o.NodePool != nil {
			autoMode, open = autoMode || o.AutoMode, open || !o.AutoMode
		}
	}
	for _, o := range r.versions {
		if o.SelectsAutoMode && open {
			r.warnings.about("Only nodes of EKS Auto Mode have eks.amazonaws.com/instance- labels, but here the other NodePools' nodes match them too: %s.", o.Ref())
		}
		if o.SelectsKarpenter && autoMode {
			r.warnings.about("Nodes of EKS Auto Mode lack karpenter.k8s.aws/instance- labels, but here they match them; write eks.amazonaws.com/ instead: %s.", o.Ref())
		}
	}
}
