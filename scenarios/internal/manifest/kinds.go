package manifest

import (
	"maps"
	"slices"
	"strings"

	"github.com/driftsim/driftsim/scenarios/internal/tree"
)

// Role is the part that a document plays.
type Role int

// The roles.
const (
	Refused    Role = iota // a fault has been recorded
	Modelled               // for Decode
	Experiment             // the Scenario
	LeftOut                // would change the result, but is not modelled
	Skipped                // plays no part
)

// kind is how one kind of manifest is read.
type kind struct {
	apiVersion string
	// older are versions of the same API that read also takes.
	older      []string
	namespaced bool
	crd        func() *crd
	read       func(*Object, tree.Value)
}

// modelled is filled in init, since its readers refer to it.
var (
	modelled      map[string]kind
	modelledKinds []string
)

func init() {
	modelled = map[string]kind{
		"Scenario":            {apiVersion: "driftsim/v1"},
		"NodePool":            {apiVersion: "karpenter.sh/v1", older: []string{"karpenter.sh/v1beta1"}, crd: nodePoolCRD, read: (*Object).readNodePool},
		"EC2NodeClass":        {apiVersion: "karpenter.k8s.aws/v1", older: []string{"karpenter.k8s.aws/v1beta1"}, crd: nodeClassCRD, read: (*Object).readNodeClass},
		"Deployment":          {apiVersion: "apps/v1", namespaced: true, read: (*Object).readDeployment},
		"StatefulSet":         {apiVersion: "apps/v1", namespaced: true, read: (*Object).readStatefulSet},
		"Job":                 {apiVersion: "batch/v1", namespaced: true, read: (*Object).readJob},
		"DaemonSet":           {apiVersion: "apps/v1", namespaced: true, read: (*Object).readDaemonSet},
		"PodDisruptionBudget": {apiVersion: "policy/v1", namespaced: true, read: (*Object).readPDB},
		"PriorityClass":       {apiVersion: "scheduling.k8s.io/v1", read: (*Object).readPriorityClass},
		"Namespace":           {apiVersion: "v1", read: (*Object).readNamespace},
	}
	maps.Copy(modelled, demandKinds())
	maps.Copy(modelled, requestKinds())
	modelledKinds = slices.Sorted(maps.Keys(modelled))
}

// WorkloadKinds are the kinds that have pods.
var WorkloadKinds = []string{"Deployment", "StatefulSet", "DaemonSet", "Job", "CronJob"}

var leftOut = []string{
	"Pod", "ReplicaSet", "ReplicationController",
	"VerticalPodAutoscaler", "ScaledObject", "ScaledJob", "Rollout", "LimitRange", "ResourceQuota", "Node", "NodeClaim",
	"NodeOverlay", "CapacityBuffer", "Kustomization", "HelmRelease",
}

// otherKinds share an API version with a modelled kind, and play no part.
var otherKinds = []string{"ControllerRevision", "Eviction"}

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
	group := groupOf(apiVersion.Text)
	want, known := modelled[kind.Text]
	switch {
	case tree.Unfilled(kind.Text) != "":
		kind.Fail("is not filled in; name a kind")
	case strings.HasPrefix(v.Get("metadata", "annotations", "helm.sh/hook").Text, "test"):
		return Skipped // only `helm test` creates it
	case kind.Text == "Job" && v.Get("metadata", "generateName").Given() && !v.Get("metadata", "name").Given():
		return LeftOut // a hook of a deploy, which no Scenario could name
	case kind.Text == "Job" && madeByWorkload(v):
		return Skipped
	case known && (apiVersion.Text == want.apiVersion || slices.Contains(want.older, apiVersion.Text)):
		if kind.Text == "Scenario" {
			return Experiment
		}
		return Modelled
	case known && group == groupOf(want.apiVersion) && strings.HasPrefix(group, "karpenter."):
		apiVersion.Fail("%s is not read, only Karpenter's v1 and v1beta1 APIs; migrate the %s to %s", apiVersion.Text, kind.Text, want.apiVersion)
	case known && (kind.Text == "Scenario" || sameAPI(group, groupOf(want.apiVersion))):
		apiVersion.Fail("%q is not the version of a %s that is read; write `apiVersion: %s`", apiVersion.Text, kind.Text, want.apiVersion)
	case known: // another project's kind of the same name
		return LeftOut
	case isAutoModeClass(v):
		return Modelled
	case kind.Text == "Provisioner" && group == "karpenter.sh":
		kind.Fail("a Provisioner is not read, only Karpenter's v1 API; migrate it to a karpenter.sh/v1 NodePool")
	case slices.Contains(leftOut, kind.Text):
		if madeByWorkload(v) {
			return Skipped
		}
		return LeftOut
	default:
		return classifyUnknown(v)
	}
	return Refused
}

// classifyUnknown keeps a slip in `kind` from silently dropping an object.
func classifyUnknown(v tree.Value) Role {
	kind, apiVersion := v.Get("kind"), v.Get("apiVersion").Text
	if meant := tree.Nearest(kind.Text, modelledKinds); meant != "" && sameAPI(groupOf(apiVersion), groupOf(modelled[meant].apiVersion)) {
		kind.Fail("%q is not a kind; did you mean %s?", kind.Text, meant)
		return Refused
	}
	isResults := v.Get("engine").Given() // driftsim's own output may lie in an input folder
	ours := slices.DeleteFunc(slices.Clone(modelledKinds), func(name string) bool { return modelled[name].apiVersion != apiVersion })
	switch {
	case isResults:
		return Skipped
	case kind.Text != "":
		// Outside the core API, every kind that shares a version with a modelled one is known.
		if len(ours) == 0 || apiVersion == "v1" || slices.Contains(otherKinds, kind.Text) || strings.HasSuffix(kind.Text, "List") {
			return Skipped
		}
		kind.Fail("%q is not a kind of %s; %s", kind.Text, apiVersion, tree.Suggest(kind.Text, ours))
	case apiVersion == modelled["Scenario"].apiVersion || resemblesScenario(v):
		kind.Fail("missing; start a Scenario with `apiVersion: driftsim/v1` and `kind: Scenario`")
	case len(ours) > 0:
		kind.Fail("missing; say what kind of object this is, as in `kind: Deployment`")
	default:
		return Skipped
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

func groupOf(apiVersion string) string {
	group, _, versioned := strings.Cut(apiVersion, "/")
	if !versioned {
		return ""
	}
	return group
}

// sameAPI reports whether group is wanted, or is a slip or an old name for it.
func sameAPI(group, wanted string) bool {
	return group == "" || group == "extensions" || tree.Nearest(group, []string{wanted}) != ""
}

// madeByWorkload recognizes the ReplicaSets, Jobs and pods in an export of a
// cluster, which their workload already stands for.
func madeByWorkload(v tree.Value) bool {
	owner := v.Get("metadata", "ownerReferences").Index(0).Get("kind").Text
	return owner == "ReplicaSet" || slices.Contains(WorkloadKinds, owner)
}

// Unused is the note for a document that is LeftOut or Skipped.
func Unused(v tree.Value, role Role) Note {
	kind := v.Get("kind").Text
	switch {
	case kind == "Node" || kind == "NodeClaim":
		return Note{"A cluster's own nodes are left out, so the run starts from made-up ones; to start from these, pass the dump through `driftsim import`: %s.",
			kind + "/" + v.Get("metadata", "name").Text}
	case kind == "Kustomization" && groupOf(v.Get("apiVersion").Text) != "kustomize.toolkit.fluxcd.io":
		return Note{"A Kustomization is not applied, so its patches and replicas are missing; pipe in the output of `kustomize build` instead: %s.", v.File}
	case role == LeftOut:
		subject := strings.TrimSuffix(kind+"/"+v.Get("metadata", "name").Text, "/")
		if _, namesake := modelled[kind]; namesake {
			subject += " (" + v.Get("apiVersion").Text + ")"
		}
		return Note{"Left out because they are not modelled, though they would change the result: %s.", subject}
	}
	if kind == "" {
		kind = "documents without a kind"
	}
	return Note{"Skipped because they play no part: %s.", kind}
}
