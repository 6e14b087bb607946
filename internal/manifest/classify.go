package manifest

import (
	"slices"
	"strings"

	"github.com/driftsim/driftsim/internal/kinds"
	"github.com/driftsim/driftsim/internal/tree"
)

// Role is the part that a document plays.
type Role int

// The roles.
const (
	Refused    Role = iota // a fault has been recorded
	Modelled               // for Decode
	Experiment             // the Scenario
	LeftOut                // may change the result, but is not modelled
	Skipped                // plays no part
)

const scenarioVersion = "driftsim/v1"

// scenarioKind lets a Scenario be recognized as the kinds of a cluster are.
var scenarioKind = kinds.Kind{Group: "driftsim", Name: "Scenario", Versions: []string{"v1"}}

// readKinds are the kinds of document that are read.
func readKinds() []kinds.Kind {
	read := slices.DeleteFunc(slices.Clone(kinds.All), func(k kinds.Kind) bool { return readers[k.Name].read == nil })
	return append(read, scenarioKind)
}

// Documents returns the items of a list of manifests, or else the document itself.
func Documents(v tree.Value) (documents []tree.Value) {
	itemKind, isList := strings.CutSuffix(v.Get("kind").Text, "List")
	apiVersion := v.Get("apiVersion")
	// A slip in the list's own kind must not drop all that it holds.
	if items := v.Get("items"); items.Kind == tree.List && (isList || items.Index(0).Get("apiVersion").Given()) {
		v = items
	} else if v.Kind != tree.List {
		return []tree.Value{v}
	}
	for _, item := range v.List() {
		if isList && itemKind != "" && item.Child("kind") == nil { // the API server leaves out what the list's kind says
			item.Node = item.With(tree.Word(item.Node, itemKind), "kind").With(apiVersion.Node, "apiVersion")
		}
		documents = append(documents, Documents(item)...)
	}
	return documents
}

// Classify tells what to do with a document.
func Classify(v tree.Value) Role {
	kind, apiVersion := v.Get("kind"), v.Get("apiVersion")
	group := kinds.GroupOf(apiVersion.Text)
	want, known := kinds.Named(kind.Text)
	known = known && readers[kind.Text].read != nil
	switch {
	case kind.Text == scenarioKind.Name && apiVersion.Text == scenarioVersion:
		return Experiment
	case kind.Text == scenarioKind.Name:
		return refuseVersion(v, scenarioKind)
	case isHelmValues(v):
		return Skipped
	case tree.Unfilled(kind.Text) != "":
		kind.Fail("is not filled in; name a kind")
		return Refused
	case strings.HasPrefix(v.Get("metadata", "annotations", "helm.sh/hook").Text, "test"):
		return Skipped // only `helm test` creates it
	case kind.Text == "Job" && v.Get("metadata", "generateName").Given() && !v.Get("metadata", "name").Given():
		return LeftOut // a hook of a deploy, which no Scenario could name
	case madeByWorkload(v), kind.Text == "ServiceAccount" && !isSelectableAccount(v):
		return Skipped
	case known && want.Reads(apiVersion.Text), isAutoModeClass(v):
		return Modelled
	case known && group == want.Group && strings.HasPrefix(group, "karpenter."):
		apiVersion.Fail("%s is not read, only Karpenter's v1 and v1beta1 APIs; migrate the %s to %s", apiVersion.Text, kind.Text,
			want.APIVersion())
		return Refused
	case known && sameAPI(group, want.Group):
		return refuseVersion(v, want)
	case kind.Text == "Provisioner" && group == "karpenter.sh":
		kind.Fail("a Provisioner is not read, only Karpenter's v1 API; migrate it to a karpenter.sh/v1 NodePool")
		return Refused
	}
	return classifyUnread(v)
}

func refuseVersion(v tree.Value, want kinds.Kind) Role {
	written := v.Get("apiVersion")
	written.Fail("%q is not the version of a %s that is read; write `apiVersion: %s`", written.Text, want.Name, want.APIVersion())
	return Refused
}

// isHelmValues recognizes the values of a chart that takes the kind of its workload as a value.
func isHelmValues(v tree.Value) bool {
	ofManifest := func(key string) bool { return v.Get(key).Given() }
	return v.Get("kind").Given() && !slices.ContainsFunc([]string{"apiVersion", "metadata", "spec"}, ofManifest) && !resemblesScenario(v)
}

// closedGroups are those of which every kind is known, so that any other kind in them is a slip.
var closedGroups = []string{
	"apps",
	"batch",
	"policy",
	"autoscaling",
	"scheduling.k8s.io",
	"autoscaling.x-k8s.io",
	"karpenter.sh",
	"karpenter.k8s.aws",
	scenarioKind.Group,
}

// classifyUnread keeps a slip in `kind` from silently dropping an object.
func classifyUnread(v tree.Value) Role {
	kind, apiVersion := v.Get("kind"), v.Get("apiVersion").Text
	group := kinds.GroupOf(apiVersion)
	var ofGroup, ofVersion []string
	for _, k := range readKinds() {
		if sameAPI(group, k.Group) {
			ofGroup = append(ofGroup, k.Name)
		}
		if k.APIVersion() == apiVersion {
			ofVersion = append(ofVersion, k.Name)
		}
	}
	slices.Sort(ofVersion)
	switch meant := tree.Nearest(kind.Text, ofGroup); {
	case v.Get("engine").Given(): // driftsim's own output may lie in an input folder
		return Skipped
	case kind.Text == "" && (apiVersion == scenarioVersion || resemblesScenario(v)):
		kind.Fail("missing; start a Scenario with `apiVersion: driftsim/v1` and `kind: Scenario`")
	case kind.Text == "" && len(ofVersion) > 0 && (apiVersion != "v1" || v.Get("metadata").Given()):
		kind.Fail("missing; say what kind of object this is, as in `kind: Deployment`")
	case kind.Text == "" || playsNoPartInCluster(v):
		return Skipped
	case slices.Contains(changeResults, kind.Text) || slices.Contains(makePods, kind.Text):
		return LeftOut
	case meant != "":
		kind.Fail("%q is not a kind; did you mean %s?", kind.Text, meant)
	case len(ofVersion) > 0 && slices.Contains(closedGroups, group):
		kind.Fail("%q is not a kind of %s; %s", kind.Text, apiVersion, tree.Suggest(kind.Text, ofVersion))
	case !v.Get("metadata").Given(): // the configuration of some tool, which no cluster would take
		return Skipped
	default:
		return LeftOut
	}
	return Refused
}

// resemblesScenario looks for fields that a file of Helm values would not have.
func resemblesScenario(v tree.Value) bool {
	return slices.ContainsFunc([]string{
		"events[0].at", "workloads[0].target", "nodes[0].nodePool", "cloud.latency", "podAges",
		"karpenter.driftInterval", "sweep.budget", "sweep.interval",
	}, func(path string) bool { return v.At(path).Given() })
}

// sameAPI reports whether group is wanted, or is a slip or an old name for it.
func sameAPI(group, wanted string) bool {
	return group == "" || group == "extensions" || tree.Nearest(group, []string{wanted}) != ""
}

// madeByWorkload recognizes the ReplicaSets, Jobs and pods in an export of a
// cluster, which their workload already stands for.
func madeByWorkload(v tree.Value) bool {
	owner := v.Get("metadata", "ownerReferences").Index(0).Get("kind").Text
	made := slices.Contains([]string{"Pod", "ReplicaSet", "Job"}, v.Get("kind").Text)
	return made && (owner == "ReplicaSet" || slices.Contains(WorkloadKinds, owner))
}
