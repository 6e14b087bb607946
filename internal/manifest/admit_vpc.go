package manifest

import (
	"slices"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/models/cluster"
)

// SecurityGroupPolicy says which pods get a network interface of their own. A nil selector was not given.
type SecurityGroupPolicy struct{ pods, serviceAccounts labels.Selector }

type securityGroupPolicyManifest struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		PodSelector            *metav1.LabelSelector `json:"podSelector"`
		ServiceAccountSelector *metav1.LabelSelector `json:"serviceAccountSelector"`
	} `json:"spec"`
}

func (o *Object) readSecurityGroupPolicy(v tree.Value) {
	var written securityGroupPolicyManifest
	if !o.decode(v, &written) {
		return
	}
	o.SecurityGroupPolicy = &SecurityGroupPolicy{}
	if given := written.Spec.PodSelector; given != nil {
		o.SecurityGroupPolicy.pods = selector(v.Get("spec", "podSelector"), given)
	}
	if given := written.Spec.ServiceAccountSelector; given != nil {
		o.SecurityGroupPolicy.serviceAccounts = selector(v.Get("spec", "serviceAccountSelector"), given)
	}
}

// isSelectableAccount reports whether a policy could select a ServiceAccount's pods by it. No other is read.
func isSelectableAccount(v tree.Value) bool {
	metadata := v.Get("metadata")
	name, namespace := metadata.Get("name").Text, metadata.Get("namespace").Text
	return v.Get("apiVersion").Text == "v1" && metadata.Get("labels").Given() && tree.Unfilled(namespace+name) == "" &&
		len(validation.IsDNS1123Subdomain(name)) == 0
}

// requestVPCResources follows the webhook of the VPC resource controller. A pod whose nodeSelector says Windows
// requests an address, and another that a SecurityGroupPolicy selects requests a branch interface.
func requestVPCResources(in Set, _ tree.Value, w *cluster.Manifest, notes *Notes) {
	pod := &w.Template.Spec
	systems := []string{pod.NodeSelector[corev1.LabelOSStable], pod.NodeSelector["beta."+corev1.LabelOSStable]}
	switch {
	case pod.HostNetwork || len(pod.Containers) == 0:
	case slices.Contains(systems, string(corev1.Windows)):
		requestOne(&pod.Containers[0], cluster.PrivateIPv4)
	case hasSecurityGroups(in, w, notes):
		requestOne(&pod.Containers[0], cluster.PodENI)
	}
}

func requestOne(c *corev1.Container, r cluster.Resource) {
	one := corev1.ResourceList{cluster.ResourceNames[r]: resource.MustParse("1")}
	c.Resources.Requests, c.Resources.Limits = lo.Assign(c.Resources.Requests, one), lo.Assign(c.Resources.Limits, one)
}

// hasSecurityGroups reports whether a policy selects the pods. One with both selectors needs both to match.
func hasSecurityGroups(in Set, w *cluster.Manifest, notes *Notes) bool {
	return slices.ContainsFunc(in.All("SecurityGroupPolicy", w.Namespace), func(o *Object) bool {
		policy := o.SecurityGroupPolicy
		switch {
		case policy.pods != nil && !policy.pods.Matches(labels.Set(w.Template.Labels)):
			return false
		case policy.serviceAccounts == nil:
			return policy.pods != nil
		}
		name := lo.CoalesceOrEmpty(w.Template.Spec.ServiceAccountName, "default")
		account := in.Find("ServiceAccount", w.Namespace, name)
		if account == nil && name != "default" && !policy.serviceAccounts.Empty() {
			notes.WarnOf(name+" ("+w.Ref()+")", "A SecurityGroupPolicy selects by the labels of ServiceAccounts, "+
				"and the input has none for these, so their pods may lack a request for vpc.amazonaws.com/pod-eni: %s.")
		}
		return policy.serviceAccounts.Matches(labelsOf(account))
	})
}

// labelsOf gives none for an object that is nil.
func labelsOf(o *Object) labels.Set {
	set := labels.Set{}
	if o != nil {
		written := o.Value(nil).Get("metadata", "labels")
		for _, key := range written.Keys {
			set[key] = written.Get(key).Text
		}
	}
	return set
}
