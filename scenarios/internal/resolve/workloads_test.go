package resolve_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/driftsim/driftsim/internal/scenariotest"
)

var (
	db  = Swap(Web, "Deployment", "StatefulSet", "web", "db")
	job = "{apiVersion: batch/v1, kind: Job, metadata: {name: report}, spec: {template: {spec: {containers: [{name: app}]}}}}"
)

func TestBadWorkloads(t *testing.T) {
	var restarts []string
	for i := range 100 {
		restarts = append(restarts, fmt.Sprintf("{at: %dm, restart: {target: deploy/web}}", i))
	}
	for setting, want := range map[string]string{
		"deploy/web:spec.strategy={rollingUpdate: {maxSurge: 0%, maxUnavailable: 0}}":                         "raise one of them",
		"deploy/web:spec.strategy={rollingUpdate: {maxSurge: many}}":                                          "neither a count nor a percentage",
		"deploy/web:spec.strategy={type: Recreate, rollingUpdate: {maxSurge: 1}}":                             "does not go with",
		"deploy/web:spec.minReadySeconds=-1":                                                                  "minReadySeconds",
		"sts/db:spec.podManagementPolicy=parallel":                                                            "did you mean Parallel?",
		"job/report:spec.podFailurePolicy={rules: [{action: ignore}]}":                                        "did you mean Ignore?",
		"workloads=[{target: deploy/web, runTime: 1m}]":                                                       "is for Jobs",
		"workloads=[{target: job/report, runTime: 0s}]":                                                       "at least 1s",
		"nodes=[{nodePool: default, instanceType: m5.large, pods: {job/report: 1}}]":                          "has no run time",
		"expect=[{measure: lostWorkSeconds, workload: default/web, max: 0}]":                                  "is measured for a Job",
		"events=[{at: 0s, restart: {target: sts/db}}]":                                                        "no Deployment is called",
		"events=[{at: 0s, patch: {target: job/report, merge: {spec: {parallelism: 2}}}}]":                     "a Job that changes",
		"events=[{at: 0s, patch: {target: sts/db, merge: {spec: {podManagementPolicy: Parallel}}}}]":          "leave them as they are",
		"events=[{at: 0s, patch: {target: sts/db, merge: {spec: {template: {metadata: {labels: {v: b}}}}}}}]": "only Deployments'",
		"events=[" + strings.Join(restarts, ", ") + "]":                                                       "limit of 100",
	} {
		_, err := MustParse(t, Drift, Pool, Web, db, job).With(setting)
		assert.ErrorContains(t, err, want)
	}
	_, err := Parse(Pool, Web, Swap(db, "name: db", "name: web"))
	assert.ErrorContains(t, err, "rename one")
}

func TestAJobCountsOnlyWithARunTime(t *testing.T) {
	s := MustParse(t, Pool, db, job)
	assert.Equal(t, []string{"Jobs without a workloads[].runTime are left out: job/default/report."}, s.Warnings())
	assert.Equal(t, "1 NodePool, 1 StatefulSet with 4 pods, 1 event", s.Describe())

	s, err := s.With(`workloads=[{target: "*", runTime: 1m}]`, "expect=[{measure: lostWorkSeconds, workload: job/report, max: 1m}, {measure: minReady, workload: db, min: 3}]")
	require.NoError(t, err)
	assert.Empty(t, s.Warnings())
	assert.Equal(t, "job/default/report", s.Spec().Expect[0].Workload)
	assert.Equal(t, "default/db", s.Spec().Expect[1].Workload)
}

func TestOnlyAChangedTemplateIsANewRevision(t *testing.T) {
	edit := func(merge string) string {
		return "{at: 0s, patch: {target: deploy/web, merge: {spec: " + merge + "}}}"
	}
	s := MustParse(t, Header+"events: ["+strings.Join([]string{
		edit("{minReadySeconds: 5}"), edit("{template: {spec: {volumes: [{name: a}]}}}"), edit("{template: {spec: {volumes: null}}}"),
	}, ", ")+"]", Pool, Web)
	var revisions []int
	for _, e := range s.Spec().Events {
		revisions = append(revisions, e.Applied().Workloads[0].Revision)
	}
	assert.Equal(t, []int{0, 1, 0}, revisions)
}

func TestExpectationsTakeACronJob(t *testing.T) {
	const report = `{apiVersion: batch/v1, kind: CronJob, metadata: {name: report}, spec: {schedule: "0 * * * *",
  jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: a}]}}}}}}`
	s := MustParse(t, Header+"duration: 2h\nworkloads: [{target: cj/report, runTime: 5m}]\nexpect: [{measure: evictions, workload: cronjob/report, max: 0}]", Pool, report)
	assert.Equal(t, "cronjob/default/report", s.Spec().Expect[0].Workload)
}
