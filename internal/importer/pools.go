package importer

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	awsapis "github.com/aws/karpenter-provider-aws/pkg/apis"
	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/driftsim/driftsim/internal/dump"
	"github.com/driftsim/driftsim/models/ec2"
)

type pool struct {
	*dump.Object
	karpv1.NodePoolSpec
	needs  scheduling.Requirements
	class  *awsv1.EC2NodeClass
	models []*ec2.Model
}

func (m *importer) readZones() {
	zones := map[string]bool{}
	add := func(zone, id string) {
		if zone != "" {
			zones[zone], m.zoneOfID[id] = true, zone
		}
	}
	for _, n := range m.Nodes {
		add(n.Labels[corev1.LabelTopologyZone], n.Labels[awsv1.LabelTopologyZoneID])
		m.zoneOfNode[n.Name] = n.Labels[corev1.LabelTopologyZone]
	}
	for _, class := range m.OfKind("EC2NodeClass") {
		for _, subnet := range m.subnetsOf(class) {
			add(subnet.Zone, subnet.ZoneID)
		}
	}
	if m.scenario.Cloud.Zones = sortedKeys(zones); len(zones) == 0 {
		m.scenario.Cloud.Zones = ec2.Defaults().Zones[:1]
		m.note("No node has a zone, so all are put in one")
	}
}

func (m *importer) subnetsOf(class *dump.Object) []awsv1.Subnet {
	var status struct{ Subnets []awsv1.Subnet }
	m.fail(class.Decode(class.Status, &status))
	return status.Subnets
}

func (m *importer) readPools() {
	for _, o := range m.OfKind("NodePool") {
		p := &pool{Object: o, NodePoolSpec: specOf[karpv1.NodePoolSpec](m, o)}
		spec := &p.Template.Spec
		spec.NodeClassRef = cmp.Or(spec.NodeClassRef, &karpv1.NodeClassReference{Name: "default"})
		spec.Requirements = slices.DeleteFunc(spec.Requirements, func(r karpv1.NodeSelectorRequirementWithMinValues) bool {
			return !m.keepsRequirement(o.Ref(), r.Key, r.Values)
		})
		p.class = &awsv1.EC2NodeClass{Spec: awsv1.EC2NodeClassSpec{AMIFamily: &awsv1.AMIFamilyAL2023}}
		if class := m.Find("EC2NodeClass", "", spec.NodeClassRef.Name); class != nil {
			p.class.Spec = cutClass(specOf[awsv1.EC2NodeClassSpec](m, class))
			m.keepToSubnets(p, class)
		} else {
			m.note("These pools' node classes are not EC2NodeClasses of the dump, so new nodes are AL2023 with its default kubelet and disk", o.Ref())
		}
		p.needs = scheduling.NewNodeSelectorRequirementsWithMinValues(spec.Requirements...)
		p.needs.Add(scheduling.NewLabelRequirements(p.Template.Labels).Values()...)
		m.pools[o.Name] = p
	}
}

// keepsRequirement rewrites zone IDs as names, which is what they are in the model.
func (m *importer) keepsRequirement(of, key string, values []string) bool {
	if slices.Contains(ec2.UncataloguedLabels, key) {
		m.note("Requirements on labels that the instance catalogue lacks are dropped, which allows more types", of+" ("+key+")")
		return false
	}
	for i := 0; key == awsv1.LabelTopologyZoneID && i < len(values); i++ {
		values[i] = cmp.Or(m.zoneOfID[values[i]], values[i])
	}
	m.nodeKeys[key] = true
	return true
}

// keepToSubnets makes a requirement of a class's subnets, since a modelled class has one in every zone.
func (m *importer) keepToSubnets(p *pool, class *dump.Object) {
	zones := map[string]bool{}
	for _, subnet := range m.subnetsOf(class) {
		zones[subnet.Zone] = true
	}
	if len(zones) > 0 && len(zones) < len(m.scenario.Cloud.Zones) {
		p.Template.Spec.Requirements = append(p.Template.Spec.Requirements,
			karpv1.NodeSelectorRequirementWithMinValues{Key: corev1.LabelTopologyZone, Operator: corev1.NodeSelectorOpIn, Values: sortedKeys(zones)})
		m.note("These pools get a requirement for the zones in which their class has subnets", p.Ref())
	}
}

// cutClass keeps what decides a node's size and how soon a new AMI is noticed. The rest
// names an account's resources, or is user data, so what the CRD demands of it is made up.
func cutClass(spec awsv1.EC2NodeClassSpec) awsv1.EC2NodeClassSpec {
	tags := map[string]string{"karpenter.sh/discovery": "cluster"}
	cut := awsv1.EC2NodeClassSpec{
		Role: "node", SubnetSelectorTerms: []awsv1.SubnetSelectorTerm{{Tags: tags}}, SecurityGroupSelectorTerms: []awsv1.SecurityGroupSelectorTerm{{Tags: tags}},
		AMIFamily: spec.AMIFamily, AMISelectorTerms: []awsv1.AMISelectorTerm{{Tags: tags}},
		Kubelet: spec.Kubelet, InstanceStorePolicy: spec.InstanceStorePolicy, NetworkInterfaces: spec.NetworkInterfaces,
	}
	for _, term := range spec.AMISelectorTerms {
		switch {
		case term.Alias != "" || term.ID != "":
			cut.AMISelectorTerms[0] = awsv1.AMISelectorTerm{Alias: term.Alias, ID: term.ID}
		case term.SSMParameter != "":
			cut.AMISelectorTerms[0] = awsv1.AMISelectorTerm{SSMParameter: "/ami"}
		}
	}
	if len(spec.CapacityReservationSelectorTerms) > 0 {
		cut.CapacityReservationSelectorTerms = []awsv1.CapacityReservationSelectorTerm{{Tags: tags}}
	}
	for _, device := range spec.BlockDeviceMappings {
		if device != nil && device.EBS != nil && device.EBS.VolumeSize != nil {
			cut.BlockDeviceMappings = append(cut.BlockDeviceMappings,
				&awsv1.BlockDeviceMapping{DeviceName: device.DeviceName, RootVolume: device.RootVolume, EBS: &awsv1.BlockDevice{VolumeSize: device.EBS.VolumeSize}})
		}
	}
	return cut
}

func steering(annotations map[string]string) map[string]string {
	kept := maps.Clone(annotations)
	maps.DeleteFunc(kept, func(key, _ string) bool { return !dump.Steers(key) })
	return kept
}

// writePools edits each spec as it was written: Karpenter's types would print durations that its CRD refuses.
func (m *importer) writePools() {
	classes := map[string]*awsv1.EC2NodeClass{}
	for _, name := range sortedKeys(m.pools) {
		p := m.pools[name]
		spec, class := specOf[map[string]any](m, p.Object), p.Template.Spec.NodeClassRef.Name
		template, _ := spec["template"].(map[string]any)
		inner, _ := template["spec"].(map[string]any)
		if inner != nil {
			template["metadata"] = nil
			if meta := (karpv1.ObjectMeta{Labels: p.Template.Labels, Annotations: steering(p.Template.Annotations)}); len(meta.Labels)+len(meta.Annotations) > 0 {
				template["metadata"] = meta
			}
			inner["requirements"] = append([]karpv1.NodeSelectorRequirementWithMinValues{}, p.Template.Spec.Requirements...)
			if group, _, _ := unstructured.NestedString(inner, "nodeClassRef", "group"); group != "" && group != autoModeGroup {
				inner["nodeClassRef"] = karpv1.NodeClassReference{Group: awsapis.Group, Kind: "EC2NodeClass", Name: class}
			}
		}
		m.write(p.APIVersion, p.Kind, "", name, spec)
		if p.Replicas != nil {
			m.scenario.Karpenter.FeatureGates = map[string]bool{"StaticCapacity": true}
		}
		if m.Find("EC2NodeClass", "", class) != nil {
			classes[class] = p.class
		}
	}
	for _, name := range sortedKeys(classes) {
		m.write(awsapis.Group+"/v1", "EC2NodeClass", "", name, classes[name].Spec)
	}
	if len(m.pools) > 0 {
		m.scenario.Events = []json.RawMessage{[]byte(`{"at": "0s", "drift": {}}`)}
	} else {
		m.note("The dump holds no NodePool, so nothing drifts; give the scenario events of your own")
	}
}

const autoModeGroup = "eks.amazonaws.com"
