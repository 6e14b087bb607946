package manifest_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	. "github.com/driftsim/driftsim/internal/scenariotest"
)

func namespace(labels, annotations string) string {
	return object("v1", "Namespace", "name: default, labels: {"+labels+"}, annotations: {"+annotations+"}", "")
}

func limitRange(item string) string {
	return object("v1", "LimitRange", "name: defaults", "spec: {limits: [{type: Container, "+item+"}]}")
}

func TestAdmissionSizesPods(t *testing.T) {
	const bare = "containers: [{name: app}]"
	istio, linkerd := namespace("istio-injection: enabled", ""), namespace("", "linkerd.io/inject: enabled")
	kata := object("node.k8s.io/v1", "RuntimeClass", "name: kata", "handler: kata\noverhead: {podFixed: {cpu: 250m, memory: 120Mi}}")
	for name, c := range map[string]struct {
		documents      []string
		requests, says string
	}{
		"a default request":               {[]string{limitRange("defaultRequest: {cpu: 200m}"), web("", "", bare)}, "200m 0", "LimitRange"},
		"a default limit is the request":  {[]string{limitRange("default: {memory: 1Gi}"), web("", "", oneContainer)}, "500m 1Gi", "LimitRange"},
		"max is the default limit":        {[]string{limitRange("max: {cpu: 2}, min: {cpu: 1}"), web("", "", bare)}, "2 0", ""},
		"min is the last default request": {[]string{limitRange("min: {cpu: 1}"), web("", "", bare)}, "1 0", ""},
		"a container's own limit wins": {
			[]string{limitRange("defaultRequest: {cpu: 200m}"), web("", "", "containers: [{name: app, resources: {limits: {cpu: 1}}}]")}, "1 0", "",
		},
		"each container gets the default": {
			[]string{limitRange("defaultRequest: {cpu: 200m}"), web("", "", "containers: [{name: a}, {name: b}]")}, "400m 0", "",
		},
		"a LimitRange of another namespace": {
			[]string{object("v1", "LimitRange", "name: a, namespace: b", "spec: {limits: [{type: Container, min: {cpu: 1}}]}"), web("", "", bare)}, "0 0", "",
		},
		"a request above the default limit": {[]string{limitRange("default: {cpu: 100m}"), web("", "", oneContainer)}, "500m 0", "refuse these pods"},

		"a RuntimeClass":         {[]string{kata, web("", "", "runtimeClassName: kata, "+oneContainer)}, "750m 120Mi", ""},
		"a missing RuntimeClass": {[]string{web("", "", "runtimeClassName: kata, "+oneContainer)}, "500m 0", "RuntimeClasses are not in the input"},

		"Istio's defaults":           {[]string{istio, web("", "", oneContainer)}, "600m 128Mi", "mesh's default requests"},
		"Istio's revision":           {[]string{namespace("istio.io/rev: stable", ""), web("", "", oneContainer)}, "600m 128Mi", ""},
		"Istio by the pod's label":   {[]string{web(`sidecar.istio.io/inject: "true"`, "", oneContainer)}, "600m 128Mi", ""},
		"Istio's annotation":         {[]string{istio, web("", "sidecar.istio.io/proxyCPU: 300m", oneContainer)}, "800m 0", "pod's annotations"},
		"Istio's limit as a request": {[]string{istio, web("", "sidecar.istio.io/proxyMemoryLimit: 1Gi", oneContainer)}, "500m 1Gi", ""},
		"a pod opts out of Istio":    {[]string{istio, web("", `sidecar.istio.io/inject: "false"`, oneContainer)}, "500m 0", ""},
		"a namespace opts out": {
			[]string{namespace("istio-injection: disabled", ""), web(`sidecar.istio.io/inject: "true"`, "", oneContainer)}, "500m 0", "",
		},
		"the host's network":      {[]string{istio, web("", "", "hostNetwork: true, "+oneContainer)}, "500m 0", ""},
		"an Istio gateway":        {[]string{istio, web("", "", "containers: [{name: istio-proxy, image: auto}]")}, "100m 128Mi", ""},
		"a proxy that is there":   {[]string{istio, web("", "", "containers: [{name: istio-proxy, image: envoy}]")}, "0 0", ""},
		"no Namespace to tell by": {[]string{web("", "sidecar.istio.io/proxyCPU: 300m", oneContainer)}, "500m 0", "get no proxy"},

		"Linkerd's defaults": {[]string{linkerd, web("", "", oneContainer)}, "500m 0", "requests nothing"},
		"Linkerd's annotations, the pod's over the namespace's": {
			[]string{
				namespace("", `linkerd.io/inject: enabled, config.linkerd.io/proxy-cpu-request: "1", config.linkerd.io/proxy-memory-request: 20Mi`),
				web("", "config.linkerd.io/proxy-cpu-request: 100m", oneContainer),
			}, "600m 20Mi", "Linkerd",
		},
		"a pod opts out of Linkerd": {
			[]string{linkerd, web("", "linkerd.io/inject: disabled, config.linkerd.io/proxy-cpu-request: 100m", oneContainer)}, "500m 0", "",
		},
		"a LimitRange sizes a proxy too": {[]string{linkerd, limitRange("defaultRequest: {cpu: 50m}"), web("", "", oneContainer)}, "550m 0", ""},
		"a pod from a cluster is left alone": {
			[]string{istio, limitRange("defaultRequest: {memory: 1Gi}"), web("", `driftsim/admitted: "true"`, oneContainer)}, "500m 0", "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := mustParse(t, c.documents...)
			assert.Equal(t, c.requests, requestsOf(workload(t, s, "deployment/default/web")))
			assert.Contains(t, Remarks(s), c.says)
		})
	}
}

func TestAdmissionRunsOnceOnEachVersion(t *testing.T) {
	s := mustParse(t, namespace("istio-injection: enabled", ""), web("", "", oneContainer),
		Header+"events: [{at: 1m, scale: {target: deploy/web, replicas: 3}}, {at: 2m, restart: {target: deploy/web}}]")
	s, err := s.With("deploy/web:spec.replicas=1")
	require.NoError(t, err)
	for _, event := range s.Spec().Events {
		assert.Equal(t, "600m 128Mi", requestsOf(event.Applied().Workloads[0]), event.Name)
	}
}

func TestAGPUPodToleratesTheTaintOfThatName(t *testing.T) {
	s := mustParse(t, web("", "", "containers: [{name: app, resources: {limits: {cpu: 1, nvidia.com/gpu: 1}}}]"))
	assert.Equal(t, []corev1.Toleration{{Key: "nvidia.com/gpu", Operator: "Exists", Effect: "NoSchedule"}},
		workload(t, s, "deployment/default/web").Template.Spec.Tolerations)
}

func TestARuntimeClassPlacesItsPods(t *testing.T) {
	class := object("node.k8s.io/v1", "RuntimeClass", "name: kata",
		"handler: kata\nscheduling: {nodeSelector: {runtime: kata}, tolerations: [{key: kata, operator: Exists}]}")
	pod := workload(t, mustParse(t, class, web("", "", "runtimeClassName: kata, nodeSelector: {team: a}, "+oneContainer)), "deployment/default/web").Template.Spec
	assert.Equal(t, map[string]string{"runtime": "kata", "team": "a"}, pod.NodeSelector)
	assert.Equal(t, []corev1.Toleration{{Key: "kata", Operator: "Exists"}}, pod.Tolerations)

	_, err := parse(web("", "", "runtimeClassName: kata, nodeSelector: {runtime: runc}, "+oneContainer), class)
	assert.ErrorContains(t, err, "in.yaml:9: spec.template.spec.nodeSelector: contradicts")
}

func TestALoadBalancersGateAsksForItsDelay(t *testing.T) {
	documents := []string{namespace("elbv2.k8s.aws/pod-readiness-gate-inject: enabled", ""), web("", "", oneContainer)}
	assert.Contains(t, Remarks(mustParse(t, documents...)), "workloads[].readinessGates")
	timed := mustParse(t, append(documents, Header+"workloads: [{target: '*', readinessGates: 20s}]")...)
	assert.NotContains(t, Remarks(timed), "workloads[].readinessGates")
}

func TestWhatAdmissionReadsMustBeSound(t *testing.T) {
	istio := namespace("istio-injection: enabled", "")
	_, err := parse(web("", "sidecar.istio.io/proxyCPU: lots", oneContainer), istio)
	assert.ErrorContains(t, err, `in.yaml:8: spec.template.metadata.annotations["sidecar.istio.io/proxyCPU"]: "lots" is not a quantity`)
	_, err = parse(namespace(`istio-injection: "${MESH}"`, ""))
	assert.ErrorContains(t, err, "--var MESH=")
}
