package scenarios_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/ec2"
)

var (
	oldPool  = swap(pool, "/v1", "/v1beta1", "group: karpenter.k8s.aws, kind: EC2NodeClass, ", "")
	oldClass = swap(class, "/v1", "/v1beta1", "amiSelectorTerms: [{alias: al2023@latest}]", "amiFamily: AL2023")
	autoPool = swap(pool, "group: karpenter.k8s.aws, kind: EC2NodeClass", "group: eks.amazonaws.com, kind: NodeClass")
)

const autoClass = "apiVersion: eks.amazonaws.com/v1\nkind: NodeClass\nmetadata: {name: default}\nspec: {role: node, ephemeralStorage: {size: 160Gi}}\n"

func TestV1beta1EqualsItsConversion(t *testing.T) {
	const byID = "amiSelectorTerms: [{id: ami-1}]"
	const eager = "  disruption: {consolidationPolicy: WhenEmptyOrUnderutilized, consolidateAfter: 0s}"
	for name, c := range map[string]struct{ old, converted []string }{
		"defaults": {[]string{oldPool, oldClass}, []string{pool + eager, class}},
		"when empty, with expiry": {
			[]string{oldPool + "  disruption: {consolidationPolicy: WhenEmpty, consolidateAfter: 1m, expireAfter: Never}"},
			[]string{pool + "      expireAfter: Never\n  disruption: {consolidationPolicy: WhenEmpty, consolidateAfter: 1m}"},
		},
		"Never is lost": {[]string{oldPool + "  disruption: {consolidationPolicy: WhenUnderutilized, consolidateAfter: Never}"}, []string{pool + eager}},
		"kubelet":       {[]string{oldPool + "      kubelet: {maxPods: 20}", oldClass}, []string{pool + eager, class + "  kubelet: {maxPods: 20}"}},
		"kubelet kept by the webhook": {
			[]string{swap(pool, "{name: default}", `{name: default, annotations: {compatibility.karpenter.sh/v1beta1-kubelet-conversion: '{"maxPods":20}'}}`), class},
			[]string{swap(pool, "{name: default}", "{name: default, annotations: {}}"), class + "  kubelet: {maxPods: 20}"},
		},
		"own AMIs": {[]string{pool, oldClass + "  " + byID}, []string{pool, swap(oldClass, "/v1beta1", "/v1") + "  " + byID}},
	} {
		got, want := mustParse(t, c.old...).Spec().Objects, mustParse(t, c.converted...).Spec().Objects
		assert.Equal(t, want, got, name)
	}
	assert.Regexp(t, "Converted from v1beta1.*: ec2nodeclass/default, nodepool/default", remarks(mustParse(t, oldPool, oldClass)))
}

func TestPoolsOfOtherKubeletsPartTheirClass(t *testing.T) {
	s := mustParse(t, oldPool, swap(oldPool, "metadata: {name: default}", "metadata: {name: dense}")+"      kubelet: {maxPods: 200}", oldClass)
	got := s.Spec().Objects
	assert.Nil(t, got.NodeClasses[0].Spec.Kubelet)
	assert.EqualValues(t, 200, *got.NodeClasses[1].Spec.Kubelet.MaxPods)
	assert.Equal(t, got.NodeClasses[1].Name, got.NodePools[1].Spec.Template.Spec.NodeClassRef.Name)
	assert.Contains(t, remarks(s), "nodepool/dense (default-dense)")
}

func TestBadV1beta1(t *testing.T) {
	for text, want := range map[string]string{
		oldPool + "  disruption: {consolidateAfter: 1m}":                     "in.yaml:10: spec.disruption.consolidateAfter: does not go with WhenUnderutilized",
		oldPool + "  disruption: {consolidationPolicy: WhenEmpty}":           "consolidateAfter: missing",
		oldPool + "      kubelet: {maxPod: 20}":                              "in.yaml:10: spec.kubelet.maxPod: unknown field",
		swap(oldClass, "AL2023", "Ubuntu") + "---\n" + pool:                  "without amiSelectorTerms",
		swap(oldClass, "amiFamily: AL2023", "userData: ''") + "---\n" + pool: "amiFamily: missing",
	} {
		_, err := parse(text)
		require.ErrorContains(t, err, want)
	}
}

func TestAutoModeDefaults(t *testing.T) {
	s := mustParse(t, autoPool+"        - {key: eks.amazonaws.com/instance-category, operator: In, values: [t, m, a]}", autoClass, class)
	got := s.Spec()
	template := got.Objects.NodePools[0].Spec.Template
	assert.Equal(t, 14*24*time.Hour, *template.Spec.ExpireAfter.Duration)
	assert.Equal(t, 24*time.Hour, template.Spec.TerminationGracePeriod.Duration)
	assert.Equal(t, "auto", template.Labels["eks.amazonaws.com/compute-type"])
	assert.Contains(t, remarks(s), "EKS Auto Mode is approximated")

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
	s, err := mustParse(t, header+"events: [{at: 0s, releaseAMI: {nodeClass: default}}]", autoPool).With("nodepool/default:spec.template.spec.expireAfter=Never")
	require.NoError(t, err)
	assert.Equal(t, karpv1.MustParseNillableDuration("504h").Duration, s.Spec().Objects.NodePools[0].Spec.Template.Spec.ExpireAfter.Duration)
	assert.Equal(t, []string{"auto-mode-default"}, s.Spec().Events[0].Action.(spec.Release).NodeClasses)

	hash := func(text string) string { return mustParse(t, autoPool, text).Spec().Objects.NodeClasses[0].Hash(nil) }
	assert.NotEqual(t, hash(autoClass), hash(swap(autoClass, "role: node", "role: other")), "an edit of the class drifts its nodes")
}

func TestAutoModeLabelsInPods(t *testing.T) {
	const rules = "nodeSelector: {DOMAIN/instance-cpu: '4'}\n      affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: " +
		"{nodeSelectorTerms: [{matchExpressions: [{key: DOMAIN/instance-size, operator: Exists}]}]}}}"
	auto, open := inPod(swap(rules, "DOMAIN", "eks.amazonaws.com")), inPod(swap(rules, "DOMAIN", "karpenter.k8s.aws"))
	assert.Equal(t, mustParse(t, pool, open).Spec().Objects.Workloads, mustParse(t, autoPool, auto).Spec().Objects.Workloads)
	assert.NotContains(t, remarks(mustParse(t, autoPool, auto)), "instance- labels")
	assert.Contains(t, remarks(mustParse(t, autoPool, open)), "Nodes of EKS Auto Mode lack")
	assert.Contains(t, remarks(mustParse(t, pool, auto)), "Only nodes of EKS Auto Mode have")
}
