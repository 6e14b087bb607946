package scenarios_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/scenarios"
)

func withVars(text string, vars ...string) (*scenarios.Scenario, error) {
	return scenarios.Loader{Stdin: strings.NewReader(text), Vars: vars}.Load("-")
}

func TestPlaceholdersThatPlayNoPart(t *testing.T) {
	for _, text := range []string{
		swap(class, "node", "Role-${CLUSTER}", "{id: subnet-1}", "{tags: {karpenter.sh/discovery: ${CLUSTER}}}", "sg-1", "$GROUP"),
		swap(class, "amiSelectorTerms: [{alias: al2023@latest}]", "amiFamily: AL2\n  amiSelectorTerms: [{id: '${ARM}'}, {id: <<AMD>>}]"),
		swap(class, "latest", "${ALIAS_VERSION}") + "  blockDeviceMappings: [{ebs: {volumeSize: 20Gi, iops: $IOPS, encrypted: $YES}}]",
		inContainer("image: ${REGISTRY}/web:$TAG") + "          ports: [{containerPort: $PORT}]\n          args: ['{{ .Labels }}', $HOME]",
		inContainer("readinessProbe: {httpGet: {path: $PATH, port: $PORT}}"),
		swap(web, "{labels: {app: web}}", "{labels: {app: web, version: $TAG}, annotations: {checksum: $SUM}}", "{name: web}", "{name: web, labels: {team: $TEAM}}"),
	} {
		_, err := parse(pool, text)
		require.NoError(t, err, text)
	}
}

func TestPlaceholdersThatPlayAPart(t *testing.T) {
	for _, c := range []struct{ text, value string }{
		{swap(web, "replicas: 4", "replicas: $X"), "3"},
		{swap(web, "500m", "${X}m"), "250"},
		{swap(web, "{name: web}", "{name: web, namespace: <<X>>}"), "shop"},
		{inPod("tolerations: [{key: team, value: $X}]"), "a"},
		{inPod("nodeSelector: {role: $X}"), "a"},
		{swap(web, "{labels: {app: web}}", `{labels: {app: web}, annotations: {karpenter.sh/do-not-disrupt: "$X"}}`), "true"},
		{swap(web, "{labels: {app: web}}", "{labels: {app: web, tier: $X}}") + "---\n" + swap(pdb, "app: web", "tier: front"), "front"},
		{swap(pool, "{name: default}", "{name: b}") + `  disruption: {consolidateAfter: 0s, budgets: [{nodes: "0", schedule: "0 $X * * *", duration: 1h}]}`, "9"},
		{swap(class, "al2023", "$X"), "bottlerocket"},
		{header + "cloud: {zones: [${X}a]}", "eu-west-1"},
	} {
		text := pool + "---\n" + c.text
		_, err := withVars(text)
		require.ErrorContains(t, err, "--var X=VALUE", c.text)
		got, err := withVars(text, "X="+c.value)
		require.NoError(t, err, c.text)
		want, err := withVars(swap(text, "${X}", c.value, "$X", c.value, "<<X>>", c.value))
		require.NoError(t, err)
		assert.Equal(t, want.Spec().Objects, got.Spec().Objects, c.text)
		assert.Equal(t, []string{"X=" + c.value}, got.Vars())
	}
}

func TestVarsLeavesOutWhatPlaysNoPart(t *testing.T) {
	text := pool + "---\n" + swap(class, "latest", "$AMI") + "  userData: $TOKEN\n---\n" + swap(inContainer("env: [{name: A, value: ${TOKEN}}]"), "replicas: 4", "replicas: ${N:=2}")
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
		"{{- if .Values.enabled }}\n" + web + "{{- end }}",
		swap(web, "{name: web}", `{name: "{{ .Release.Name }}"}`),
		swap(web, "kind: Deployment", `kind: "{{ .Values.kind }}"`),
		swap(web, "replicas: 4", "replicas: ${var.replicas}"),
		swap(web, "500m", "${jsonencode(cpu)}"),
		web + "%{ if gpu ~}\n      runtimeClassName: nvidia\n%{ endif ~}",
		web + "{% if gpu %}\n      runtimeClassName: nvidia\n{% endif %}",
	} {
		_, err := parse(pool, text)
		require.ErrorContains(t, err, "unrendered template", text)
	}
}

func TestValuesAsPeopleTypeThem(t *testing.T) {
	const text = "karpenter: {budget: 10 %, driftInterval: 5 min}\ntimeout: 2 hours\ncloud: {spotDiscount: 50 %, latency: {ready: 90 s}}\n" +
		"sweep: {budget: [25 %], interval: [1 hour]}\nevents: [{at: 1.5 h, cordon: {nodes: {count: 30 %}}}]"
	terse := swap(text, " %", "%", " min", "m", " hours", "h", " hour", "h", "90 s", "90s", "1.5 h", "1h30m")
	assert.Equal(t, mustParse(t, header+terse, pool).Spec(), mustParse(t, header+text, pool).Spec())

	for manifest, remedy := range map[string]string{
		pool + "      expireAfter: 2 weeks":                                     "write 336h",
		pool + "  disruption: {consolidateAfter: 5 min}":                        "write 5m",
		pool + "  disruption: {consolidateAfter: 0s, budgets: [{nodes: 10 %}]}": `"10%"`,
		pool + "---\n" + swap(pdb, "maxUnavailable: 1", "maxUnavailable: 10 %"): "0% to 100%",
	} {
		_, err := parse(manifest)
		require.ErrorContains(t, err, remedy)
	}
}
