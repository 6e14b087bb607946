package clusterautoscaler_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/driftsim/driftsim/internal/storytest"
	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim"
	"github.com/driftsim/driftsim/sim/result"
)

const (
	checkClass = "check-capacity"
)

// requesting has a group of 2 to 10 empty c4 nodes, and the request "first" at 0s.
func requesting(class string, pods int) Story {
	return ScalingGroup().Sized(2, 0).Set(FirstGroup+"min=2").Add(WorkerTemplate, ProvisioningRequest("first", class, pods))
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
		story Story
		want  string
		nodes int
	}{
		"atomic, room":            {requesting(AtomicClass, 2), found + expired, 0},
		"atomic, grows":           {requesting(AtomicClass, 10), added + expired, 8},
		"atomic, above maximum":   {requesting(AtomicClass, 11), refused, 0},
		"atomic, needs two":       {requesting(AtomicClass, 11).Set(AutoscalerFlag + "nodeGroups[1]={name: more, instanceType: c4, max: 8}"), refused, 0},
		"atomic, above one step":  {requesting(AtomicClass, 6).Set(AutoscalerFlag + "maxNodesPerScaleup=3"), refused, 0},
		"atomic, for a week":      {requesting(AtomicClass, 11).Set("duration=169h"), refused + " Failed=True:Expired", 0},
		"check, room":             {requesting(checkClass, 2), found + expired, 0},
		"check, none":             {requesting(checkClass, 3), refused, 0},
		"check, noRetry":          {requesting(checkClass, 3).Set(first + `parameters={noRetry: "true"}`), accepted + "Failed=True:CapacityIsNotFound", 0},
		"check, for another":      {requesting(checkClass, 2).Set(first + "parameters={processorInstance: other}"), "", 0},
		"no template":             {requesting(AtomicClass, 2).Set(first + "podSets[0].podTemplateRef.name=other"), "Failed=True:FailedToCreatePods", 0},
		"template deleted":        {requesting(AtomicClass, 2).Events("{at: 1m, delete: {target: podtemplate/worker}}"), found + "Failed=True:FailedToBookCapacity", 0},
		"deleted":                 {requesting(AtomicClass, 2).Events("{at: 1m, delete: {target: provisioningrequest/first}}").Set("duration=1h"), found, 0},
		"consumed":                {requesting(AtomicClass, 4).WithGang(4), added + expired, 2},
		"consumed, after 1.36":    {requesting(AtomicClass, 4).WithGang(4).Set(AutoscalerFlag + "expireConsumedBookings=true"), added + "BookingExpired=True:CapacityBookingConsumed", 2},
		"another class":           {requesting("queued", 2), "", 0},
		"requests are turned off": {requesting(AtomicClass, 4).Set(AutoscalerFlag + "enableProvisioningRequests=false"), "", 0},
	} {
		t.Run(name, func(t *testing.T) {
			run := test.story.Run(t, "fast")
			assert.Equal(t, strings.TrimSpace(test.want), ConditionsOf(run.ProvisioningRequests[0]))
			assert.Len(t, run.Log.Of("launched"), test.nodes)
		})
	}
}

func TestABookingLastsTenMinutesAndKeepsScaleDownOff(t *testing.T) {
	for seed := range 5 {
		run := requesting(AtomicClass, 5).Set(fmt.Sprint("seed=", seed), "duration=1h", AutoscalerFlag+"scaleDownUnneededTime=1m", AutoscalerFlag+"scaleDownDelayAfterAdd=0s").Run(t, "fast")
		r, provisioned, over := run.ProvisioningRequests[0], run.Log.Of("provisioned").First(t).Seconds, run.Log.Of("booking-expired").First(t).Seconds
		AssertBetween(t, 600-0.01, 600+scan, over-provisioned, "the booking")
		assert.InDelta(t, provisioned+Boot, *r.ReadyAfterSeconds, 0.01)
		assert.InDelta(t, (2*(over-provisioned)+3*(over-provisioned-Boot))/3600, r.UnusedNodeHours, 1e-4)
		AssertBetween(t, over+60, over+60+2*scan, run.Starts("Empty")[0], "the first removal")
		assert.Equal(t, 2, run.Summary.FinalNodes)
	}
}

func TestASecondRequestWaitsOutTheFirstsBooking(t *testing.T) {
	run := requesting(AtomicClass, 8).Add(ProvisioningRequest("second", AtomicClass, 6)).Run(t, "fast")
	second := run.Log.About("default/second")
	tries := append(second.Of("not-provisioned").Times(), second.Of("provisioned").First(t).Seconds)
	require.Len(t, tries, 5)
	for i, minutes := range []float64{1, 2, 4, 8} {
		AssertBetween(t, 60*minutes-0.01, 60*minutes+scan, tries[i+1]-tries[i], "the back-off")
	}
	AssertBetween(t, tries[3], tries[4], run.Log.Of("booking-expired").First(t).Seconds, "the end of the first booking")
	assert.Equal(t, map[string]int{"main": 6}, run.Grown())
}

func TestARequestThatCanNeverFitLeavesTheRunStuck(t *testing.T) {
	run := requesting(AtomicClass, 11).WithGang(11).Run(t, "fast")
	assert.Equal(t, result.Stuck, run.Outcome)
	AssertWarns(t, run.Remedies, "may add 8 nodes under its maximum")
	AssertWarns(t, run.Warnings, "job/default/gang never started")
}

func TestOrdinaryPodsTakeBookedCapacity(t *testing.T) {
	run := requesting(checkClass, 2).Events(scaleWeb(4)).Run(t, "fast")
	assert.Len(t, run.Log.Of("pod-bound"), 4)
	assert.Empty(t, run.Grown())
}

// kubernetes/autoscaler#9805: two of the four nodes are free, yet a request for them is refused.
func TestRunningConsumersAreBookedTwice(t *testing.T) {
	s := requesting(checkClass, 2).WithGang(2).Sized(4, 0).Set(FirstGroup + "min=4").Events("{at: 2m, apply: " + ProvisioningRequest("second", checkClass, 2) + "}")
	assert.Greater(t, *s.Run(t, "fast").ProvisioningRequests[1].ProvisionedAfterSeconds, 480.0)
	assert.LessOrEqual(t, *s.Set(AutoscalerFlag+"expireConsumedBookings=true").Run(t, "fast").ProvisioningRequests[1].ProvisionedAfterSeconds, float64(scan))
}

func TestAJobStartsWithItsRequestAndUsesTheBooking(t *testing.T) {
	run := requesting(AtomicClass, 5).WithGang(5).Run(t, "fast")
	assert.Equal(t, run.Log.Of("provisioned").Times(), run.Log.Of("resumed").Times())
	assert.Len(t, run.Log.Of("pod-bound"), 5)
	assert.Less(t, run.ProvisioningRequests[0].UnusedNodeHours, 5.0*Slack/3600)
}

func TestAWSMayDeliverPartOfAProvisionedRequest(t *testing.T) {
	run := requesting(AtomicClass, 6).WithGang(6).Set("cloud.quotas={on-demand: {standard: 16}}", "duration=30m").Run(t, "fast")
	r := run.ProvisioningRequests[0]
	assert.NotNil(t, r.ProvisionedAfterSeconds)
	assert.Nil(t, r.ReadyAfterSeconds)
	assert.Equal(t, []int{4, 2}, []int{r.NodesAsked, r.NodesReady})
	assert.Len(t, run.Log.Of("scale-up"), 1)
	AssertWarns(t, run.Remedies, "never cause a scale-up")
}

func TestKarpenterDoesNotHandleRequests(t *testing.T) {
	run := ThreeNodes().Events().Add(WorkerTemplate, ProvisioningRequest("first", AtomicClass, 2)).Run(t, "fast")
	AssertWarns(t, run.Warnings, "Karpenter does not handle ProvisioningRequests")
	assert.Empty(t, run.ProvisioningRequests[0].Conditions)
	assert.Empty(t, run.ClusterAutoscaler)
}

func TestARequestFromTheFieldLoads(t *testing.T) {
	text, err := os.ReadFile("../../../shared/manifests/23-provisioningrequest-podtemplate.yaml")
	if err != nil {
		t.Skipf("this test needs ../shared beside the repository: %v", err)
	}
	run := ScalingGroup().Add(string(text)).Run(t, "fast")
	AssertWarns(t, run.Warnings, "name a PodTemplate that is not in the input")
	AssertWarns(t, run.Warnings, "counts only on pods")
}

func TestBadAutoscalerInputIsRefused(t *testing.T) {
	const first = "provisioningrequest/first:spec."
	for setting, want := range map[string]string{
		AutoscalerFlag + "expander=price":                                                "not modelled",
		AutoscalerFlag + "expander=random,priority":                                      "put random last",
		AutoscalerFlag + "coresTotal=0:100":                                              "not modelled",
		AutoscalerFlag + "scanIntervall=5s":                                              "did you mean",
		AutoscalerFlag + "scaleDownUtilizationThreshold=50":                              "give 0 to 1",
		first + "podSets=[]":                                                             "give 1 to 32",
		first + "podSets[0].count=0":                                                     "from 1 to",
		first + "provisioningClassName=null":                                             "missing",
		"events=[{at: 1m, apply: " + ProvisioningRequest("first", AtomicClass, 3) + "}]": "cannot change",
	} {
		_, err := requesting(AtomicClass, 2).Scenario(t).With(setting)
		require.ErrorContains(t, err, want, setting)
	}
}

func TestGangJobsExample(t *testing.T) {
	scenario, err := scenarios.Load("gang-jobs")
	require.NoError(t, err)
	run := Play(t, scenario, sim.Options{})
	pretrain, finetune := run.ProvisioningRequests[0], run.ProvisioningRequests[1]
	assert.Greater(t, *pretrain.ReadyAfterSeconds, *pretrain.ProvisionedAfterSeconds)
	assert.Greater(t, *finetune.ProvisionedAfterSeconds, 18*60.0)
	assert.Len(t, run.Log.Of("pod-bound"), 8+6)
	assert.Zero(t, run.Summary.FinalNodes)
}
