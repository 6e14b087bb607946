package sim_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim"
	"github.com/driftsim/driftsim/sim/result"
)

const (
	atomicClass = "best-effort-atomic-scale-up"
	checkClass  = "check-capacity"
	// workerTemplate fills a c4 node.
	workerTemplate = `{apiVersion: v1, kind: PodTemplate, metadata: {name: worker}, template: {spec: {containers: [{name: w, image: w, resources: {requests: {cpu: "4"}}}]}}}`
)

func provisioningRequest(name, class string, pods int) string {
	return fmt.Sprintf("{apiVersion: autoscaling.x-k8s.io/v1, kind: ProvisioningRequest, metadata: {name: %s}, "+
		"spec: {provisioningClassName: %s.autoscaling.x-k8s.io, podSets: [{podTemplateRef: {name: worker}, count: %d}]}}", name, class, pods)
}

// gang is a Job of pods like workerTemplate that waits for the request "first".
func gang(pods int) string {
	return fmt.Sprintf(`{apiVersion: batch/v1, kind: Job, metadata: {name: gang}, spec: {suspend: true, parallelism: %d, completions: %[1]d, template: {
 metadata: {annotations: {autoscaling.x-k8s.io/consume-provisioning-request: first}},
 spec: {restartPolicy: Never, containers: [{name: w, image: w, resources: {requests: {cpu: "4"}}}]}}}}`, pods)
}

// requesting has a group of 2 to 10 empty c4 nodes, and the request "first" at 0s.
func requesting(class string, pods int) story {
	return scalingGroup().sized(2, 0).set(firstGroup+"min=2").add(workerTemplate, provisioningRequest("first", class, pods))
}

func (s story) withGang(pods int) story {
	return s.add(gang(pods)).set("workloads[1]={target: job/gang, runTime: 1h}")
}

func conditionsOf(r result.ProvisioningRequest) string {
	var words []string
	for _, c := range r.Conditions {
		words = append(words, c.Type+"="+c.Status+":"+c.Reason)
	}
	return strings.Join(words, " ")
}

func TestConditionsOfProvisioningRequests(t *testing.T) {
	const (
		first    = "provisioningrequest/first:spec."
		accepted = "Accepted=True:Accepted "
		found    = accepted + "Provisioned=True:CapacityIsFound "
		added    = accepted + "Provisioned=True:CapacityIsProvisioned "
		refused  = accepted + "Provisioned=False:CapacityIsNotFound"
		expired  = "BookingExpired=True:CapacityReservationTimeExpired"
	)
	for name, test := range map[string]struct {
		story story
		want  string
		nodes int
	}{
		"atomic, room":            {requesting(atomicClass, 2), found + expired, 0},
		"atomic, grows":           {requesting(atomicClass, 10), added + expired, 8},
		"atomic, above maximum":   {requesting(atomicClass, 11), refused, 0},
		"atomic, needs two":       {requesting(atomicClass, 11).set(caFlag + "nodeGroups[1]={name: more, instanceType: c4, max: 8}"), refused, 0},
		"atomic, above one step":  {requesting(atomicClass, 6).set(caFlag + "maxNodesPerScaleup=3"), refused, 0},
		"atomic, for a week":      {requesting(atomicClass, 11).set("duration=169h"), refused + " Failed=True:Expired", 0},
		"check, room":             {requesting(checkClass, 2), found + expired, 0},
		"check, none":             {requesting(checkClass, 3), refused, 0},
		"check, noRetry":          {requesting(checkClass, 3).set(first + `parameters={noRetry: "true"}`), accepted + "Failed=True:CapacityIsNotFound", 0},
		"check, for another":      {requesting(checkClass, 2).set(first + "parameters={processorInstance: other}"), "", 0},
		"no template":             {requesting(atomicClass, 2).set(first + "podSets[0].podTemplateRef.name=other"), "Failed=True:FailedToCreatePods", 0},
		"template deleted":        {requesting(atomicClass, 2).events("{at: 1m, delete: {target: podtemplate/worker}}"), found + "Failed=True:FailedToBookCapacity", 0},
		"deleted":                 {requesting(atomicClass, 2).events("{at: 1m, delete: {target: provisioningrequest/first}}").set("duration=1h"), found, 0},
		"consumed":                {requesting(atomicClass, 4).withGang(4), added + expired, 2},
		"consumed, after 1.36":    {requesting(atomicClass, 4).withGang(4).set(caFlag + "expireConsumedBookings=true"), added + "BookingExpired=True:CapacityBookingConsumed", 2},
		"another class":           {requesting("queued", 2), "", 0},
		"requests are turned off": {requesting(atomicClass, 4).set(caFlag + "enableProvisioningRequests=false"), "", 0},
	} {
		t.Run(name, func(t *testing.T) {
			run := test.story.run(t, "fast")
			assert.Equal(t, strings.TrimSpace(test.want), conditionsOf(run.ProvisioningRequests[0]))
			assert.Len(t, run.log.of("launched"), test.nodes)
		})
	}
}

func TestABookingLastsTenMinutesAndKeepsScaleDownOff(t *testing.T) {
	for seed := range 5 {
		run := requesting(atomicClass, 5).set(fmt.Sprint("seed=", seed), "duration=1h", caFlag+"scaleDownUnneededTime=1m", caFlag+"scaleDownDelayAfterAdd=0s").run(t, "fast")
		r, provisioned, over := run.ProvisioningRequests[0], run.log.of("provisioned").first(t).Seconds, run.log.of("booking-expired").first(t).Seconds
		assertBetween(t, 600-0.01, 600+scan, over-provisioned, "the booking")
		assert.InDelta(t, provisioned+boot, *r.ReadyAfterSeconds, 0.01)
		assert.InDelta(t, (2*(over-provisioned)+3*(over-provisioned-boot))/3600, r.UnusedNodeHours, 1e-4)
		assertBetween(t, over+60, over+60+2*scan, run.starts("Empty")[0], "the first removal")
		assert.Equal(t, 2, run.Summary.FinalNodes)
	}
}

func TestASecondRequestWaitsOutTheFirstsBooking(t *testing.T) {
	run := requesting(atomicClass, 8).add(provisioningRequest("second", atomicClass, 6)).run(t, "fast")
	second := run.log.about("default/second")
	tries := append(second.of("not-provisioned").times(), second.of("provisioned").first(t).Seconds)
	require.Len(t, tries, 5)
	for i, minutes := range []float64{1, 2, 4, 8} {
		assertBetween(t, 60*minutes-0.01, 60*minutes+scan, tries[i+1]-tries[i], "the back-off")
	}
	assertBetween(t, tries[3], tries[4], run.log.of("booking-expired").first(t).Seconds, "the end of the first booking")
	assert.Equal(t, map[string]int{"main": 6}, run.grown())
}

func TestARequestThatCanNeverFitLeavesTheRunStuck(t *testing.T) {
	run := requesting(atomicClass, 11).withGang(11).run(t, "fast")
	assert.Equal(t, result.Stuck, run.Outcome)
	assertWarns(t, run.Remedies, "may add 8 nodes under its maximum")
	assertWarns(t, run.Warnings, "job/default/gang never started")
}

func TestOrdinaryPodsTakeBookedCapacity(t *testing.T) {
	run := requesting(checkClass, 2).events(scaleWeb(4)).run(t, "fast")
	assert.Len(t, run.log.of("pod-bound"), 4)
	assert.Empty(t, run.grown())
}

// kubernetes/autoscaler#9805: two of the four nodes are free, yet a request for them is refused.
func TestRunningConsumersAreBookedTwice(t *testing.T) {
	s := requesting(checkClass, 2).withGang(2).sized(4, 0).set(firstGroup + "min=4").events("{at: 2m, apply: " + provisioningRequest("second", checkClass, 2) + "}")
	assert.Greater(t, *s.run(t, "fast").ProvisioningRequests[1].ProvisionedAfterSeconds, 480.0)
	assert.LessOrEqual(t, *s.set(caFlag+"expireConsumedBookings=true").run(t, "fast").ProvisioningRequests[1].ProvisionedAfterSeconds, float64(scan))
}

func TestAJobStartsWithItsRequestAndUsesTheBooking(t *testing.T) {
	run := requesting(atomicClass, 5).withGang(5).run(t, "fast")
	assert.Equal(t, run.log.of("provisioned").times(), run.log.of("resumed").times())
	assert.Len(t, run.log.of("pod-bound"), 5)
	assert.Less(t, run.ProvisioningRequests[0].UnusedNodeHours, 5.0*slack/3600)
}

func TestAWSMayDeliverPartOfAProvisionedRequest(t *testing.T) {
	run := requesting(atomicClass, 6).withGang(6).set("cloud.quotas={on-demand: {standard: 16}}", "duration=30m").run(t, "fast")
	r := run.ProvisioningRequests[0]
	assert.NotNil(t, r.ProvisionedAfterSeconds)
	assert.Nil(t, r.ReadyAfterSeconds)
	assert.Equal(t, []int{4, 2}, []int{r.NodesAsked, r.NodesReady})
	assert.Len(t, run.log.of("scale-up"), 1)
	assertWarns(t, run.Remedies, "never cause a scale-up")
}

func TestKarpenterDoesNotHandleRequests(t *testing.T) {
	run := threeNodes().events().add(workerTemplate, provisioningRequest("first", atomicClass, 2)).run(t, "fast")
	assertWarns(t, run.Warnings, "Karpenter does not handle ProvisioningRequests")
	assert.Empty(t, run.ProvisioningRequests[0].Conditions)
	assert.Empty(t, run.ClusterAutoscaler)
}

func TestARequestFromTheFieldLoads(t *testing.T) {
	text, err := os.ReadFile("../../shared/manifests/23-provisioningrequest-podtemplate.yaml")
	if err != nil {
		t.Skip(err)
	}
	run := scalingGroup().add(string(text)).run(t, "fast")
	assertWarns(t, run.Warnings, "name a PodTemplate that is not in the input")
	assertWarns(t, run.Warnings, "counts only on pods")
}

func TestBadAutoscalerInputIsRefused(t *testing.T) {
	const first = "provisioningrequest/first:spec."
	for setting, want := range map[string]string{
		caFlag + "expander=price":                   "not modelled",
		caFlag + "expander=random,priority":         "put random last",
		caFlag + "coresTotal=0:100":                 "not modelled",
		caFlag + "scanIntervall=5s":                 "did you mean",
		caFlag + "scaleDownUtilizationThreshold=50": "give 0 to 1",
		first + "podSets=[]":                        "give 1 to 32",
		first + "podSets[0].count=0":                "from 1 to",
		first + "provisioningClassName=null":        "missing",
		"events=[{at: 1m, apply: " + provisioningRequest("first", atomicClass, 3) + "}]": "cannot change",
	} {
		_, err := requesting(atomicClass, 2).scenario(t).With(setting)
		require.ErrorContains(t, err, want, setting)
	}
}

func TestGangJobsExample(t *testing.T) {
	scenario, err := scenarios.Load("gang-jobs")
	require.NoError(t, err)
	run := play(t, scenario, sim.Options{})
	pretrain, finetune := run.ProvisioningRequests[0], run.ProvisioningRequests[1]
	assert.Greater(t, *pretrain.ReadyAfterSeconds, *pretrain.ProvisionedAfterSeconds)
	assert.Greater(t, *finetune.ProvisionedAfterSeconds, 18*60.0)
	assert.Len(t, run.log.of("pod-bound"), 8+6)
	assert.Zero(t, run.Summary.FinalNodes)
}
