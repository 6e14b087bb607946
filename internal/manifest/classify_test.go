package manifest_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyAKnownKindIsSaidToPlayNoPart(t *testing.T) {
	for document, says := range map[string]string{
		object("rabbitmq.com/v1beta1", "RabbitmqCluster", "name: mq", "spec: {replicas: 3}"):       "missing from the run.*RabbitmqCluster/mq",
		object("ray.io/v1", "RayCluster", "name: a", "spec: {head: {template: {containers: []}}}"): "missing from the run.*RayCluster/a",
		object("argoproj.io/v1alpha1", "Application", "name: shop", "spec: {project: a}"):          "missing from the run.*Application/shop",
		object("helm.toolkit.fluxcd.io/v2", "HelmRelease", "name: shop", "spec: {}"):               "missing from the run.*HelmRelease/shop",
		object("kafka.strimzi.io/v1beta2", "KafkaConnect", "name: a", "spec: {replicas: 1}"):       "missing from the run.*KafkaConnect/a",
		object("cluster.x-k8s.io/v1beta1", "Cluster", "name: a", "spec: {}"):                       "not known.*Cluster/a .cluster.x-k8s.io",
		object("example.com/v1", "Cache", "name: a", "spec: {size: small}"):                        "not known.*Cache/a",
		object("autoscaling.k8s.io/v1", "VerticalPodAutoscaler", "name: a", ""):                    "would change the result: VerticalPodAutoscaler/a",
		object("monitoring.coreos.com/v1", "ServiceMonitor", "name: a", "spec: {}"):                "play no part: ServiceMonitor",
		object("kafka.strimzi.io/v1beta2", "KafkaTopic", "name: a", "spec: {replicas: 3}"):         "play no part: KafkaTopic",
		"kind: Deployment\nreplicaCount: 2":                                                        "play no part: documents that are no manifests",
		"apiVersion: v1\nname: an-old-chart":                                                       "play no part: documents that are no manifests",
	} {
		warnings := mustParse(t, web("", "", oneContainer), document).Warnings()
		assert.Regexp(t, says, strings.Join(warnings, "\n"), document)
		if strings.HasPrefix(says, "missing") {
			assert.Regexp(t, says, warnings[0], "missing pods come first")
		}
	}
}
