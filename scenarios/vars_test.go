package scenarios_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/driftsim/driftsim/internal/scenariotest"
	"github.com/driftsim/driftsim/scenarios"
)

func withVars(text string, vars ...string) (*scenarios.Scenario, error) {
	return scenarios.Loader{Stdin: strings.NewReader(text), Vars: vars}.Load("-")
}

func TestPlaceholdersThatPlayNoPart(t *testing.T) {
	for _, text := range []string{
		Swap(Class, "node", "Role-${CLUSTER}", "{id: subnet-1}", "{tags: {karpenter.sh/discovery: ${CLUSTER}}}", "sg-1", "$GROUP"),
		Swap(Class, "amiSelectorTerms: [{alias: al2023@latest}]", "amiFamily: AL2\n  amiSelectorTerms: [{id: '${ARM}'}, {id: <<AMD>>}]"),
		Swap(Class, "latest", "${ALIAS_VERSION}") + "  blockDeviceMappings: [{ebs: {volumeSize: 20Gi, iops: $IOPS, encrypted: $YES}}]",
		InContainer("image: ${REGISTRY}/web:$TAG") + "          ports: [{containerPort: $PORT}]\n          args: ['{{ .Labels }}', $HOME]",
		InContainer("readinessProbe: {httpGet: {path: $PATH, port: $PORT}}"),
		Swap(Web, "{labels: {app: web}}", "{labels: {app: web, version: $TAG}, annotations: {checksum: $SUM}}", "{name: web}", "{name: web, labels: {team: $TEAM}}"),
	} {
		_, err := Parse(Pool, text)
		require.NoError(t, err, text)
	}
}

func TestPlaceholdersThatPlayAPart(t *testing.T) {
	for _, c := range []struct{ text, value string }{
		{Swap(Web, "replicas: 4", "replicas: $X"), "3"},
		{Swap(Web, "500m", "${X}m"), "250"},
		{Swap(Web, "{name: web}", "{name: web, namespace: <<X>>}"), "shop"},
		{InPod("tolerations: [{key: team, value: $X}]"), "a"},
		{InPod("nodeSelector: {role: $X}"), "a"},
		{Swap(Web, "{labels: {app: web}}", `{labels: {app: web}, annotations: {karpenter.sh/do-not-disrupt: "$X"}}`), "true"},
		{Swap(Web, "{labels: {app: web}}", "{labels: {app: web, tier: $X}}") + "---\n" + Swap(PDB, "app: web", "tier: front"), "front"},
		{Swap(Pool, "{name: default}", "{name: b}") + `  disruption: {consolidateAfter: 0s, budgets: [{nodes: "0", schedule: "0 $X * * *", duration: 1h}]}`, "9"},
		{Swap(Class, "al2023", "$X"), "bottlerocket"},
		{Header + "cloud: {zones: [${X}a]}", "eu-west-1"},
	} {
		text := Pool + "---\n" + c.text
		_, err := withVars(text)
		require.ErrorContains(t, err, "--var X=VALUE", c.text)
		got, err := withVars(text, "X="+c.value)
		require.NoError(t, err, c.text)
		want, err := withVars(Swap(text, "${X}", c.value, "$X", c.value, "<<X>>", c.value))
		require.NoError(t, err)
		assert.Equal(t, want.Spec().Objects, got.Spec().Objects, c.text)
		assert.Equal(t, []string{"X=" + c.value}, got.Vars())
	}
}

func TestVarsLeavesOutWhatPlaysNoPart(t *testing.T) {
	text := Pool + "---\n" + Swap(Class, "latest", "$AMI") + "  userData: $TOKEN\n---\n" + Swap(InContainer("env: [{name: A, value: ${TOKEN}}]"), "replicas: 4", "replicas: ${N:=2}")
	s, err := withVars(text, "TOKEN=hunter2", "N=3", "AMI=latest", "UNUSED=hunter2")
	require.NoError(t, err)
	assert.Equal(t, []string{"AMI=latest", "N=3"}, s.Vars())
	s, err = withVars(text)
	require.NoError(t, err)
	assert.Contains(t, s.Describe(), "with 2 pods")

	for _, bad := range []string{"hunter2", "A-B=hunter2", "A=hunter2\nB"} {
		_, err = withVars(text, bad)
		require.ErrorContains(t, err, "--var")
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestTemplatesAreToldToBeOnes(t *testing.T) {
	for _, text := range []string{
		"{{- if .Values.enabled }}\n" + Web + "{{- end }}",
		Swap(Web, "{name: web}", `{name: "{{ .Release.Name }}"}`),
		Swap(Web, "kind: Deployment", `kind: "{{ .Values.kind }}"`),
		Swap(Web, "replicas: 4", "replicas: ${var.replicas}"),
		Swap(Web, "500m", "${jsonencode(cpu)}"),
		Web + "%{ if gpu ~}\n      runtimeClassName: nvidia\n%{ endif ~}",
		Web + "{% if gpu %}\n      runtimeClassName: nvidia\n{% endif %}",
	} {
		_, err := Parse(Pool, text)
		require.ErrorContains(t, err, "unrendered template", text)
	}
}

func TestValuesAsPeopleTypeThem(t *testing.T) {
	const text = "karpenter: {budget: 10 %, driftInterval: 5 min}\ntimeout: 2 hours\ncloud: {spotDiscount: 50 %, latency: {ready: 90 s}}\n" +
		"sweep: {budget: [25 %], interval: [1 hour]}\nevents: [{at: 1.5 h, cordon: {nodes: {count: 30 %}}}]"
	terse := Swap(text, " %", "%", " min", "m", " hours", "h", " hour", "h", "90 s", "90s", "1.5 h", "1h30m")
	assert.Equal(t, MustParse(t, Header+terse, Pool).Spec(), MustParse(t, Header+text, Pool).Spec())

	for manifest, remedy := range map[string]string{
		Pool + "      expireAfter: 2 weeks":                                     "write 336h",
		Pool + "  disruption: {consolidateAfter: 5 min}":                        "write 5m",
		Pool + "  disruption: {consolidateAfter: 0s, budgets: [{nodes: 10 %}]}": `"10%"`,
		Pool + "---\n" + Swap(PDB, "maxUnavailable: 1", "maxUnavailable: 10 %"): "0% to 100%",
	} {
		_, err := Parse(manifest)
		require.ErrorContains(t, err, remedy)
	}
}
