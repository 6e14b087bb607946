package importer

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	awsapis "github.com/aws/karpenter-provider-aws/pkg/apis"
	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/driftsim/driftsim/internal/dump"
	"github.com/driftsim/driftsim/models/ec2"
	"github.com/driftsim/driftsim/scenarios/nodepool"
)

type pool struct {
	*dump.Object
	karpv1.NodePoolSpec
	needs  scheduling.Requirements
	class  *awsv1.EC2NodeClass
	models []*ec2.Model
}

func (m *importer) readZones() {
	add := func(zone, id string) {
		if zone != "" {
			m.idOfZone[zone] = cmp.Or(m.idOfZone[zone], id)
		}
	}
	for _, n := range m.Nodes {
		add(n.Labels[corev1.LabelTopologyZone], n.Labels[awsv1.LabelTopologyZoneID])
		m.zoneOfNode[n.Name] = n.Labels[corev1.LabelTopologyZone]
	}
	for _, class := range slices.Concat(m.OfKind("EC2NodeClass"), m.OfKind("NodeClass")) {
		for _, subnet := range m.subnetsOf(class) {
			add(subnet.Zone, subnet.ZoneID)
		}
	}
	if len(m.idOfZone) == 0 {
		add(ec2.Defaults().Zones[0], "")
		m.note("No node has a zone, so all are put in one")
	}
	for _, name := range sortedKeys(m.idOfZone) {
		m.scenario.Cloud.Zones = append(m.scenario.Cloud.Zones, zone{name, m.idOfZone[name]})
	}
}

func (m *importer) subnetsOf(class *dump.Object) []awsv1.Subnet {
	var status struct{ Subnets []awsv1.Subnet }
	m.fail(class.Decode(class.Status, &status))
	return status.Subnets
}

func (m *importer) readPools() {
	classes := map[string]manifest{}
	for _, o := range m.OfKind("NodePool") {
		spec := specOf[karpv1.NodePoolSpec](m, o)
		manifests := m.cutPool(o, &spec.Template)
		if spec.Replicas != nil {
			m.scenario.Karpenter.FeatureGates = map[string]bool{"StaticCapacity": true}
		}
		m.pools[o.Name], m.manifests = m.loadPool(o, manifests), append(m.manifests, manifests[0])
		for _, class := range manifests[1:] {
			classes[class.Kind+"/"+class.Metadata.Name] = class
		}
	}
	for _, name := range sortedKeys(classes) {
		m.manifests = append(m.manifests, classes[name])
	}
	if len(m.pools) > 0 {
		m.scenario.Events = []json.RawMessage{[]byte(`{"at": "0s", "drift": {}}`)}
	} else {
		m.alert("No NodePool was found, so nothing drifts; give the scenario events of your own")
	}
}

// cutPool returns the pool's manifest, and its class's if the dump has it. It edits the spec
// as it was written, since Karpenter's types lack v1beta1's fields and print durations that the CRD refuses.
func (m *importer) cutPool(o *dump.Object, typed *karpv1.NodeClaimTemplate) []manifest {
	spec, ref := specOf[map[string]any](m, o), cmp.Or(typed.Spec.NodeClassRef, &karpv1.NodeClassReference{})
	manifests := []manifest{{APIVersion: o.APIVersion, Kind: o.Kind, Metadata: metadata{Name: o.Name}, Spec: spec}}
	template, _ := spec["template"].(map[string]any)
	inner, _ := template["spec"].(map[string]any)
	if inner == nil {
		return manifests
	}
	requirements := slices.DeleteFunc(append([]karpv1.NodeSelectorRequirementWithMinValues{}, typed.Spec.Requirements...),
		func(r karpv1.NodeSelectorRequirementWithMinValues) bool {
			return !m.keepsRequirement(o.Ref(), r.Key)
		})
	kind := "NodeClass"
	if ref.Group != autoModeGroup {
		if kind = "EC2NodeClass"; ref.Group != "" {
			inner["nodeClassRef"] = karpv1.NodeClassReference{Group: awsapis.Group, Kind: kind, Name: ref.Name}
		}
	}
	if class := m.Find(kind, "", ref.Name); class == nil {
		m.note("No AWS node class was found for these pools, so new nodes have the default kubelet settings and disk", o.Ref())
	} else {
		manifests, requirements = append(manifests, m.classManifest(class)), append(requirements, m.subnetZones(o, class)...)
	}
	inner["requirements"] = requirements
	template["metadata"] = karpv1.ObjectMeta{Labels: typed.Labels, Annotations: keep(typed.Annotations, dump.Steers)}
	return manifests
}

func (m *importer) classManifest(class *dump.Object) manifest {
	cut := manifest{APIVersion: class.APIVersion, Kind: class.Kind, Metadata: metadata{Name: class.Name}}
	if class.Kind == "EC2NodeClass" {
		cut.APIVersion, cut.Spec = awsapis.Group+"/v1", cutClass(specOf[awsv1.EC2NodeClassSpec](m, class))
	} else {
		cut.Spec = specOf[autoModeClass](m, class)
	}
	return cut
}

type autoModeClass struct {
	Storage *struct {
		Size string `json:"size,omitempty"`
	} `json:"ephemeralStorage"`
}

// loadPool has the loader default and convert a pool, so that nodes are judged as a run will judge them.
func (m *importer) loadPool(o *dump.Object, manifests []manifest) *pool {
	var text bytes.Buffer
	m.fail(writeDocuments(&text, m.scenario, manifests))
	objects, err := nodepool.Read(text.Bytes())
	if err != nil {
		m.fail(fmt.Errorf("%s: %s or its class: %w", o.Where, o.Ref(), err))
		return nil
	}
	p := &pool{Object: o, NodePoolSpec: objects.NodePools[0].Spec, class: objects.NodeClasses[0]}
	p.needs = scheduling.NewNodeSelectorRequirementsWithMinValues(p.Template.Spec.Requirements...)
	p.needs.Add(scheduling.NewLabelRequirements(p.Template.Labels).Values()...)
	return p
}

// openLabel is open-source Karpenter's name for a label of EKS Auto Mode, and any other as it is.
func openLabel(key string) string {
	return strings.Replace(key, autoModeGroup+"/instance-", awsapis.Group+"/instance-", 1)
}

// keepsRequirement reports whether the model has the label that something selects nodes by.
func (m *importer) keepsRequirement(of, key string) bool {
	if slices.Contains(ec2.UncataloguedLabels, openLabel(key)) {
		m.note("Requirements on labels that the instance catalogue lacks are dropped, which allows more types", of+" ("+key+")")
		return false
	}
	m.nodeKeys[key] = true
	return true
}

// subnetZones makes a requirement of a class's subnets, since a modelled class has one in every zone.
func (m *importer) subnetZones(pool, class *dump.Object) []karpv1.NodeSelectorRequirementWithMinValues {
	zones := map[string]bool{}
	for _, subnet := range m.subnetsOf(class) {
		zones[subnet.Zone] = true
	}
	delete(zones, "")
	if len(zones) == 0 || len(zones) == len(m.scenario.Cloud.Zones) {
		return nil
	}
	m.remark("These pools get a requirement for the zones in which their class has subnets", pool.Ref())
	return []karpv1.NodeSelectorRequirementWithMinValues{{Key: corev1.LabelTopologyZone, Operator: corev1.NodeSelectorOpIn, Values: sortedKeys(zones)}}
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

// keep returns the labels or annotations whose keys pass a test. The result is never nil.
func keep(all map[string]string, passes func(key string) bool) map[string]string {
	kept := map[string]string{}
	for key, value := range all {
		if passes(key) {
			kept[key] = value
		}
	}
	return kept
}

const autoModeGroup = "eks.amazonaws.com"
