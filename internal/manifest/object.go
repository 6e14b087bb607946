package manifest

import (
	"cmp"
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/apis/v1alpha1"

	"github.com/driftsim/driftsim/internal/kinds"
	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/clusterautoscaler"
	"github.com/driftsim/driftsim/models/kube/hpa"
)

// Object is a valid manifest of a modelled kind. Scenarios share it and never change it.
type Object struct {
	Kind, Namespace, Name string
	// Source is the manifest as a cluster would hold it, which for Karpenter's
	// kinds includes their defaults. Settings and patches start from it.
	Source                *tree.Node
	Warnings, Assumptions []Note
	StandIn               bool    // made up because the input refers to it but lacks it
	MadeBy                *Object // the object for which an operator made this one, or nil

	// One of these is set, by Kind.
	NodePool            *karpv1.NodePool
	NodeClass           *awsv1.EC2NodeClass
	NodeOverlay         *v1alpha1.NodeOverlay
	Workload            *cluster.Manifest // before admission, and with only the hooks of its Timing
	PDB                 *policyv1.PodDisruptionBudget
	PriorityClass       *schedulingv1.PriorityClass
	NamespaceLabels     map[string]string
	LimitRange          *corev1.LimitRange
	RuntimeClass        *nodev1.RuntimeClass
	SecurityGroupPolicy *SecurityGroupPolicy
	Storage             Storage
	HPA                 *hpa.Spec
	ProvisioningRequest *clusterautoscaler.RequestSpec
	PodTemplate         *cluster.Manifest // before admission

	Selected     awsv1.EC2NodeClassStatus // of a class: the subnets, AMIs and reservations that its status shows
	Selector     labels.Selector          // of a PDB
	Loads        map[string]*cluster.Load // of an HPA: those that the manifest itself gives for its metrics
	Paused       bool                     // of a Deployment
	VaguePreStop bool                     // a preStop hook whose length the manifest does not tell

	KarpenterVersion   string   // of the Deployment of Karpenter's controller, as written
	OtherKubeletFields []string // of an EC2NodeClass: those that only Karpenter 1.15 takes

	Kubelet    *tree.Node  // of a v1beta1 NodePool, until MoveKubelets
	OpenLabels []tree.Path // labels whose values are placeholders
	AutoMode   bool        // of a NodePool
	// Whether pods select nodes by the instance labels of EKS Auto Mode, and of open-source Karpenter.
	SelectsAutoMode, SelectsKarpenter bool

	path string
}

// Ref is kind/name or kind/namespace/name, with the kind in lower case.
func (o *Object) Ref() string {
	return kinds.Ref(o.Kind, o.Namespace, o.Name)
}

// ShortRef is kind/name.
func (o *Object) ShortRef() string { return strings.ToLower(o.Kind) + "/" + o.Name }

// Value gives the object's source, for recording faults in it.
func (o *Object) Value(faults *tree.Faults) tree.Value { return tree.Read(o.Source, o.path, faults) }

// Compare orders objects by namespace, name and kind.
func Compare(a, b *Object) int {
	return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind))
}

// Edited reads source as a new version of the object. It returns nil after a fault.
func (o *Object) Edited(source tree.Value) *Object {
	for _, keys := range [][]string{{"apiVersion"}, {"kind"}, {"metadata", "name"}, {"metadata", "namespace"}} {
		if now := source.Get(keys...); now.Text != o.Value(nil).Get(keys...).Text {
			now.Fail("an edit cannot change what %s is called; give a separate manifest instead", o.Ref())
			return nil
		}
	}
	edited := Decode(source)
	if edited != nil {
		edited.StandIn, edited.MadeBy = o.StandIn, o.MadeBy
	}
	return edited
}

// Decode reads a document that Classify found to be Modelled. It returns nil after a fault.
func Decode(v tree.Value) *Object {
	before := v.Faults().Len()
	o := &Object{path: v.Path, Kind: v.Get("kind").Text}
	for _, key := range readers[o.Kind].unread {
		v.Node = v.Without("spec", key)
	}
	written := v.Node
	o.readName(v.Get("metadata"))
	named := v.Faults().Len()
	// The placeholders that matter are met in what an operator makes, or when a volume is used.
	if !o.ForOperator() && !readers[o.Kind].keepsPlaceholders {
		v.Node = o.settlePlaceholders(v)
	}
	if v.Faults().Len() > named || tree.Unfilled(o.Namespace+o.Name) != "" {
		return nil
	}
	switch {
	case isAutoModeClass(v):
		o.Kind, o.Name, v.Node = "EC2NodeClass", AutoModePrefix+o.Name, convertedAutoModeClass(v)
	case o.Kind == "NodePool":
		v.Node = o.convertedPool(v)
	case o.Kind == "EC2NodeClass":
		v.Node = o.convertedClass(v)
	}
	o.Source = v.Node
	readers[o.Kind].read(o, v)
	if v.Faults().Len() > before {
		return nil
	}
	for _, path := range o.OpenLabels { // they stay open through edits
		if source, err := o.Source.Set(path, tree.Read(written, "", nil).Follow(path).Node); err == nil {
			o.Source = source
		}
	}
	return o
}

func (o *Object) readName(metadata tree.Value) {
	if !metadata.Mapping() {
		return
	}
	name := metadata.Need("name", "default")
	o.Name = name.Word()
	validName(name, o.Name)
	if !o.OfKind().Namespaced {
		return
	}
	o.Namespace = metav1.NamespaceDefault
	if namespace := metadata.Get("namespace"); namespace.Given() && namespace.Text != "" {
		o.Namespace = namespace.Text
		if len(validation.IsDNS1123Label(o.Namespace)) > 0 {
			namespace.Fail("%q is not a valid namespace; use lower-case letters, digits and dashes", o.Namespace)
		}
	}
}

func validName(v tree.Value, name string) bool {
	valid := len(validation.IsDNS1123Subdomain(name)) == 0
	if !valid {
		v.Fail("%q is not a valid name; use lower-case letters, digits, dashes and dots", name)
	}
	return valid
}

func (o *Object) warn(format string) { o.Warnings = append(o.Warnings, Note{format, o.Ref()}) }

// unread lists the fields that play no part. Secrets live in some of them, so
// they are dropped before anything could print them.
var unread = map[reflect.Type][]string{
	reflect.TypeFor[corev1.Container](): {"env", "envFrom", "command", "args", "volumeMounts", "volumeDevices", "securityContext"},
	reflect.TypeFor[corev1.PodSpec]():   {"volumes", "securityContext", "imagePullSecrets", "ephemeralContainers"},
}

func ignored(owner reflect.Type, key string) bool {
	if owner == reflect.TypeFor[metav1.ObjectMeta]() {
		return key != "name" && key != "labels" && key != "annotations"
	}
	return key == "status" || slices.Contains(unread[owner], key)
}

// bookkeeping are annotations of an object exported from a cluster. The first
// repeats the whole manifest; the controllers compute the hashes afresh.
var bookkeeping = []string{
	corev1.LastAppliedConfigAnnotation,
	karpv1.NodePoolHashAnnotationKey, karpv1.NodePoolHashVersionAnnotationKey,
	awsv1.AnnotationEC2NodeClassHash, awsv1.AnnotationEC2NodeClassHashVersion,
}

// decode fills target from the manifest and reports whether it could.
func (o *Object) decode(v tree.Value, target metav1.Object) bool {
	before := v.Faults().Len()
	definition := readers[o.Kind].crd
	shape := tree.Shape{Ignore: ignored, Leaf: checkLeaf}
	if definition == nil {
		// A newer Kubernetes may have fields that this one lacks.
		shape.Unknown = func(key tree.Value) {
			o.Warnings = append(o.Warnings, Note{"Unknown fields are ignored; check their spelling and indentation: %s.",
				o.Ref() + " " + strings.TrimPrefix(key.Path, v.Path+".")})
		}
	}
	text := shape.Conform(v, reflect.TypeOf(target))
	if definition != nil && v.Faults().Len() == before {
		text = definition().admit(v, text)
		o.Source = tree.FromJSON(text, v.Node)
	}
	if v.Faults().Len() > before {
		return false
	}
	if err := json.Unmarshal(text, target); err != nil {
		v.Fail("%v; correct the manifest", err)
		return false
	}
	target.SetNamespace(o.Namespace)
	for _, key := range bookkeeping {
		delete(target.GetAnnotations(), key)
	}
	return true
}

func checkLeaf(v tree.Value, t reflect.Type, decode func() error) {
	switch t {
	case reflect.TypeFor[resource.Quantity]():
		v.Quantity()
	case reflect.TypeFor[metav1.Duration](), reflect.TypeFor[karpv1.NillableDuration]():
		if decode() == nil {
			return
		}
		remedy := "use the units h, m and s, as in 720h or 30s"
		if d, err := units.ParseDuration(v.Text); err == nil {
			remedy = "write " + units.Short(d)
		} else if t == reflect.TypeFor[karpv1.NillableDuration]() {
			remedy += ", or write Never"
		}
		v.Fail("%q is not a Karpenter duration; %s", v.Text, remedy)
	case reflect.TypeFor[intstr.IntOrString]():
		if decode() != nil {
			v.Fail("is neither a whole number nor text; write one such as 1 or 25%%")
		}
	default:
		if err := decode(); err != nil {
			v.Fail("%v; correct or remove it", err)
		}
	}
}

// report records what one of Kubernetes' validators found below v.
func report(v tree.Value, errs field.ErrorList) {
	// Some validators walk maps.
	slices.SortStableFunc(errs, func(a, b *field.Error) int { return cmp.Compare(a.Error(), b.Error()) })
	for _, err := range errs {
		cause, _, _ := strings.Cut(err.ErrorBody(), " (e.g. ")
		v.At(strings.TrimPrefix(err.Field, "<nil>")).Fail("%s; correct it, since a cluster would refuse it too", cause)
	}
}

// selector validates a label selector and compiles it.
func selector(v tree.Value, s *metav1.LabelSelector) labels.Selector {
	errs := metavalidation.ValidateLabelSelector(s, metavalidation.LabelSelectorValidationOptions{}, nil)
	report(v, errs)
	compiled, err := metav1.LabelSelectorAsSelector(s)
	if err != nil {
		if len(errs) == 0 {
			v.Fail("%v; correct the selector", err)
		}
		return labels.Nothing()
	}
	return compiled
}

func checkLabels(v tree.Value, set map[string]string) {
	for _, key := range v.Keys {
		checkLabelKey(v.Get(key), key)
		if len(validation.IsValidLabelValue(set[key])) > 0 {
			v.Get(key).Fail("%q is not a label value; use at most 63 letters, digits, dashes, underscores and dots", set[key])
		}
	}
}

func checkLabelKey(v tree.Value, key string) {
	if len(validation.IsQualifiedName(key)) > 0 {
		v.Fail("%q is not a valid key; write a name such as team or example.com/team", key)
	}
}
