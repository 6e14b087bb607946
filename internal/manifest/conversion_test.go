package manifest_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	. "github.com/driftsim/driftsim/internal/scenariotest"
	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/ec2"
)

func TestV1beta1EqualsItsConversion(t *testing.T) {
	const byID = "amiSelectorTerms: [{id: ami-1}]"
	const eager = "  disruption: {consolidationPolicy: WhenEmptyOrUnderutilized, consolidateAfter: 0s}"
	for name, c := range map[string]struct{ old, converted []string }{
		"defaults": {[]string{OldPool, OldClass}, []string{Pool + eager, Class}},
		"when empty, with expiry": {
			[]string{OldPool + "  disruption: {consolidationPolicy: WhenEmpty, consolidateAfter: 1m, expireAfter: Never}"},
			[]string{Pool + "      expireAfter: Never\n  disruption: {consolidationPolicy: WhenEmpty, consolidateAfter: 1m}"},
		},
		"Never is lost": {[]string{OldPool + "  disruption: {consolidationPolicy: WhenUnderutilized, consolidateAfter: Never}"}, []string{Pool + eager}},
		"kubelet":       {[]string{OldPool + "      kubelet: {maxPods: 20}", OldClass}, []string{Pool + eager, Class + "  kubelet: {maxPods: 20}"}},
		"kubelet kept by the webhook": {
			[]string{Swap(Pool, "{name: default}", `{name: default, annotations: {compatibility.karpenter.sh/v1beta1-kubelet-conversion: '{"maxPods":20}'}}`), Class},
			[]string{Swap(Pool, "{name: default}", "{name: default, annotations: {}}"), Class + "  kubelet: {maxPods: 20}"},
		},
		"own AMIs": {[]string{Pool, OldClass + "  " + byID}, []string{Pool, Swap(OldClass, "/v1beta1", "/v1") + "  " + byID}},
	} {
		got, want := MustParse(t, c.old...).Spec().Objects, MustParse(t, c.converted...).Spec().Objects
		assert.Equal(t, want, got, name)
	}
	assert.Regexp(t, "Converted from v1beta1.*: ec2nodeclass/default, nodepool/default", Remarks(MustParse(t, OldPool, OldClass)))
}

func TestPoolsOfOtherKubeletsPartTheirClass(t *testing.T) {
	s := MustParse(t, OldPool, Swap(OldPool, "metadata: {name: default}", "metadata: {name: dense}")+"      kubelet: {maxPods: 200}", OldClass)
	got := s.Spec().Objects
	assert.Nil(t, got.NodeClasses[0].Spec.Kubelet)
	assert.EqualValues(t, 200, *got.NodeClasses[1].Spec.Kubelet.MaxPods)
	assert.Equal(t, got.NodeClasses[1].Name, got.NodePools[1].Spec.Template.Spec.NodeClassRef.Name)
	assert.Contains(t, Remarks(s), "nodepool/dense (default-dense)")
}

func TestBadV1beta1(t *testing.T) {
	for text, want := range map[string]string{
		OldPool + "  disruption: {consolidateAfter: 1m}":                     "in.yaml:10: spec.disruption.consolidateAfter: does not go with WhenUnderutilized",
		OldPool + "  disruption: {consolidationPolicy: WhenEmpty}":           "consolidateAfter: missing",
		OldPool + "      kubelet: {maxPod: 20}":                              "in.yaml:10: spec.kubelet.maxPod: unknown field",
		Swap(OldClass, "AL2023", "Ubuntu") + "---\n" + Pool:                  "without amiSelectorTerms",
		Swap(OldClass, "amiFamily: AL2023", "userData: ''") + "---\n" + Pool: "amiFamily: missing",
	} {
		_, err := Parse(text)
		require.ErrorContains(t, err, want)
	}
}

func TestAutoModeDefaults(t *testing.T) {
	s := MustParse(t, AutoPool+"        - {key: eks.amazonaws.com/instance-category, operator: In, values: [t, m, a]}", AutoClass, Class)
	got := s.Spec()
	template := got.Objects.NodePools[0].Spec.Template
	assert.Equal(t, 14*24*time.Hour, *template.Spec.ExpireAfter.Duration)
	assert.Equal(t, 24*time.Hour, template.Spec.TerminationGracePeriod.Duration)
	assert.Equal(t, "auto", template.Labels["eks.amazonaws.com/compute-type"])
	assert.Contains(t, Remarks(s), "EKS Auto Mode is approximated")

	nodeClass := got.Objects.NodeClasses[0]
	require.Equal(t, template.Spec.NodeClassRef.Name, nodeClass.Name)
	assert.Equal(t, "Bottlerocket", nodeClass.AMIFamily())
	launchable := map[string]cluster.Resources{}
	for _, m := range ec2.Meeting(got.Cloud.Models(nodeClass), scheduling.NewNodeSelectorRequirementsWithMinValues(template.Spec.Requirements...)) {
		launchable[m.Name] = m.Capacity
	}
	for _, excluded := range []string{"c5.large", "t3.small", "m6g.medium", "a1.large"} {
		assert.NotContains(t, launchable, excluded)
	}
	assert.EqualValues(t, 160<<30, launchable["t3.medium"][cluster.Storage])
	assert.EqualValues(t, 29, launchable["m5.large"][cluster.Pods])
	assert.EqualValues(t, 110, launchable["m5.8xlarge"][cluster.Pods])
}

func TestAutoModeEdits(t *testing.T) {
	s, err := MustParse(t, Header+"events: [{at: 0s, releaseAMI: {nodeClass: default}}]", AutoPool).With("nodepool/default:spec.template.spec.expireAfter=Never")
	require.NoError(t, err)
	assert.Equal(t, karpv1.MustParseNillableDuration("504h").Duration, s.Spec().Objects.NodePools[0].Spec.Template.Spec.ExpireAfter.Duration)
	assert.Equal(t, []string{"auto-mode-default"}, s.Spec().Events[0].Action.(spec.Release).NodeClasses)

	hash := func(text string) string { return MustParse(t, AutoPool, text).Spec().Objects.NodeClasses[0].Hash(nil) }
	assert.NotEqual(t, hash(AutoClass), hash(Swap(AutoClass, "role: node", "role: other")), "an edit of the class drifts its nodes")
}

func TestAutoModeLabelsInPods(t *testing.T) {
	const rules = "nodeSelector: {DOMAIN/instance-cpu: '4'}\n      affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: " +
		"{nodeSelectorTerms: [{matchExpressions: [{key: DOMAIN/instance-size, operator: Exists}]}]}}}"
	auto, open := InPod(Swap(rules, "DOMAIN", "eks.amazonaws.com")), InPod(Swap(rules, "DOMAIN", "karpenter.k8s.aws"))
	assert.Equal(t, MustParse(t, Pool, open).Spec().Objects.Workloads, MustParse(t, AutoPool, auto).Spec().Objects.Workloads)
	assert.NotContains(t, Remarks(MustParse(t, AutoPool, auto)), "instance- labels")
	assert.Contains(t, Remarks(MustParse(t, AutoPool, open)), "Nodes of EKS Auto Mode lack")
	assert.Contains(t, Remarks(MustParse(t, Pool, auto)), "Only nodes of EKS Auto Mode have")
}
