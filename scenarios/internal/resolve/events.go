package resolve

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"

	"github.com/driftsim/driftsim/internal/manifest"
	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/models/karpenter"
)

const maxEvents = 10_000

var actions = slices.Concat(
	[]string{"drift", "releaseAMI", "replaceSubnets", "changeSecurityGroups", "scale", "restart", "patch", "apply", "delete"},
	nodeActions, cloudFaults)

// scripted is an event before it is resolved against the cluster of its time.
type scripted struct {
	at     time.Duration
	action string
	body   tree.Value
}

func (r *resolver) readEvents(v tree.Value) {
	entries := v.List()
	if len(entries) > maxEvents {
		v.Fail("%d events are above the limit of %d; split the scenario", len(entries), maxEvents)
		return
	}
	var script []scripted
	for _, entry := range entries {
		if s, ok := r.readEntry(entry); ok {
			script = append(script, s)
		}
	}
	slices.SortStableFunc(script, func(a, b scripted) int { return cmp.Compare(a.at, b.at) })
	for _, s := range script {
		event := r.play(s)
		event.At, event.Action = s.at, s.action
		r.out.Events = append(r.out.Events, event)
		if s.body.Place == defaultScenario.Place {
			r.assumptions.say("There is no Scenario, so the experiment is to drift every NodePool at %s.", units.Short(s.at))
		}
	}
	r.addEnds(script)
	if len(entries) == 0 && !r.out.RunToEnd && r.out.HasKarpenter() && !r.doc.Get("demand").Given() {
		r.warnings.say("The Scenario has no events, so nothing starts a rollout; add `events: [{at: 0s, drift: {}}]`.")
	}
}

func (r *resolver) readEntry(entry tree.Value) (s scripted, ok bool) {
	before := r.faults.Len()
	if !entry.Fields(append([]string{"at"}, actions...)...) || r.faults.Len() > before {
		return s, false
	}
	at := entry.Need("at", "0s")
	if s.at = at.Duration(0); s.at > r.out.Timeout {
		at.Fail("%s is after the run ends at %s; move the event, or raise timeout or duration", at.Text, units.Short(r.out.Timeout))
	}
	given := slices.DeleteFunc(slices.Clone(entry.Keys), func(key string) bool { return key == "at" })
	switch len(given) {
	case 0:
		entry.Fail("does nothing; add one of %s", strings.Join(actions, ", "))
	case 1:
		s.action, s.body = given[0], entry.Get(given[0])
	default:
		entry.Fail("has both %s and %s; give each an event of its own", given[0], given[1])
	}
	return s, r.faults.Len() == before
}

func (r *resolver) play(s scripted) spec.Event {
	switch s.action {
	case "drift":
		s.body.Fields("nodePool")
		r.refuseGroup(s.body.Get("nodePool"), "its rolling update is not modelled, so name a NodePool")
		pools := names(r.oneOrAll(s.body.Get("nodePool"), "NodePool"))
		return spec.Event{Target: strings.Join(pools, ","), Detail: "NodePool " + strings.Join(pools, ", ") + " template edited", Drift: pools}
	case "releaseAMI":
		return r.releaseAMI(s.body)
	case "replaceSubnets":
		s.body.Fields("nodeClass", "detectAfter")
		return r.changeCloud(s.body, karpenter.Subnets, "new subnets")
	case "changeSecurityGroups":
		s.body.Fields("nodeClass", "detectAfter")
		return r.changeCloud(s.body, karpenter.SecurityGroups, "new security groups")
	case "scale":
		return r.scale(s.body)
	case "restart":
		return r.restart(s.body, s.at)
	case "patch":
		return r.patch(s.body)
	case "apply":
		return r.apply(s.body)
	case "delete":
		return r.delete(s.body)
	}
	if slices.Contains(nodeActions, s.action) {
		return r.actOnNodes(s)
	}
	return r.breakCloud(s)
}

// oneOrAll returns the named object of a kind, or all of them if no name is given.
func (r *resolver) oneOrAll(name tree.Value, kind string) []*manifest.Object {
	if !name.Given() {
		return r.current.sorted(kind)
	}
	if o := r.current.named(name, kind); o != nil {
		return []*manifest.Object{o}
	}
	return nil
}

func (r *resolver) changeCloud(v tree.Value, resource karpenter.CloudResource, what string) spec.Event {
	classes := r.oneOrAll(v.Get("nodeClass"), "EC2NodeClass")
	change := &spec.CloudChange{Resource: resource, NodeClasses: names(classes)}
	if after := v.Get("detectAfter"); after.Given() {
		change.DetectAfter = new(readDist(after))
	} else if r.out.HasKarpenter() {
		for _, class := range classes {
			r.assumptions.about("Karpenter notices "+what+" "+detectionDelay(resource, class.NodeClass)+" (detectAfter): %s.", class.Ref())
		}
	}
	return spec.Event{
		Target: strings.Join(change.NodeClasses, ","), Cloud: change,
		Detail: fmt.Sprintf("%s for EC2NodeClass %s", what, strings.Join(change.NodeClasses, ", ")),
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
