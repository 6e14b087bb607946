package manifest_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/driftsim/driftsim/internal/scenariotest"
)

func TestPrometheus(t *testing.T) {
	pdb := object("policy/v1", "PodDisruptionBudget", "name: k8s",
		"spec: {minAvailable: 1, selector: {matchLabels: {app.kubernetes.io/name: prometheus, prometheus: k8s, team: a}}}")
	s := mustParse(t, pdb, object("monitoring.coreos.com/v1", "Prometheus", "name: k8s", `spec:
  replicas: 2
  shards: 2
  externalUrl: ${URL}
  podMetadata: {labels: {team: a}}
  nodeSelector: {kubernetes.io/os: linux}
  topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, additionalLabelSelectors: OnShard}]
  resources: {requests: {cpu: 1, memory: 2Gi}}
  containers: [{name: config-reloader, resources: {requests: {cpu: 100m}}}, {name: proxy, resources: {requests: {cpu: 5m}}}]
  storage: {volumeClaimTemplate: {spec: {resources: {requests: {storage: 50Gi}}}}}`),
		object("monitoring.coreos.com/v1", "Alertmanager", "name: main", "spec: {replicas: 3}"))

	assert.Equal(t, map[string]int{
		"statefulset/default/prometheus-k8s": 2, "statefulset/default/prometheus-k8s-shard-1": 2, "statefulset/default/alertmanager-main": 3,
	}, replicasOf(s))
	shard := workload(t, s, "statefulset/default/prometheus-k8s")
	assert.Equal(t, "1105m 2098Mi", requestsOf(shard))
	assert.Equal(t, map[string]string{"kubernetes.io/os": "linux"}, shard.Template.Spec.NodeSelector)
	assert.Equal(t, "0", shard.Template.Spec.TopologySpreadConstraints[0].LabelSelector.MatchLabels["operator.prometheus.io/shard"])
	assert.True(t, shard.Stateful.Volumes)
	assert.Equal(t, "10m 250Mi", requestsOf(workload(t, s, "statefulset/default/alertmanager-main")))
	assert.NotContains(t, Remarks(s), "select no workload")
}

func TestCloudNativePG(t *testing.T) {
	s := mustParse(t, object("postgresql.cnpg.io/v1", "Cluster", "name: db", `spec:
  instances: 3
  storage: {size: 20Gi}
  affinity: {podAntiAffinityType: required, topologyKey: topology.kubernetes.io/zone}
  resources: {requests: {cpu: 1, memory: 2Gi}}`))
	assert.Equal(t, map[string]int{"statefulset/default/db-primary": 1, "statefulset/default/db-replica": 2}, replicasOf(s))
	assert.Equal(t, map[string]int{"db-primary": 1, "db": 1}, minAvailableOf(s))
	replica := workload(t, s, "statefulset/default/db-replica")
	assert.Equal(t, "1 2Gi", requestsOf(replica))
	assert.Equal(t, "topology.kubernetes.io/zone", replica.Template.Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution[0].TopologyKey)
	assert.Contains(t, Remarks(s), "until you switch over")
	assert.NotContains(t, Remarks(s), "add a replica")

	pair, err := s.With("cluster/db:spec.instances=2")
	require.NoError(t, err)
	assert.Equal(t, map[string]int{"db-primary": 1}, minAvailableOf(pair))
	unguarded, err := s.With("cluster/db:spec.enablePDB=false")
	require.NoError(t, err)
	assert.Empty(t, minAvailableOf(unguarded))
}

func TestStrimzi(t *testing.T) {
	kafka := func(spec string) string {
		return object("kafka.strimzi.io/v1beta2", "Kafka", "name: bus", "spec: "+spec)
	}
	pool := func(name, spec string) string {
		return object("kafka.strimzi.io/v1beta2", "KafkaNodePool", "name: "+name+", labels: {strimzi.io/cluster: bus}", "spec: "+spec)
	}
	brokers := pool("brokers", "{replicas: 4, roles: [broker], storage: {type: jbod, volumes: [{id: 0, type: persistent-claim}]}}")

	s := mustParse(t, kafka("{kafka: {resources: {requests: {cpu: 2}}}, entityOperator: {topicOperator: {}}}"), brokers,
		pool("controllers", "{replicas: 3, roles: [controller], storage: {type: ephemeral}, resources: {requests: {cpu: 1}}}"))
	assert.Equal(t, map[string]int{
		"statefulset/default/bus-brokers": 4, "statefulset/default/bus-controllers": 3, "deployment/default/bus-entity-operator": 1,
	}, replicasOf(s))
	assert.Equal(t, map[string]int{"bus-kafka": 6}, minAvailableOf(s), "one PDB covers both pools")
	assert.Equal(t, "2 0", requestsOf(workload(t, s, "statefulset/default/bus-brokers")))
	assert.Equal(t, "1 0", requestsOf(workload(t, s, "statefulset/default/bus-controllers")))
	assert.True(t, workload(t, s, "statefulset/default/bus-brokers").Stateful.Volumes)
	assert.False(t, workload(t, s, "statefulset/default/bus-controllers").Stateful.Volumes)

	older := mustParse(t, kafka("{kafka: {replicas: 3, template: {podDisruptionBudget: {maxUnavailable: 0}}}, zookeeper: {replicas: 3}}"))
	assert.Equal(t, map[string]int{"bus-kafka": 3, "bus-zookeeper": 2}, minAvailableOf(older))

	assert.Regexp(t, "missing from the run.*kafkanodepool/default/brokers", mustParse(t, brokers).Warnings()[0])
}

func TestAFaultInAnOperatorsObjectNamesItsLine(t *testing.T) {
	_, err := parse(object("postgresql.cnpg.io/v1", "Cluster", "name: db", "spec:\n  instances: 1\n  resources:\n    requests: {cpu: lots}"))
	assert.ErrorContains(t, err, "in.yaml:7:")
}

func TestAnExportedStatefulSetIsNotMadeTwice(t *testing.T) {
	exported := object("apps/v1", "StatefulSet", "name: prometheus-k8s", "spec: {replicas: 5, "+ownTemplate+"}")
	s := mustParse(t, exported, object("monitoring.coreos.com/v1", "Prometheus", "name: k8s", "spec: {replicas: 2}"))
	assert.Equal(t, map[string]int{"statefulset/default/prometheus-k8s": 5}, replicasOf(s))
}
