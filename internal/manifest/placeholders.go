package manifest

import (
	"encoding/hex"
	"slices"
	"strings"

	"github.com/driftsim/driftsim/internal/kinds"
	"github.com/driftsim/driftsim/internal/tree"
)

const unfilled = "is not filled in, and its value plays a part; fill it in"

// inert are the keys under which no value bears on a result. A placeholder anywhere else is refused.
var inert = []string{
	"status", "description", "serviceName", "volumeClaimTemplates", "revisionHistoryLimit", "progressDeadlineSeconds",
	"env", "envFrom", "command", "args", "image", "imagePullPolicy", "imagePullSecrets", "workingDir", "containerPort",
	"volumes", "volumeMounts", "volumeDevices", "securityContext", "ephemeralContainers", "httpGet", "tcpSocket", "grpc",
	"serviceAccount", "serviceAccountName", "hostname", "subdomain", "hostAliases", "dnsConfig", "dnsPolicy",
	"role", "instanceProfile", "tags", "userData", "context", "metadataOptions", "detailedMonitoring", "associatePublicIPAddress",
	"kmsKeyID", "snapshotID", "encrypted", "iops", "throughput", "volumeType", "clusterDNS",
	"amiSelectorTerms", "subnetSelectorTerms", "securityGroupSelectorTerms", "capacityReservationSelectorTerms",
}

// inertTexts are the inert keys whose values take any text. The others are dropped, since they may want a number.
var inertTexts = []string{
	"env",
	"envFrom",
	"command",
	"args",
	"image",
	"volumes",
	"storageClassName",
	"role",
	"instanceProfile",
	"tags",
	"userData",
	"snapshotID",
	"amiSelectorTerms",
	"subnetSelectorTerms",
	"securityGroupSelectorTerms",
	"capacityReservationSelectorTerms",
	"clusterDNS",
	"dnsConfig",
	"hostAliases",
}

// claimFields lie under inert keys, since a volume that is not known gets an assumption, but they are read.
var claimFields = []string{"claimName", "storageClassName", "accessModes", "volumeName"}

var idPrefixes = map[string]string{
	"amiSelectorTerms":                 "ami-",
	"subnetSelectorTerms":              "subnet-",
	"securityGroupSelectorTerms":       "sg-",
	"capacityReservationSelectorTerms": "cr-",
}

// annotationDomains hold the annotations that controllers act on.
var annotationDomains = []string{"karpenter.sh/", "cluster-autoscaler.kubernetes.io/", "controller.kubernetes.io/", "autoscaling.x-k8s.io/"}

// keyAt returns the key that is so many steps before the last.
func keyAt(path tree.Path, back int) string {
	if back >= len(path) {
		return ""
	}
	return path[len(path)-1-back].Key
}

func under(path tree.Path, keys []string) bool {
	for i, step := range path {
		if slices.Contains(keys, step.Key) {
			return true
		}
		// Below these, keys are the user's own.
		if i > 0 && slices.Contains([]string{"labels", "matchLabels", "nodeSelector", "annotations", "parameters"}, step.Key) {
			break
		}
	}
	return false
}

func playsNoPart(path tree.Path) bool {
	switch last, parent := keyAt(path, 0), keyAt(path, 1); {
	case parent == "annotations":
		return !kinds.ReadByAdmission(last) &&
			!slices.ContainsFunc(annotationDomains, func(domain string) bool { return strings.HasPrefix(last, domain) })
	case last == "name" && slices.Contains([]string{"containers", "initContainers", "ports"}, keyAt(path, 2)):
		return true
	}
	return under(path, inert)
}

// settlePlaceholders refuses the placeholders whose values play a part, and makes the others acceptable.
func (o *Object) settlePlaceholders(v tree.Value) *tree.Node {
	return v.Rewrite(func(path tree.Path, text *tree.Node) *tree.Node {
		if tree.Unfilled(text.Text) == "" {
			return text
		}
		switch last := keyAt(path, 0); {
		case keyAt(path, 1) == "labels" && kinds.ReadByAdmission(last) && last != kinds.IstioRevision:
			v.Follow(path).Fail(unfilled)
		case keyAt(path, 1) == "labels" && (len(path) > 3 || o.Kind == "Namespace"):
			o.OpenLabels = append(o.OpenLabels, slices.Clone(path))
			return tree.Word(text, "unfilled")
		case keyAt(path, 1) == "labels":
		case !playsNoPart(path), last == "alias" && tree.Unfilled(strings.Split(text.Text, "@")[0]) != "":
			v.Follow(path).Fail(unfilled)
		case last == "alias":
			o.warn("The version in the AMI alias is a placeholder, and counts as a pinned one; if it is latest, say so with --var: %s.")
		case last == "id" && idPrefixes[keyAt(path, 2)] != "":
			return tree.Word(text, idPrefixes[keyAt(path, 2)]+hex.EncodeToString([]byte(text.Text)))
		case last == "port" || last == "containerPort":
			return tree.Literal(text, "80")
		case last != "" && last != "name" && keyAt(path, 1) != "annotations" && !under(path, inertTexts):
			return &tree.Node{Place: text.Place}
		}
		return text
	})
}

// Bearing encodes a document without the values that play no part.
func Bearing(n *tree.Node) []byte { return bearing(n, nil) }

func bearing(n *tree.Node, path tree.Path) (text []byte) {
	if last := keyAt(path, 0); n.Kind < tree.List {
		// An alias's version and a hook's sleep are read, and a new image starts an update, though all may stay open.
		read := last == "alias" || last == "image" || keyAt(path, 3) == "preStop" && plainSleep.MatchString(n.Text)
		read = read || under(path, claimFields)
		if !read && playsNoPart(path) {
			return nil
		}
		return []byte(path.String() + "=" + n.Text + "\n")
	}
	for i, item := range n.Items {
		step := tree.Step{Index: i}
		if n.Kind == tree.Map {
			step = tree.Step{Key: n.Keys[i]}
		}
		text = append(text, bearing(item, append(path, step))...)
	}
	return text
}

// SelectedKey returns the label that a text of a manifest selects by, or "".
func SelectedKey(path tree.Path, text *tree.Node) string {
	switch last, parent := keyAt(path, 0), keyAt(path, 1); {
	case parent == "matchLabels" || parent == "nodeSelector":
		return last
	case last == "topologyKey" || parent == "matchLabelKeys" || parent == "mismatchLabelKeys",
		last == "key" && (keyAt(path, 2) == "matchExpressions" || keyAt(path, 2) == "requirements"):
		return text.Text
	}
	return ""
}

// RefusePlaceholders does so in a Scenario, but for the manifests in it, which are read later.
func RefusePlaceholders(v tree.Value) {
	v.Rewrite(func(path tree.Path, text *tree.Node) *tree.Node {
		if tree.Unfilled(text.Text) != "" && path.String() != "name" && !under(path, []string{"apply", "merge", "vary"}) {
			v.Follow(path).Fail(unfilled)
		}
		return text
	})
}
