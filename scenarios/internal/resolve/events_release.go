package resolve

import (
	"fmt"
	"slices"
	"strings"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"

	"github.com/driftsim/driftsim/internal/document"
	"github.com/driftsim/driftsim/internal/manifest"
	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/models/ec2"
	"github.com/driftsim/driftsim/models/karpenter"
)

func (s *script) releaseAMI(a *document.ReleaseAMI) spec.Event {
	defect := ec2.Defect{NeverRegisters: a.Broken.Value, StuckTaint: a.StuckTaint.Value}
	release := spec.Release{Resource: karpenter.AMI, Defect: defect}
	if defect != (ec2.Defect{}) {
		release.Path = strings.TrimSuffix(a.Broken.Written().Path, ".broken")
	}
	event := s.release(a.Release, release, "a new AMI")
	switch {
	case defect.NeverRegisters && a.StuckTaint.Given():
		a.StuckTaint.Fail("a broken AMI never gets as far as its taints; remove this or broken")
	case defect.NeverRegisters:
		event.Detail += ", whose nodes never register"
	case a.StuckTaint.Given():
		s.cloud.startupTaints = append(s.cloud.startupTaints, a.StuckTaint)
		event.Detail += ", whose nodes keep the taint " + defect.StuckTaint
	}
	return event
}

// release completes the action with the classes that it concerns.
func (s *script) release(written document.Release, action spec.Release, what string) spec.Event {
	classes := s.oneOrAll(written.NodeClass, "EC2NodeClass")
	action.NodeClasses, action.DetectAfter = manifest.Names(classes), written.DetectAfter.Pointer()
	if action.DetectAfter == nil && s.history.hasKarpenter() {
		for _, class := range classes {
			s.notes.AssumeOf(class.Ref(), "Karpenter notices "+what+" "+detectionDelay(action.Resource, class.NodeClass)+" (detectAfter): %s.")
		}
	}
	return spec.Event{
		Target: strings.Join(action.NodeClasses, ","), Action: action,
		Detail: fmt.Sprintf("%s for EC2NodeClass %s", what, strings.Join(action.NodeClasses, ", ")),
	}
}

func detectionDelay(resource karpenter.CloudResource, class *awsv1.EC2NodeClass) string {
	terms := class.Spec.AMISelectorTerms
	latest := func(t awsv1.AMISelectorTerm) bool {
		return strings.HasSuffix(t.Alias, "@"+awsv1.AliasVersionLatest)
	}
	floating := func(t awsv1.AMISelectorTerm) bool { return t.ID == "" && t.Alias == "" }
	switch {
	case resource == karpenter.AMI && slices.ContainsFunc(terms, latest):
		return "after up to 24h, for which it caches an @latest alias"
	case resource == karpenter.AMI && slices.ContainsFunc(terms, func(t awsv1.AMISelectorTerm) bool { return t.SSMParameter != "" }):
		return "after up to 7m, for which it caches an SSM parameter and the AMI behind it"
	case resource == karpenter.AMI && !slices.ContainsFunc(terms, floating):
		return "within seconds, since the AMI is pinned and the release is taken as an edit of the selector"
	default:
		return "after up to 2m"
	}
}
