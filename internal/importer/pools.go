package importer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	awsapis "github.com/aws/karpenter-provider-aws/pkg/apis"
	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/driftsim/driftsim/internal/document"
	"github.com/driftsim/driftsim/internal/dump"
	"github.com/driftsim/driftsim/internal/manifest"
	"github.com/driftsim/driftsim/internal/tree"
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
		zone := document.Zone{NameOrID: document.Of(name)}
		if id := m.idOfZone[name]; id != "" {
			zone = document.Zone{Name: document.Of(name), ID: document.Of(id)}
		}
		m.scenario.Cloud.Zones.Add(zone)
	}
}

func (m *importer) subnetsOf(class *dump.Object) []awsv1.Subnet {
	var status struct{ Subnets []awsv1.Subnet }
	m.fail(class.Decode(class.Status, &status))
	return status.Subnets
}

func (m *importer) readPools() {
	classes := map[string]object{}
	for _, o := range m.OfKind("NodePool") {
		spec := specOf[karpv1.NodePoolSpec](m, o)
		manifests := m.cutPool(o, &spec.Template)
		if spec.Replicas != nil {
			m.scenario.Karpenter.FeatureGates.StaticCapacity = document.Of(true)
		}
		m.pools[o.Name], m.manifests = m.loadPool(o, manifests), append(m.manifests, manifests[0])
		for _, class := range manifests[1:] {
			classes[class.Kind+"/"+class.Metadata.Name] = class
		}
	}
	for _, name := range sortedKeys(classes) {
		m.manifests = append(m.manifests, classes[name])
	}
	m.readOverlays()
	if len(m.pools) > 0 {
		m.scenario.Events.Add(document.Event{At: document.Of[time.Duration](0), Drift: &document.Drift{}})
	} else {
		m.alert("No NodePool was found, so nothing drifts; give the scenario events of your own")
	}
}

// cutPool returns the pool's manifest, and its class's if the dump has it. It edits the spec
// as it was written, since Karpenter's types lack v1beta1's fields and print durations that the CRD refuses.
func (m *importer) cutPool(o *dump.Object, typed *karpv1.NodeClaimTemplate) []object {
	spec, ref := specOf[map[string]any](m, o), cmp.Or(typed.Spec.NodeClassRef, &karpv1.NodeClassReference{})
	manifests := []object{{APIVersion: o.APIVersion, Kind: o.Kind, Metadata: metadata{Name: o.Name}, Spec: spec}}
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
		kind = "EC2NodeClass"
		if ref.Group != "" {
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

func (m *importer) classManifest(class *dump.Object) object {
	cut := object{APIVersion: class.APIVersion, Kind: class.Kind, Metadata: metadata{Name: class.Name}}
	if class.Kind == "EC2NodeClass" {
		spec := cutClass(specOf[awsv1.EC2NodeClassSpec](m, class))
		cut.Status = m.cutSelectors(class, &spec)
		cut.APIVersion, cut.Spec = awsapis.Group+"/v1", spec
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

// loadPool defaults and converts a pool as a run will, so that its nodes are judged alike.
func (m *importer) loadPool(o *dump.Object, manifests []object) *pool {
	var (
		faults  tree.Faults
		objects []*manifest.Object
	)
	for _, written := range manifests {
		v := tree.Read(tree.FromJSON(written.json(), &tree.Node{}), "", &faults)
		if manifest.Classify(v) == manifest.Modelled {
			objects = append(objects, manifest.Decode(v))
		}
	}
	catalog := manifest.NewCatalog(manifest.MoveKubelets(lo.Compact(objects), &faults), &faults)
	loaded := catalog[o.Ref()]
	if faults.Len() > 0 {
		m.fail(fmt.Errorf("%s: %s or its class: %s: %s", o.Where, o.Ref(), faults.List[0].Field, faults.List[0].Message))
		return nil
	}
	if loaded == nil {
		m.fail(fmt.Errorf("%s: %s is of %s, not of Karpenter; leave it out of the dump", o.Where, o.Ref(), o.APIVersion))
		return nil
	}
	return &pool{Object: o, NodePoolSpec: loaded.NodePool.Spec, class: catalog.ClassOf(loaded).NodeClass, needs: loaded.Requirements()}
}

// openLabel is open-source Karpenter's name for a label of EKS Auto Mode, and any other as it is.
func openLabel(key string) string {
	return strings.Replace(key, autoModeGroup+"/instance-", awsapis.Group+"/instance-", 1)
}

// keepsRequirement reports whether the model has the label that something selects nodes by.
func (m *importer) keepsRequirement(of, key string) bool {
	if slices.Contains(ec2.UncataloguedLabels, openLabel(key)) {
		m.note("Requirements on placement groups are dropped", of+" ("+key+")")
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
	if len(zones) == 0 || len(zones) == len(m.idOfZone) {
		return nil
	}
	m.remark("These pools get a requirement for the zones in which their class has subnets", pool.Ref())
	return []karpv1.NodeSelectorRequirementWithMinValues{
		{Key: corev1.LabelTopologyZone, Operator: corev1.NodeSelectorOpIn, Values: sortedKeys(zones)},
	}
}

// cutClass keeps what decides a node's size and how soon a new AMI is noticed. The rest
// names an account's resources, or is user data, so what the CRD demands of it is made up.
func cutClass(spec awsv1.EC2NodeClassSpec) awsv1.EC2NodeClassSpec {
	tags := map[string]string{"karpenter.sh/discovery": "cluster"}
	cut := awsv1.EC2NodeClassSpec{
		Role:                       "node",
		SubnetSelectorTerms:        []awsv1.SubnetSelectorTerm{{Tags: tags}},
		SecurityGroupSelectorTerms: []awsv1.SecurityGroupSelectorTerm{{Tags: tags}},
		AMIFamily:                  spec.AMIFamily,
		ConnectionTracking:         spec.ConnectionTracking,
		CPUOptions:                 spec.CPUOptions,
		Kubelet:                    spec.Kubelet,
		InstanceStorePolicy:        spec.InstanceStorePolicy,
		NetworkInterfaces:          spec.NetworkInterfaces,
	}
	if spec.PlacementGroupSelector != nil {
		cut.PlacementGroupSelector = &awsv1.PlacementGroupSelector{Name: new("group")}
	}
	for _, device := range spec.BlockDeviceMappings {
		if device != nil && device.EBS != nil && device.EBS.VolumeSize != nil {
			cut.BlockDeviceMappings = append(
				cut.BlockDeviceMappings,
				&awsv1.BlockDeviceMapping{
					DeviceName: device.DeviceName,
					RootVolume: device.RootVolume,
					EBS:        &awsv1.BlockDevice{VolumeSize: device.EBS.VolumeSize},
				},
			)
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
