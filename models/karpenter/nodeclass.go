package karpenter

import (
	"fmt"
	"slices"
	"time"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	"github.com/samber/lo"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/ec2"
)

// CloudResource is something in AWS that a node class selects.
type CloudResource int

// The resources whose change drifts nodes.
const (
	AMI CloudResource = iota
	SecurityGroups
	Subnets
)

// releases counts the changes in AWS to each CloudResource.
type releases [Subnets + 1]int

// Class is an EC2NodeClass and what its selectors match. Where the cloud's
// Account does not say, different selector terms are taken to match different resources.
type Class struct {
	Object *awsv1.EC2NodeClass
	// Models have the memory that Karpenter has learned. A change makes a new list.
	Models []*ec2.Model
	// Latest is what the selectors match in AWS. Seen is what Karpenter has
	// found so far, and launches with.
	Latest, Seen Selection

	estimated    []*ec2.Model // Models, before anything is learned
	latest, seen releases
	defects      map[string]ec2.Defect // by AMISet
}

// ApplyClass creates or replaces a node class. An edit takes effect at once.
func (f *Fleet) ApplyClass(object *awsv1.EC2NodeClass) {
	class := f.Class(object.Name)
	if class == nil {
		class = &Class{defects: map[string]ec2.Defect{}}
		f.Classes = append(f.Classes, class)
	}
	// The provider keys its caches by the class's generation, so an edit refreshes
	// them, all but that of SSM, which goes by the parameter's name.
	seen := class.latest
	keptParameter := func(term awsv1.AMISelectorTerm) bool {
		same := func(was awsv1.AMISelectorTerm) bool {
			return was.Alias == term.Alias && was.SSMParameter == term.SSMParameter
		}
		return term.Alias+term.SSMParameter != "" && slices.ContainsFunc(class.Object.Spec.AMISelectorTerms, same)
	}
	if class.Object != nil && slices.ContainsFunc(object.Spec.AMISelectorTerms, keptParameter) {
		seen[AMI] = class.seen[AMI]
	}
	class.Object, class.estimated, class.seen = object, f.Cloud.ClassModels(object), seen
	f.resolve(class)
}

// Class finds a node class by name, or returns nil.
func (f *Fleet) Class(name string) *Class {
	return lo.FindOrElse(f.Classes, nil, func(c *Class) bool { return c.Object.Name == name })
}

// Release makes a class's selectors match a new resource. Karpenter notices
// after detectAfter or, if that is nil, when the provider's caches expire.
func (f *Fleet) Release(className string, r CloudResource, detectAfter *engine.Dist) {
	class := f.Class(className)
	class.latest[r]++
	release := class.latest[r]
	f.resolve(class)
	if detectAfter == nil {
		detectAfter = new(engine.Uniform(0, class.longestDetection(r)))
	}
	stream := f.Cluster.Seed.For("detection", className, fmt.Sprint(r)).Stream(release)
	f.Cluster.Loop.After(detectAfter.Draw(&stream), func() {
		if class.seen[r] < release {
			class.seen[r] = class.latest[r]
			f.resolve(class)
		}
	})
}

// SetDefect gives the AMI that was last released a defect. An edit that selects another AMI escapes it.
func (class *Class) SetDefect(d ec2.Defect) { class.defects[class.Latest.AMISet] = d }

// longestDetection is the life of the caches between AWS and the class's status.
func (class *Class) longestDetection(r CloudResource) time.Duration {
	const (
		aliasCache       = 24 * time.Hour
		parameterCache   = 5 * time.Minute
		refreshAndLookup = 2 * time.Minute
	)
	if r != AMI {
		return refreshAndLookup
	}
	longest := time.Duration(0) // a pinned AMI changes only by an edit
	for _, term := range class.Object.Spec.AMISelectorTerms {
		switch {
		case term.SSMParameter != "":
			longest = max(longest, parameterCache+refreshAndLookup)
		case term.Alias != "" && class.Object.Alias().Version == awsv1.AliasVersionLatest:
			longest = aliasCache
		case term.Alias == "" && term.ID == "":
			longest = max(longest, refreshAndLookup)
		}
	}
	return longest
}

func (f *Fleet) resolve(class *Class) {
	class.Latest, class.Seen = f.selection(class.Object, class.latest), f.selection(class.Object, class.seen)
	f.listTypes(class)
	f.changed()
}
