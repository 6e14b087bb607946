package fix_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/driftsim/driftsim/internal/storytest"
	"github.com/driftsim/driftsim/sim"
	"github.com/driftsim/driftsim/sim/result"
)

// assertPromisesKept gives every fix back as settings, and requires what the fix said that it gave.
func assertPromisesKept(t *testing.T, s Story, run *result.Run) {
	t.Helper()
	for _, f := range run.Findings {
		for _, fix := range f.Fixes {
			again, err := sim.Run(t.Context(), s.Set(fix.Set...).Scenario(t), sim.Options{Seed: &run.Seed, NoFixes: true})
			require.NoError(t, err)
			assert.Equal(t, fix.Outcome, again.Outcome, fix.Text)
			assert.Equal(t, fix.RolloutSeconds, again.Summary.RolloutSeconds, fix.Text)
			assert.Equal(t, fix.CostDollars, again.Summary.CostUSD, fix.Text)
		}
	}
}

func findingOf(t *testing.T, run *result.Run, harm result.Harm) result.Finding {
	t.Helper()
	f, found := lo.Find(run.Findings, func(f result.Finding) bool { return f.Harm == harm })
	require.True(t, found, "no finding is %s", harm)
	return f
}

const keda = `{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, metadata: {name: web}, spec: {
  scaleTargetRef: {name: web}, minReplicaCount: 6, maxReplicaCount: 6,
  triggers: [{type: cpu, metricType: Utilization, metadata: {value: "60"}}]}}`

const hpa = `{apiVersion: autoscaling/v1, kind: HorizontalPodAutoscaler, metadata: {name: web}, spec: {
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, minReplicas: 6, maxReplicas: 9}}`

const protectedCronJob = `{apiVersion: batch/v1, kind: CronJob, metadata: {name: sync}, spec: {schedule: "*/5 * * * *",
  jobTemplate: {spec: {template: {metadata: {annotations: {karpenter.sh/do-not-disrupt: "true"}},
    spec: {restartPolicy: Never, containers: [{name: main, image: app}]}}}}}}`

func TestTheFirstFixOfAStuckRollout(t *testing.T) {
	t.Parallel()
	base := ThreeNodes()
	guarded := func(rule string) Story { return base.Add(PDB("web", "web", rule)) }
	const idle = "demand=[{target: deployment/web, constant: 0.1}]"
	for name, c := range map[string]struct {
		story Story
		set   string
	}{
		"how many replicas": {guarded("minAvailable: 90%"), "deployment/default/web:spec.replicas=10"},
		"an HPA":            {guarded("minAvailable: 6").Add(hpa).Set(idle), "hpa/default/web:spec.minReplicas=7"},
		"KEDA":              {guarded("minAvailable: 6").Add(keda).Set(idle), "scaledobject/default/web:spec.maxReplicaCount=7"},
		"a single replica":  {guarded("maxUnavailable: 0").Sized(1, 1), "deployment/default/web:spec.replicas=2"},
		"a wrapping range": {
			base.Set(Budgets + `[{nodes: "1"}, {nodes: "0", schedule: "0 0 * * sat-sun", duration: 1h}]`),
			`nodepool/default:spec.disruption.budgets[1].schedule="0 0 * * sat-sat,sun"`,
		},
		"a broken AMI": {
			base.Events("{at: 0s, releaseAMI: {broken: true}}").Set("timeout=2h"), "events[0].releaseAMI.broken=false",
		},
		"a quota":         {base.Set("cloud.quotas={on-demand: {standard: 12}}", "timeout=1h"), "cloud.quotas=null"},
		"protected nodes": {base.Set("nodes[0].doNotDisrupt=true"), "nodes[0].doNotDisrupt=false"},
		"Jobs that keep landing": {
			base.Sized(1, 1).Add(protectedCronJob).Events("{at: 20m, drift: {}}").
				Set("timeout=3h", "workloads[1]={target: cronjob/sync, runTime: 8m}"),
			"nodepool/default:spec.template.spec.terminationGracePeriod=14m",
		},
		"a probe that kills": {
			guarded("maxUnavailable: 1").Set("workloads[0].startup=2m", "timeout=1h",
				WebPod+"spec.containers[0].livenessProbe={tcpSocket: {port: 80}}"),
			`deployment/default/web:spec.template.spec.containers[0].startupProbe=` +
				`{"tcpSocket":{"port":80},"periodSeconds":10,"failureThreshold":25}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			run := c.story.Run(t, "fast").Run
			f := findingOf(t, run, result.HarmStuck)
			require.NotEmpty(t, f.Fixes)
			assert.Contains(t, f.Fixes[0].Set, c.set)
			assert.NotNil(t, f.Fixes[0].RolloutSeconds)
			assert.Empty(t, f.Fixes[0].Risk)
			assertPromisesKept(t, c.story, run)
		})
	}
}

func TestCausesThatHoldOneRolloutAreFixedTogether(t *testing.T) {
	// The limits and the taint show only once a node may be chosen.
	s := ThreeNodes().Add(PDB("web", "web", "maxUnavailable: 0")).
		Set(Budgets+`[{nodes: "0"}]`, Pool+"limits={cpu: 11}").Set(StartupTaint("default", "never")...)
	run := s.Run(t, "fast").Run
	require.Len(t, run.Findings, 2)
	for _, f := range run.Findings {
		require.NotEmpty(t, f.Fixes)
		assert.Equal(t, result.Settled, f.Fixes[0].Outcome)
		assert.Subset(t, f.Fixes[0].Set, []string{
			"pdb/default/web:spec.maxUnavailable=1", "nodepool/default:spec.limits.cpu=16", "cloud.startupTaints=null",
		})
		assert.Regexp(t, `^story.yaml:\d+$`, f.Source)
	}
	assertPromisesKept(t, s, run)
}

func TestAnEditThatTakesAServiceDownComesLastAndSaysSo(t *testing.T) {
	f := ThreeNodes().Sized(1, 1).Add(PDB("web", "web", "minAvailable: 1")).Run(t, "fast").Findings[0]
	require.Len(t, f.Fixes, 2)
	assert.Empty(t, f.Fixes[0].Risk)
	assert.Contains(t, f.Fixes[1].Risk, "default/web then has no Ready pod")
}

func TestAnEditThatDoesNotHelpIsNotOffered(t *testing.T) {
	f := ThreeNodes().Events("{at: 0s, shortage: {}}", DriftNow).Set("timeout=1h").Run(t, "fast").Findings[0]
	assert.Equal(t, "capacity", f.Cause)
	assert.Positive(t, f.Tried)
	assert.Empty(t, f.Fixes)
}

func TestAnExpiredNodeThatNeverDrains(t *testing.T) {
	s := ThreeNodes().Events().Set(Template+"expireAfter=1h", "duration=3h", WebPod+DoNotDisrupt+"true")
	run := s.Run(t, "fast").Run
	f := findingOf(t, run, result.HarmStuck)
	assert.Equal(t, "deployment/default/web", f.Object)
	assert.Contains(t, f.Text, "3 nodes expired")
	require.NotEmpty(t, f.Fixes)
	assert.Empty(t, f.Fixes[0].Risk)
	assertPromisesKept(t, s, run)
}

func TestNodesThatExpireAtTheTimeoutAreNotBlamed(t *testing.T) {
	s := ThreeNodes().Events("{at: 0s, releaseAMI: {broken: true}}").Set(Template+"expireAfter=2h", "timeout=2h")
	assert.Equal(t, []result.Blocker{{Cause: "registration", Object: "nodepool/default"}}, s.Run(t, "fast").Blockers)
}

func TestASlowRolloutGetsTheLeastBudgetThatIsMuchFaster(t *testing.T) {
	// Each pod has a node to itself, and the PDB keeps a larger budget safe.
	s := ThreeNodes().Sized(8, 1).Add(PDB("web", "web", "maxUnavailable: 1")).Set("cloud.latency.register=10m",
		WebPod+"spec.affinity={podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: "+
			"[{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: web}}}]}}")
	run := s.Run(t, "fast")
	f := findingOf(t, run.Run, result.HarmSlow)
	require.NotEmpty(t, f.Fixes)
	assert.Equal(t, []string{"nodepool/default:spec.disruption.budgets[0].nodes=2"}, f.Fixes[0].Set)
	assert.Less(t, *f.Fixes[0].RolloutSeconds, 0.67*run.Rollout(t))
}

func TestOnlyARunAndTheWorstOfItsSeedsSearch(t *testing.T) {
	assert.Contains(t, AsJSON(t, ThreeNodes().Run(t, "fast").Run), `"findings":[]`)

	scenario := ThreeNodes().Add(PDB("web", "web", "maxUnavailable: 0")).Scenario(t)
	searched := func(sweep *result.Sweep, err error) int {
		require.NoError(t, err)
		return lo.CountBy(sweep.Cells[0].Runs, func(run result.Run) bool { return run.Findings[0].Untried == 0 })
	}
	opts := sim.SweepOptions{Seeds: 3, Budgets: []string{"1"}, Verify: new(false)}
	assert.Equal(t, 1, searched(sim.Repeat(t.Context(), scenario, opts)))
	assert.Equal(t, 0, searched(sim.Sweep(t.Context(), scenario, opts)))
}

// healthyCluster has two pools, and some Deployments in each with a PDB that allows evictions.
func healthyCluster(random *rand.Rand, apps int) Story {
	s := ThreeNodes().Add(NodePool("other")).Set("nodes=null", "deployment/web=null", "timeout=3h",
		fmt.Sprint("seed=", random.IntN(1000)))
	for i := range apps {
		name, pool := fmt.Sprint("app", i), []string{"default", "other"}[i%2]
		rule := []string{"maxUnavailable: 1", "maxUnavailable: 25%", "minAvailable: 2"}[random.IntN(3)]
		s = s.Add(Deployment(name, 3+random.IntN(5), []string{"500m", "1", "2"}[random.IntN(3)]), PDB(name, name, rule)).
			Set("deployment/" + name + ":spec.template.spec.nodeSelector={karpenter.sh/nodepool: " + pool + "}")
	}
	return s
}

func TestTheFirstFindingNamesWhatWasBrokenAndItsFixWorks(t *testing.T) {
	t.Parallel()
	for seed := range 27 {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(uint64(seed), 0))
			apps := 2 + random.IntN(3)
			healthy := healthyCluster(random, apps)
			app := fmt.Sprint("default/app", random.IntN(apps))
			pdb, deployment := "pdb/"+app, "deployment/"+app
			pool := "nodepool/" + []string{"default", "other"}[random.IntN(2)]
			rule := func(field string) Story {
				return healthy.Set(pdb+":spec.minAvailable=null", pdb+":spec.maxUnavailable=null", pdb+":spec."+field)
			}
			faults := []struct {
				object string
				broken Story
			}{
				{pdb, rule("maxUnavailable=0")},
				{pdb, rule("minAvailable=100%")},
				{pdb, rule(fmt.Sprintf("minAvailable=%d%%", 88+random.IntN(8)))},
				{pdb, rule(fmt.Sprint("minAvailable=", 7+random.IntN(3)))},
				{pdb, healthy.Add(PDB("second", app[len("default/"):], "maxUnavailable: 1"))},
				{deployment, healthy.Set(deployment + ":spec.template." + DoNotDisrupt + "true")},
				{pool, healthy.Set(pool + ":spec.template." + DoNotDisrupt + "true")},
				{pool, healthy.Set(pool + `:spec.disruption.budgets[1]={nodes: "0"}`)},
				{pool, healthy.Set(pool + `:spec.disruption.budgets[1]={nodes: "0", schedule: "0 0 * * fri-sun", duration: 1h}`)},
			}
			fault := faults[seed%len(faults)]

			require.Empty(t, healthy.Run(t, "fast").Findings)
			run := fault.broken.Run(t, "fast").Run
			require.NotEmpty(t, run.Findings)
			first := run.Findings[0]
			assert.Equal(t, fault.object, first.Object)
			require.NotEmpty(t, first.Fixes)
			assert.Equal(t, result.Settled, first.Fixes[0].Outcome)
			assert.Empty(t, first.Fixes[0].Risk)
			assertPromisesKept(t, fault.broken, run)
		})
	}
}

func TestTheGuessThatMattersMostComesFirst(t *testing.T) {
	given := ThreeNodes().Set("podAges=mixed").Add(PDB("web", "web", "maxUnavailable: 1"))
	assert.Empty(t, Play(t, given.Scenario(t), sim.Options{Guesses: true}).Guesses)

	s := given.Set("podAges=null", "cloud.latency.register=null", "workloads=[{target: deployment/web, shutdown: 5s}]")
	run := Play(t, s.Scenario(t), sim.Options{Guesses: true})
	require.Equal(t, []string{"start-up time", "boot time", "pod ages"},
		lo.Map(run.Guesses, func(g result.Guess, _ int) string { return g.Name }))
	assert.Equal(t, run.Rollout(t), run.Guesses[0].LeastSeconds)
	assert.Equal(t, s.Set("workloads[0].startup=1m").Run(t, "fast").Summary.RolloutSeconds, run.Guesses[0].MostSeconds)
}
