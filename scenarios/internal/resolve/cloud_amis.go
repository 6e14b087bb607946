package resolve

import (
	"path"
	"slices"
	"strings"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/internal/manifest"
	"github.com/driftsim/driftsim/models/ec2"
)

// readAMIs finds the classes' images, and tells where their architectures are a guess or a trap.
func (c *cloud) readAMIs(classes []classInUse, h *history) {
	c.Account.AMIs = map[string][]ec2.AMI{}
	for _, class := range classes {
		c.learnAMIs(class)
	}
	for _, class := range classes {
		if class.StandIn || class.NodeClass.Alias() != nil || class.NodeClass.Annotations[ec2.AutoModeAnnotation] != "" {
			continue
		}
		if len(c.architecturesOf(class, class.pools...)) > 1 {
			c.assumeArchitectures(class, h)
			c.warnOfMissingImages(class)
		}
	}
}

// learnAMIs shares the images in a class's status among the terms that can have found them.
func (c *cloud) learnAMIs(class classInUse) {
	terms := class.NodeClass.Spec.AMISelectorTerms
	shown := lo.Map(class.status.AMIs, func(status awsv1.AMI, _ int) ec2.AMI { return ec2.AMIOf(status) })
	for _, ami := range shown { // chosen by its ID, an image runs on every type of its architecture
		pinned := ec2.AMI{ID: ami.ID, Name: ami.Name, Architecture: ami.Architecture}
		c.Account.AMIs[ec2.TermKey(awsv1.AMISelectorTerm{ID: ami.ID})] = []ec2.AMI{pinned}
		if ami.Name != "" {
			c.Account.AMIs[ec2.TermKey(awsv1.AMISelectorTerm{Name: ami.Name})] = []ec2.AMI{pinned}
		}
	}
	for _, term := range terms {
		key, architecture := ec2.TermKey(term), ec2.ArchitectureOf(term)
		if term.ID != "" || len(c.Account.AMIs[key]) > 0 {
			continue
		}
		c.Account.AMIs[key] = lo.Filter(shown, func(ami ec2.AMI, _ int) bool {
			named, _ := path.Match(term.Name, ami.Name)
			return (named || term.Name == "" || ami.Name == "") && (architecture == "" || architecture == ami.Architecture) &&
				!slices.ContainsFunc(terms, func(other awsv1.AMISelectorTerm) bool { return other.ID == ami.ID })
		})
	}
}

func architectureOf(t *ec2.Type) string { return t.Labels[corev1.LabelArchStable] }

// architecturesOf lists those of the types that any of the pools allows.
func (c *cloud) architecturesOf(class classInUse, pools ...*manifest.Object) (architectures []string) {
	for _, pool := range pools {
		for _, m := range c.allowedBy(pool, class).Models {
			architectures = append(architectures, architectureOf(m.Type))
		}
	}
	return lo.Uniq(architectures)
}

// assumeArchitectures is for a class whose pools allow both. A class with a single image can launch only one.
func (c *cloud) assumeArchitectures(class classInUse, h *history) {
	amis, terms := c.AMIsOf(class.NodeClass), class.NodeClass.Spec.AMISelectorTerms
	if !slices.ContainsFunc(amis, func(ami ec2.AMI) bool { return ami.Architecture == "" }) {
		return
	}
	term := terms[0]
	single := len(terms) == 1 && len(term.Tags) == 0 && !strings.ContainsAny(term.Name, "*?")
	needed := c.architecturesNeeded(class, h)
	if !single || len(needed) > 1 {
		c.notes.AssumeOf(class.Ref(), "Without status.amis, these classes are taken to have images for both amd64 and arm64: %s.")
		return
	}
	ami := amis[0]
	ami.Architecture = lo.FirstOr(needed, karpv1.ArchitectureAmd64)
	c.Account.AMIs[ec2.TermKey(term)] = []ec2.AMI{ami}
	c.notes.AssumeOf(class.Ref()+" ("+ami.Architecture+")",
		"An AMI runs on one architecture. Without the class's status.amis, it is assumed: %s.")
}

// architecturesNeeded lists those of a class's starting nodes or, without any, those that a pool or a pod insists on.
func (c *cloud) architecturesNeeded(class classInUse, h *history) []string {
	needed := lo.Map(class.nodes, func(n startingNodes, _ int) string { return architectureOf(n.instanceType) })
	if len(needed) > 0 {
		return lo.Uniq(needed)
	}
	for _, pool := range class.pools {
		if allowed := c.architecturesOf(class, pool); len(allowed) == 1 {
			needed = append(needed, allowed...)
		}
	}
	for _, o := range h.versions {
		if o.Workload == nil || o.Kind == "DaemonSet" {
			continue
		}
		for _, rule := range o.NodeRules() {
			if rule.Key == corev1.LabelArchStable && rule.Operator == corev1.NodeSelectorOpIn && len(rule.Values) == 1 {
				needed = append(needed, rule.Values...)
			}
		}
	}
	return lo.Uniq(needed)
}

func (c *cloud) warnOfMissingImages(class classInUse) {
	for _, pool := range class.pools {
		model, lacks := lo.Find(c.allowedBy(pool, class).Models, func(m *ec2.Model) bool { return m.LacksImage })
		if lacks {
			c.notes.WarnOf(pool.Ref()+" ("+architectureOf(model.Type)+")", "These pools allow an architecture for which "+
				"their class has no AMI. Karpenter finds that out only at launch, so consolidation may try such a type "+
				"again and again; require kubernetes.io/arch: %s.")
		}
	}
}
