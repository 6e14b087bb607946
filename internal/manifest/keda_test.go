package manifest_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/driftsim/driftsim/internal/scenariotest"
	"github.com/driftsim/driftsim/scenarios"
)

func scaledObject(annotations, spec string) string {
	return object("keda.sh/v1alpha1", "ScaledObject", "name: web, annotations: {"+annotations+"}", "spec: {scaleTargetRef: {name: web}, "+spec+"}")
}

func TestKEDASizesItsTarget(t *testing.T) {
	const (
		queue  = `triggers: [{type: aws-sqs-queue, metadata: {queueURL: "${URL}", queueLength: "20"}}]`
		office = `triggers: [{type: cron, metadata: {timezone: Europe/Berlin, start: 0 8 * * 1-5, end: 0 18 * * 1-5, desiredReplicas: "12"}}]`
	)
	two := web("", "", oneContainer)
	none := strings.Replace(two, "replicas: 2", "replicas: 0", 1)
	for name, c := range map[string]struct {
		documents []string
		replicas  int
		says      string
	}{
		"up to the minimum":   {[]string{two, scaledObject("", "minReplicaCount: 6, "+queue)}, 6, ""},
		"from no replicas":    {[]string{none, scaledObject("", "minReplicaCount: 3, "+queue)}, 3, ""},
		"down to the maximum": {[]string{two, scaledObject("", "maxReplicaCount: 1, "+queue)}, 1, "scaling to zero is not modelled"},
		"by the queue": {
			[]string{two, scaledObject("", queue), Header + "demand: [{target: deploy/web, metric: aws-sqs-queue, constant: 190}]"}, 10, "",
		},
		"by CPU": {
			[]string{
				two, scaledObject("", `triggers: [{type: cpu, metricType: Utilization, metadata: {value: "50"}}]`),
				Header + "demand: [{target: deploy/web, constant: 2}]",
			}, 8, "",
		},
		"in office hours":  {[]string{two, scaledObject("", "minReplicaCount: 3, "+office), Header + "start: 2026-01-06T07:30:00Z"}, 12, ""},
		"before they open": {[]string{two, scaledObject("", "minReplicaCount: 3, "+office), Header + "start: 2026-01-06T06:30:00Z"}, 3, ""},
		"at the weekend":   {[]string{two, scaledObject("", "minReplicaCount: 3, "+office), Header + "start: 2026-01-10T12:00:00Z"}, 3, ""},
		"once a month": {
			[]string{two, scaledObject("", strings.ReplaceAll(office, "* * 1-5", "1 * *"))}, 2, "gives no load for their metrics",
		},
		"paused at a count": {[]string{two, scaledObject(`autoscaling.keda.sh/paused-replicas: "4"`, "minReplicaCount: 6, "+queue)}, 4, ""},
		"paused":            {[]string{two, scaledObject(`autoscaling.keda.sh/paused: "true"`, "minReplicaCount: 6, "+queue)}, 2, ""},
	} {
		t.Run(name, func(t *testing.T) {
			s := mustParse(t, c.documents...)
			assert.Equal(t, c.replicas, workload(t, s, "deployment/default/web").Replicas)
			assert.Contains(t, Remarks(s), c.says)
		})
	}
}

func TestASettingReachesAScaledObject(t *testing.T) {
	s := mustParse(t, web("", "", oneContainer), scaledObject("", "minReplicaCount: 3, triggers: [{type: kafka}]"))
	raised, err := s.With("scaledobject/web:spec.minReplicaCount=7")
	require.NoError(t, err)
	assert.Equal(t, 7, workload(t, raised, "deployment/default/web").Replicas)

	_, err = s.With("hpa/keda-hpa-web=null")
	assert.ErrorContains(t, err, "is made for scaledobject/default/web")
}

func TestAValueThatOnlyTheOperatorReadsIsNeverQuoted(t *testing.T) {
	text := strings.Join([]string{
		Pool, web("", "", oneContainer),
		scaledObject("", `minReplicaCount: ${LEAST}, triggers: [{type: redis, metadata: {password: "${PASSWORD}"}}]`),
	}, "\n---\n")
	s, err := scenarios.Loader{Stdin: strings.NewReader(text), Vars: []string{"LEAST=3", "PASSWORD=hunter2"}}.Load("-")
	require.NoError(t, err)
	assert.Equal(t, []string{"LEAST=3"}, s.Vars())
}
