package manifest

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	awsapis "github.com/aws/karpenter-provider-aws/pkg/apis"
	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	"github.com/go-logr/logr"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/apis/v1alpha1"

	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/models/ec2"
	"github.com/driftsim/driftsim/models/karpenter"
)

// MaxNodes bounds the starting nodes, and the replicas of a static NodePool.
const MaxNodes = 10_000

func (o *Object) readNodePool(v tree.Value) {
	template := v.Get("spec", "template", "spec")
	class := template.Get("nodeClassRef")
	autoMode := isAutoModePool(v)
	if expiry := template.Get("expireAfter"); autoMode && !expiry.Given() {
		v.Node = v.With(tree.Word(expiry.Node, autoModeExpiry), "spec", "template", "spec", "expireAfter")
	}
	pool := &karpv1.NodePool{}
	if !o.decode(v, pool) {
		return
	}
	o.NodePool = pool
	if !o.Value(nil).Get("spec", "disruption", "consolidateAfter").Given() {
		pool.Spec.Disruption.ConsolidateAfter = karpv1.MustParseNillableDuration("0s")
	}
	if autoMode {
		o.adoptAutoModePool()
	}
	if ref := pool.Spec.Template.Spec.NodeClassRef; ref.Group != awsapis.Group || ref.Kind != "EC2NodeClass" {
		class.Fail("a %s of %s is not modelled, only AWS; write `group: %s` and `kind: EC2NodeClass`", ref.Kind, ref.Group, awsapis.Group)
	}
	if pool.Spec.Replicas != nil && *pool.Spec.Replicas > MaxNodes {
		v.Get("spec", "replicas").Fail("%d is above the limit of %d nodes; simulate a part of the cluster", *pool.Spec.Replicas, MaxNodes)
	}
	o.checkAtRuntime(v)
	o.warnOfOldTaints(slices.Concat(pool.Spec.Template.Spec.Taints, pool.Spec.Template.Spec.StartupTaints))
	for _, budget := range pool.Spec.Disruption.Budgets {
		if budget.Schedule == nil {
			continue
		}
		if _, err := karpenter.ParseSchedule(*budget.Schedule); err != nil {
			o.Warnings = append(o.Warnings, Note{"Karpenter cannot parse a budget's schedule, and so allows no disruption at all in the pool: %s.",
				fmt.Sprintf("%s (%q)", o.Ref(), *budget.Schedule)})
		}
	}
}

// checkAtRuntime makes the checks that, in a cluster, leave a pool not Ready.
func (o *Object) checkAtRuntime(v tree.Value) {
	const remedy = "correct it, since Karpenter would launch nothing from this NodePool"
	quiet := logr.NewContext(context.Background(), logr.Discard())
	before := v.Faults().Len()
	for i, requirement := range o.NodePool.Spec.Template.Spec.Requirements {
		at := v.Get("spec", "template", "spec", "requirements").Index(i)
		o.checkNodeLabel(at.Get("key"), requirement.Key)
		if known, ok := karpv1.WellKnownValuesForRequirements[requirement.Key]; ok && requirement.Operator == corev1.NodeSelectorOpIn {
			for j, value := range requirement.Values {
				if !known.HasAny(requirement.Values...) {
					at.Get("values").Index(j).Fail("%q is not a value of %s; %s", value, requirement.Key, tree.Suggest(value, sets.List(known)))
				} else if !known.Has(value) {
					o.Warnings = append(o.Warnings, Note{"Karpenter ignores requirement values that it does not know: %s.",
						fmt.Sprintf("%s (%q)", o.Ref(), value)})
				}
			}
		}
		if err := karpv1.ValidateRequirement(quiet, requirement); err != nil && v.Faults().Len() == before {
			at.Fail("%v; %s", err, remedy)
		}
	}
	if err := o.NodePool.RuntimeValidate(quiet); err != nil && v.Faults().Len() == before {
		v.Get("spec", "template").Fail("%v; %s", err, remedy)
	}
}

// checkNodeLabel refuses to select nodes by a label that modelled nodes lack but real ones have.
func (o *Object) checkNodeLabel(v tree.Value, key string) {
	switch {
	case slices.Contains(ec2.UncataloguedLabels, openLabel(key)):
		v.Fail("%s is not modelled, since placement groups are not; remove the rule", key)
	case openLabel(key) != key && o.NodePool != nil:
		v.Fail("%s is a label of EKS Auto Mode, and this pool's class is not; write %s", key, openLabel(key))
	case openLabel(key) != key && !slices.Contains(ec2.ModelLabels, openLabel(key)):
		v.Fail("%s is not an instance label that is modelled; select by instance family, size or type instead", key)
	case key == karpv1.NodeInitializedLabelKey || key == karpv1.NodeRegisteredLabelKey:
		o.warn("The labels karpenter.sh/initialized and karpenter.sh/registered are treated as always set, " +
			"so these pods may start earlier than real ones: %s.")
	}
}

func (o *Object) readNodeClass(v tree.Value) {
	class := &awsv1.EC2NodeClass{}
	if !v.Need("spec", "{amiSelectorTerms: [{alias: al2023@latest}], ...}").Given() || !o.decodeNodeClass(v, class) {
		return
	}
	o.NodeClass = class
	o.readClassStatus(v.Get("status"))
	for i, term := range class.Spec.AMISelectorTerms {
		// The CRD lets a second @ through, and the provider then ends the process.
		if strings.Count(term.Alias, "@") > 1 {
			v.Get("spec", "amiSelectorTerms").Index(i).Get("alias").Fail("%q is not family@version; %s", term.Alias, remedies["alias"])
			return
		}
	}
	if _, _, err := ec2.Catalogue()[0].Size(class); err != nil {
		setting, cause, _ := strings.Cut(err.Error(), ": ")
		v.Get("spec", "kubelet").Get(strings.SplitN(setting, ".", 2)...).Fail("%s; write one such as 500Mi, 100m or 5%%", cause)
	}
	if options := class.Spec.CPUOptions; options != nil && lo.FromPtr(options.NestedVirtualization) == "enabled" {
		o.Assumptions = append(o.Assumptions,
			Note{"Only c8i, m8i and r8i, with their d and flex variants, support nested virtualization: %s.", o.Ref()})
	}
	if class.Spec.PlacementGroupSelector != nil {
		o.warn("A placement group is not modelled: neither the instance types that its strategy rules out, " +
			"nor its limits on zones and instances: %s.")
	}
}

// readClassStatus keeps what a cluster has found for a class's selectors. It stays in the source, to outlast edits.
func (o *Object) readClassStatus(status tree.Value) {
	for _, key := range []string{"subnets", "amis", "capacityReservations"} {
		if list := status.Get(key); list.Kind == tree.List {
			o.Source = o.Source.With(list.Node, "status", key)
		}
	}
	kept := o.Value(nil).Get("status")
	if !kept.Given() {
		return
	}
	if err := json.Unmarshal(kept.JSON(), &o.Selected); err != nil {
		status.Fail("%v; correct the status, or remove it", err)
	}
}

func (o *Object) readNodeOverlay(v tree.Value) {
	overlay := &v1alpha1.NodeOverlay{}
	if !v.Need("spec", `{requirements: [...], priceAdjustment: "-30%"}`).Given() || !o.decode(v, overlay) {
		return
	}
	o.NodeOverlay = overlay
	for i, requirement := range overlay.Spec.Requirements {
		o.checkNodeLabel(v.Get("spec", "requirements").Index(i).Get("key"), requirement.Key)
	}
	if err := overlay.RuntimeValidate(logr.NewContext(context.Background(), logr.Discard())); err != nil {
		v.Get("spec").Fail("%v; correct it, since Karpenter would ignore this NodeOverlay", err)
	}
}

const standInClass = `{"apiVersion": "karpenter.k8s.aws/v1", "kind": "EC2NodeClass", "metadata": {"name": %q}, "spec": {
	"role": "node", "amiFamily": "AL2023", "amiSelectorTerms": [{"tags": {"karpenter.sh/discovery": "cluster"}}],
	"subnetSelectorTerms": [{"tags": {"karpenter.sh/discovery": "cluster"}}],
	"securityGroupSelectorTerms": [{"tags": {"karpenter.sh/discovery": "cluster"}}]}}`

// standInClassFor makes up the class that a NodePool refers to. It returns nil after a fault.
func standInClassFor(pool *Object, faults *tree.Faults) *Object {
	name := pool.Value(faults).Get("spec", "template", "spec", "nodeClassRef", "name")
	if !validName(name, name.Text) {
		return nil
	}
	source := tree.FromJSON(fmt.Appendf(nil, standInClass, name.Text), name.Node)
	if pool.AutoMode {
		source = tree.Literal(name.Node, "{apiVersion: eks.amazonaws.com/v1, kind: NodeClass}").With(name.Node, "metadata", "name")
	}
	class := Decode(tree.Read(source, "", faults))
	if class != nil {
		class.StandIn = true
	}
	return class
}
