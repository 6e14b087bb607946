package importer

import (
	"cmp"
	"encoding/json"
	"slices"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	"github.com/awslabs/operatorpkg/status"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/karpenter/pkg/apis/v1alpha1"

	"github.com/driftsim/driftsim/internal/document"
	"github.com/driftsim/driftsim/internal/dump"
	"github.com/driftsim/driftsim/models/ec2"
)

// classStatus is what an import keeps of an EC2NodeClass's status.
type classStatus struct {
	AMIs         []awsv1.AMI   `json:"amis,omitempty"`
	Reservations []reservation `json:"capacityReservations,omitempty"`
}

// reservation is a capacity reservation without its owner.
type reservation struct {
	ID            string `json:"id"`
	InstanceType  string `json:"instanceType"`
	Zone          string `json:"availabilityZone"`
	Type          string `json:"reservationType,omitempty"`
	Interruptible bool   `json:"interruptible,omitempty"`
	State         string `json:"state,omitempty"`
}

// cutSelectors gives a cut class its terms for AMIs and reservations, and returns the status that goes with them.
// Of an image, it keeps the architecture, and the ID only where a term has it.
func (m *importer) cutSelectors(class *dump.Object, cut *awsv1.EC2NodeClassSpec) *classStatus {
	spec := specOf[awsv1.EC2NodeClassSpec](m, class)
	var found classStatus
	m.fail(class.Decode(class.Status, &found))
	kept := classStatus{Reservations: found.Reservations}

	cut.AMISelectorTerms = lo.UniqBy(lo.Map(spec.AMISelectorTerms, cutAMITerm), ec2.TermKey)
	if len(cut.AMISelectorTerms) == 0 {
		cut.AMISelectorTerms = []awsv1.AMISelectorTerm{cutAMITerm(awsv1.AMISelectorTerm{}, 0)}
	}
	for _, shown := range found.AMIs {
		architecture := ec2.AMIOf(shown).Architecture
		if architecture == "" || cut.AMISelectorTerms[0].Alias != "" {
			continue
		}
		pinned := slices.ContainsFunc(spec.AMISelectorTerms, func(term awsv1.AMISelectorTerm) bool { return term.ID == shown.ID })
		kept.AMIs = append(kept.AMIs, awsv1.AMI{
			ID: lo.Ternary(pinned, shown.ID, "ami-"+architecture),
			Requirements: []corev1.NodeSelectorRequirement{
				{Key: corev1.LabelArchStable, Operator: corev1.NodeSelectorOpIn, Values: []string{architecture}},
			},
		})
	}
	kept.AMIs = lo.UniqBy(kept.AMIs, func(ami awsv1.AMI) string { return ami.ID })

	if len(spec.CapacityReservationSelectorTerms) > 0 {
		tags := map[string]string{"class": class.Name}
		cut.CapacityReservationSelectorTerms = []awsv1.CapacityReservationSelectorTerm{{Tags: tags}}
	}
	if len(kept.AMIs)+len(kept.Reservations) == 0 {
		return nil
	}
	return &kept
}

// cutAMITerm keeps the term's kind, which decides how soon a new image is noticed, and its architecture.
func cutAMITerm(term awsv1.AMISelectorTerm, _ int) awsv1.AMISelectorTerm {
	architecture := ec2.ArchitectureOf(term)
	switch {
	case term.Alias != "" || term.ID != "":
		return awsv1.AMISelectorTerm{Alias: term.Alias, ID: term.ID}
	case term.SSMParameter != "":
		return awsv1.AMISelectorTerm{SSMParameter: "/" + cmp.Or(architecture, "ami")}
	case architecture != "":
		return awsv1.AMISelectorTerm{Tags: map[string]string{"architecture": architecture}}
	}
	return awsv1.AMISelectorTerm{Tags: map[string]string{"karpenter.sh/discovery": "cluster"}}
}

// readOverlays keeps the NodeOverlays that Karpenter has accepted. That it has looked at any shows that the gate is on.
func (m *importer) readOverlays() {
	for _, o := range m.OfKind("NodeOverlay") {
		var found v1alpha1.NodeOverlayStatus
		m.fail(o.Decode(o.Status, &found))
		if len(found.Conditions) > 0 {
			m.scenario.Karpenter.FeatureGates.NodeOverlay = document.Of(true)
		}
		if slices.ContainsFunc(found.Conditions, func(c status.Condition) bool { return c.IsFalse() }) {
			m.note("Karpenter has refused these NodeOverlays, so they are left out", o.Ref())
			continue
		}
		m.manifests = append(m.manifests, object{
			APIVersion: o.APIVersion, Kind: o.Kind, Metadata: metadata{Name: o.Name},
			Spec: specOf[json.RawMessage](m, o),
		})
	}
}
