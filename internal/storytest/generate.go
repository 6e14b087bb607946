package storytest

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// Generator writes random scenarios that mix what real NodePools and workloads use.
type Generator struct {
	*rand.Rand
	// ties allows the features under which the real Karpenter does not repeat itself.
	ties      bool
	catalogue bool
	slack     bool // it starts with listed nodes, more than it needs
	pools     []string
	apps      []string
	kinds     map[string]string // by app
	deletable []string          // the PDBs and DaemonSets
	scripted  []string
	// extra draws what concerns the kinds of workloads, so that it does not move the other draws.
	extra *Generator
}

func (g *Generator) pick(options ...string) string { return options[g.IntN(len(options))] }

// maybe gives the text in percent of cases.
func (g *Generator) maybe(percent int, text string) string {
	if g.IntN(100) < percent {
		return text
	}
	return ""
}

func flow(open, close string, parts ...string) string {
	var given []string
	for _, part := range parts {
		if part != "" {
			given = append(given, part)
		}
	}
	return open + strings.Join(given, ", ") + close
}

func mapping(parts ...string) string { return flow("{", "}", parts...) }
func list(parts ...string) string    { return flow("[", "]", parts...) }

// Generate gives the odd seeds faults, every third node groups, every fourth the BestEffort policy, and three in five
// much to consolidate.
func Generate(seed int, ties bool) Story {
	g := &Generator{Rand: rand.New(rand.NewPCG(uint64(seed), 1)), ties: ties}
	g.slack = seed%5 < 3
	g.catalogue = g.IntN(3) == 0 || g.slack && seed%7 < 4
	g.pools = []string{"general", "batch", "extra"}[:1+g.IntN(3)]
	g.apps = []string{"web", "api", "worker", "cache", "search"}[:2+g.IntN(4)]
	g.extra, g.kinds = &Generator{Rand: rand.New(rand.NewPCG(uint64(seed), 3))}, map[string]string{"web": "Deployment"}
	for _, name := range g.apps[1:] {
		g.kinds[name] = g.extra.pick("Deployment", "Deployment", "StatefulSet", "StatefulSet", "Job")
	}
	var s Story
	for i, name := range g.pools {
		s = s.Add(g.nodePool(i, name))
	}
	for _, name := range g.apps {
		s = s.Add(g.workload(name))
		if rule := g.pick("", "", "maxUnavailable: 1", "maxUnavailable: 25%", "minAvailable: 50%", "maxUnavailable: 2, unhealthyPodEvictionPolicy: AlwaysAllow",
			g.pick("maxUnavailable: 0", "maxUnavailable: 1", "minAvailable: 1")); rule != "" {
			s, g.deletable = s.Add(PDB(name, name, rule)), append(g.deletable, "pdb/"+name)
		}
	}
	for i := range g.IntN(3) {
		s, g.deletable = s.Add(g.daemonSet(fmt.Sprint("agent-", i))), append(g.deletable, fmt.Sprint("daemonset/agent-", i))
	}
	static := g.IntN(8) == 0
	if static {
		s = s.Add(fmt.Sprintf(`{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: fixed}, spec: {replicas: %d, %s disruption: {consolidateAfter: Never, budgets: [{nodes: "2"}]},
			template: {spec: {nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}, requirements: [%s]}}}}`,
			1+g.IntN(3), g.maybe(50, "limits: {nodes: 4},"), g.instanceTypes()))
	}
	s = s.Add(`{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: filler}, value: -100000000}`, g.scenario(static))
	if g.slack {
		s = g.withSlack(s, seed)
	}
	if seed%4 == 2 {
		s = g.withBestEffort(s, seed)
	}
	if seed%3 == 2 {
		s = g.withGroups(s, seed)
	}
	if seed%2 == 1 {
		return g.withFaults(s, seed)
	}
	return s
}

// withGroups adds one or two node groups, half of which can scale.
func (g *Generator) withGroups(s Story, seed int) Story {
	g.Rand = rand.New(rand.NewPCG(uint64(seed), 7))
	var groups []string
	for _, name := range []string{"system", "legacy"}[:1+g.IntN(2)] {
		size, machine := g.pick("1", "2", "3"), "instanceType: "+g.pick("c2", "c4")
		if g.catalogue {
			machine = "instanceType: " + g.pick("m6a.large", "m5.xlarge") + ", capacityType: " + g.pick("spot", "spot", "on-demand")
		}
		groups = append(groups, mapping("name: "+name, machine, "min: "+size, "max: "+g.pick(size, "6"), g.maybe(30, "zones: [c]"),
			g.maybe(50, "labels: {team: "+g.pick(g.pools...)+"}"), g.maybe(40, "taints: [{key: dedicated, effect: "+g.pick("NoSchedule", "PreferNoSchedule")+"}]")))
	}
	return s.Set("clusterAutoscaler.nodeGroups="+list(groups...),
		"clusterAutoscaler.scaleDownUnneededTime=1m", "clusterAutoscaler.scaleDownDelayAfterAdd=1m")
}

func (g *Generator) scenario(static bool) string {
	types := `instanceTypes: [{name: c2, cpu: 1900m, memory: 7Gi, pods: 12, price: 0.1}, {name: c4, cpu: 3900m, memory: 15Gi, pods: 20, price: 0.19},
		{name: r4, cpu: 3900m, memory: 31Gi, pods: 20, price: 0.26}, {name: c8, cpu: 7900m, memory: 31Gi, pods: 40, price: 0.37}]`
	if g.catalogue {
		types = ""
	}
	scale := func(at string) string {
		app := g.pick(g.apps...)
		if g.kinds[app] == "Job" {
			app = "web"
		}
		return fmt.Sprintf("{at: %s, scale: {target: %s/%s, replicas: %d}}", at, g.kinds[app], app, g.IntN(12))
	}
	script := func(events ...string) string {
		g.scripted = events
		return list(events...)
	}
	return mapping("apiVersion: driftsim/v1", "kind: Scenario", "duration: "+g.pick("10m", "20m"), "podAges: "+g.pick("mixed", "byNode"),
		"cloud: "+mapping("zones: [a, b, c]", types, "latency: "+mapping("launch: "+g.pick("0s", "2.5s", "{min: 1s, max: 4s}"),
			"register: {p50: 20s, p95: 40s}", "detach: "+g.extra.pick("0s", "10s", "{min: 5s, max: 1m}"), "ready: "+g.pick("{min: 5s, max: 20s}", "10s"), "terminate: "+g.pick("0s", "{min: 10s, max: 1m}"))),
		"workloads: "+list(mapping(`target: "*"`, "imagePull: "+g.pick("0s", "{min: 1s, max: 20s}"), "startup: {p50: 20s, p95: 60s}",
			"runTime: "+g.extra.pick("{min: 20s, max: 2m}", "{p50: 5m, p95: 15m}"), "shutdown: "+g.pick("0s", "5s", "{min: 1s, max: 40s}"))),
		"karpenter: "+mapping(g.maybe(15, "preferencePolicy: Ignore"), g.maybe(15, "driftInterval: 2m, pacing: "+g.pick("window", "cooldown")), g.maybe(15, "thinkTime: 0s"),
			fmt.Sprintf("featureGates: {StaticCapacity: %t, SpotToSpotConsolidation: %t}", static, g.IntN(2) == 0)),
		"events: "+script(
			g.pick("{at: 0s, drift: {}}", "{at: 0s, drift: {}}", "{at: 20s, releaseAMI: {}}", "{at: 0s, drift: {nodePool: general}}", scale("0s")),
			g.maybe(60, scale("70s")), g.maybe(40, scale("4m")),
			g.extra.maybe(40, "{at: "+g.extra.pick("0s", "50s", "3m")+", restart: {target: deployment/web}}"),
			g.extra.maybe(20, "{at: 100s, patch: {target: deployment/web, merge: {spec: {template: {spec: {containers: [{name: main, resources: {requests: {cpu: 700m}}}]}}}}}}"),
			g.maybe(15, "{at: 5m, patch: {target: nodepool/general, merge: {spec: {template: {spec: {requirements: ["+g.instanceTypes()+"]}}}}}}")))
}

func Requirement(key, operator string, values ...string) string {
	return mapping("key: "+key, "operator: "+operator, "values: "+list(values...))
}

func (g *Generator) instanceTypes() string {
	if !g.catalogue {
		return Requirement("node.kubernetes.io/instance-type", "In", g.pick("c4", "c2, c4", "c2, c4, r4, c8", "c4, c8")) + ", " +
			Requirement("karpenter.sh/capacity-type", "In", "on-demand")
	}
	return flow("", "", Requirement(awsInstance+"cpu", "In", g.pick(`"2", "4"`, `"4", "8"`, `"4"`)), Requirement(awsInstance+"generation", "Gt", g.pick(`"5"`, `"6"`)),
		Requirement(awsInstance+"category", "In", g.pick("c, m", "m, r", "m")), g.maybe(60, Requirement("kubernetes.io/arch", "In", "amd64")),
		g.maybe(25, "{key: "+awsInstance+"family, operator: Exists, minValues: "+g.pick("2", "5")+"}"),
		g.maybe(80, Requirement("karpenter.sh/capacity-type", "In", g.pick("on-demand", "spot", "spot, on-demand"))))
}

func (g *Generator) nodePool(i int, name string) string {
	policy := g.pick("WhenEmptyOrUnderutilized", "WhenEmptyOrUnderutilized", "Balanced", "WhenEmpty")
	if !g.ties && i > 0 {
		policy = "WhenEmpty"
	}
	taint, expiry := "", ""
	if g.ties { // nodes of one age expire in no particular order
		expiry = g.maybe(15, "expireAfter: 8m")
	}
	if i > 0 {
		taint = g.maybe(50, "taints: [{key: dedicated, value: "+name+", effect: "+g.pick("NoSchedule", "NoSchedule", "PreferNoSchedule")+"}]")
	}
	return mapping("apiVersion: karpenter.sh/v1", "kind: NodePool", "metadata: {name: "+name+"}", "spec: "+mapping(
		g.maybe(50, fmt.Sprint("weight: ", 1+g.IntN(100))), g.maybe(25, "limits: "+g.pick("{cpu: 12}", "{cpu: 24}", "{memory: 100Gi}", "{nodes: 4}", "{cpu: 1000}")),
		"disruption: "+mapping("consolidationPolicy: "+policy, "consolidateAfter: "+g.pick("0s", "30s", "2m", "Never"),
			"budgets: "+list(`{nodes: "`+g.pick("1", "2", "10%", "50%", "100%")+`"}`,
				g.maybe(15, `{nodes: "0", schedule: "*/5 * * * *", duration: 2m, reasons: [`+g.pick("Drifted", "Underutilized", "Empty")+`]}`))),
		"template: "+mapping("metadata: {labels: {team: "+name+"}}", "spec: "+mapping(
			"nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}", taint,
			g.maybe(15, "startupTaints: [{key: cni, effect: NoSchedule}]"), g.maybe(20, "terminationGracePeriod: "+g.pick("45s", "3m")), expiry,
			"requirements: "+list(g.instanceTypes(), g.maybe(20, Requirement("topology.kubernetes.io/zone", "In", g.pick("a, b", "b, c", "a"))),
				g.maybe(10, Requirement("disk", "In", "ssd", "hdd")))))))
}

func (g *Generator) nodeRule() string {
	return g.pick(Requirement("topology.kubernetes.io/zone", g.pick("In", "NotIn"), g.pick("a", "b", "a, c")), Requirement("team", g.pick("In", "NotIn"), g.pick(g.pools...)),
		Requirement("disk", g.pick("In", "NotIn"), "ssd"), Requirement("karpenter.sh/capacity-type", "In", "on-demand"), Requirement("kubernetes.io/arch", "In", "amd64"))
}

func (g *Generator) nodeAffinity(percent int) string {
	term := func() string { return "{matchExpressions: [" + g.nodeRule() + "]}" }
	preference := func() string { return fmt.Sprintf("{weight: %d, preference: %s}", 1+g.IntN(100), term()) }
	return g.maybe(percent, "nodeAffinity: "+mapping(
		g.maybe(60, "requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: "+list(term(), g.maybe(40, term()))+"}"),
		g.maybe(60, "preferredDuringSchedulingIgnoredDuringExecution: "+list(preference(), g.maybe(40, preference())))))
}

// controller gives the fields of a workload's spec that depend on its kind.
func (g *Generator) controller(kind, name string, replicas int) string {
	if kind == "Job" {
		return flow("", "", fmt.Sprint("parallelism: ", replicas), g.maybe(80, "completions: "+g.pick("3", "20")),
			g.maybe(40, "backoffLimit: 2"), g.maybe(40, "podFailurePolicy: "+IgnoreDisruption))
	}
	own := "strategy: " + g.pick("{}", "{type: Recreate}", "{rollingUpdate: {maxSurge: 0, maxUnavailable: 1}}", "{rollingUpdate: {maxSurge: 100%, maxUnavailable: 0}}")
	if kind == "StatefulSet" {
		own = flow("", "", "podManagementPolicy: "+g.pick("OrderedReady", "Parallel"), g.maybe(75, "volumeClaimTemplates: [{metadata: {name: data}}]"),
			g.maybe(25, "persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}"))
	}
	return flow("", "", fmt.Sprint("replicas: ", replicas), "selector: {matchLabels: {app: "+name+"}}", own, g.maybe(25, "minReadySeconds: 15"))
}

func (g *Generator) workload(name string) string {
	const host, zone = "kubernetes.io/hostname", "topology.kubernetes.io/zone"
	key := func() string {
		if g.ties {
			return g.pick(host, zone, zone)
		}
		return host
	}
	podTerms := func(field, app, key string) string {
		term := mapping("topologyKey: "+key, "labelSelector: {matchLabels: {app: "+app+"}}")
		return field + ": " + g.pick("{requiredDuringSchedulingIgnoredDuringExecution: ["+term+"]}",
			"{preferredDuringSchedulingIgnoredDuringExecution: [{weight: 50, podAffinityTerm: "+term+"}]}")
	}
	spread := func(key string) string {
		mode := g.pick("DoNotSchedule", "DoNotSchedule", "ScheduleAnyway")
		return mapping("topologyKey: "+key, "maxSkew: "+g.pick("1", "1", "2"), "whenUnsatisfiable: "+mode, "labelSelector: {matchLabels: {app: "+name+"}}",
			g.maybe(15, "nodeTaintsPolicy: Honor"), g.maybe(10, "nodeAffinityPolicy: Ignore"), g.maybe(15, "matchLabelKeys: [pod-template-hash]"))
	}
	spreads := spread(key())
	if g.ties && !strings.Contains(spreads, host) {
		spreads = flow("", "", spreads, g.maybe(30, spread(g.pick(host, "karpenter.sh/capacity-type"))))
	}
	kind, group := g.kinds[name], "apps"
	if kind == "Job" {
		group = "batch"
	}
	return mapping("apiVersion: "+group+"/v1", "kind: "+kind, "metadata: {name: "+name+"}", "spec: "+mapping(
		g.extra.controller(kind, name, 1+g.IntN(7)), "template: "+mapping(
			"metadata: "+mapping("labels: {app: "+name+"}", g.maybe(12, "annotations: {karpenter.sh/do-not-disrupt: "+g.pick(`"true"`, "3m", "90s")+"}")),
			"spec: "+mapping(
				"containers: "+list(mapping("name: main", "image: app", g.maybe(6, "ports: [{containerPort: 80, hostPort: 9100}]"),
					probeOf(name),
					"resources: {requests: {cpu: "+g.pick("100m", "250m", "500m", "900m", "1500m", "1800m")+", memory: "+g.pick("256Mi", "1Gi", "3Gi", "5Gi")+"}}")),
				g.maybe(8, "priorityClassName: "+g.pick("filler", "system-cluster-critical")),
				g.maybe(50, "tolerations: [{key: dedicated, operator: Exists}]"), g.maybe(15, "nodeSelector: {team: "+g.pick(g.pools...)+"}"),
				g.maybe(35, "topologySpreadConstraints: "+list(spreads)),
				"affinity: "+mapping(g.nodeAffinity(25), g.maybe(10, podTerms("podAffinity", g.pick(g.apps...), key())),
					g.maybe(20, podTerms("podAntiAffinity", g.pick(name, name, g.pick(g.apps...)), g.pick(host, host, zone))))))))
}

func (g *Generator) daemonSet(name string) string {
	return mapping("apiVersion: apps/v1", "kind: DaemonSet", "metadata: {name: "+name+"}", "spec: "+mapping("selector: {matchLabels: {app: "+name+"}}",
		"template: "+mapping("metadata: {labels: {app: "+name+"}}", "spec: "+mapping(
			"containers: "+list(mapping("name: main", "image: agent", g.maybe(10, "ports: [{containerPort: 80, hostPort: 9100}]"),
				"resources: {requests: {cpu: "+g.pick("50m", "200m")+", memory: 128Mi}}")),
			g.pick("", "tolerations: [{operator: Exists}]", "tolerations: [{key: dedicated, operator: Exists}]"),
			g.maybe(30, "priorityClassName: system-node-critical"), "affinity: "+mapping(g.nodeAffinity(25))))))
}

// probeOf leaves api without a probe, so that some pods are Ready before they have started.
func probeOf(app string) string {
	if app == "api" {
		return ""
	}
	return "readinessProbe: {tcpSocket: {port: 80}, periodSeconds: 1}"
}
