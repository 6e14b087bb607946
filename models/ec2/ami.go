package ec2

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

// AMI is an image that a node class selects.
type AMI struct {
	ID, Name string
	// Architecture is "" for what stands for an image of each.
	Architecture string
	// GPU and Accelerator tell whether a type must have one, or must not. An alias has such variants.
	GPU, Accelerator *bool
}

// AMIOf reads an entry of a class's status.
func AMIOf(status awsv1.AMI) AMI {
	ami := AMI{ID: status.ID, Name: status.Name}
	for _, r := range status.Requirements {
		exists := r.Operator != corev1.NodeSelectorOpDoesNotExist
		switch {
		case r.Key == corev1.LabelArchStable && len(r.Values) == 1:
			ami.Architecture = r.Values[0]
		case r.Key == awsv1.LabelInstanceGPUCount:
			ami.GPU = &exists
		case r.Key == awsv1.LabelInstanceAcceleratorCount:
			ami.Accelerator = &exists
		}
	}
	return ami
}

var (
	armWords = regexp.MustCompile(`(?i)arm64|aarch64`)
	// EKS's images of AL2 name an architecture only if it is arm64.
	x86Words = regexp.MustCompile(`(?i)x86[_-]64|amd64|amazon-eks-(gpu-)?node-\d|/amazon-linux-2(-gpu)?/`)
	// builtOn finds the date in a name such as amazon-eks-node-al2023-x86_64-standard-1.34-v20260801.
	builtOn = regexp.MustCompile(`-v(20\d{6})$`)
)

// ArchitectureOf gives the architecture that a term's name, SSM parameter or tags speak of, or "".
func ArchitectureOf(term awsv1.AMISelectorTerm) string {
	words := strings.Join(append(slices.Sorted(maps.Values(term.Tags)), term.Name, term.SSMParameter), " ")
	switch arm, x86 := armWords.MatchString(words), x86Words.MatchString(words); {
	case arm && !x86:
		return karpv1.ArchitectureArm64
	case x86 && !arm:
		return karpv1.ArchitectureAmd64
	}
	return ""
}

// AMIs are the images of one node class.
type AMIs []AMI

// AMIsOf lists a class's images.
func (cfg *Config) AMIsOf(class *awsv1.EC2NodeClass) (amis AMIs) {
	for _, term := range class.Spec.AMISelectorTerms {
		key := TermKey(term)
		known := cfg.Account.AMIs[key]
		amis = append(amis, known...)
		if len(known) == 0 {
			amis = append(amis, AMI{ID: cmp.Or(term.ID, key), Name: term.Name, Architecture: ArchitectureOf(term)})
		}
	}
	return amis
}

// Runs reports whether the image runs on a type with these labels.
func (a AMI) Runs(labels map[string]string) bool {
	suits := func(want *bool, key string) bool { return want == nil || *want == (labels[key] != "") }
	return is(a.Architecture, labels[corev1.LabelArchStable]) &&
		suits(a.GPU, awsv1.LabelInstanceGPUCount) && suits(a.Accelerator, awsv1.LabelInstanceAcceleratorCount)
}

// For gives the ID of the newest image that runs on a type with these labels. Where the names do not tell which that
// is, it gives all that may be, so that a change to any of them counts as a new image.
func (amis AMIs) For(labels map[string]string) []string {
	fitting := lo.Filter(amis, func(a AMI, _ int) bool { return a.Runs(labels) })
	date := func(a AMI) string { return builtOn.FindString(a.Name) }
	if len(fitting) > 1 && lo.EveryBy(fitting, func(a AMI) bool { return date(a) != "" }) {
		newest := slices.MaxFunc(fitting, func(a, b AMI) int {
			return cmp.Or(cmp.Compare(date(a), date(b)), cmp.Compare(a.Name, b.Name))
		})
		return []string{newest.ID}
	}
	return slices.Compact(slices.Sorted(slices.Values(lo.Map(fitting, func(a AMI, _ int) string { return a.ID }))))
}
