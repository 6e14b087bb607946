# Files of the format driftsim/v1, as users have saved them. Every later version must open them whole,
# so add files here, and never change or refresh these.
apiVersion: driftsim/v1
kind: Scenario
name: saved
start: 2026-01-05T00:00:00Z
timeout: 1d
seed: 3
cloud:
  zones: [us-east-1a, us-east-1b]
  instanceTypes:
  - {name: c4, cpu: 3900m, memory: 16374Mi, pods: 110, price: 0.2}
  latency:
    launch: 2s
    register: {p50: 25s, p95: 40s}
    ready: {min: 5s, max: 15s}
    terminate: {samples: [30s, 1m]}
nodes:
- {nodePool: default, instanceType: c4, count: 3, age: 3d, pods: {deployment/web: 1}}
podAges: byNode
workloads:
- {target: deployment/web, imagePull: 5s, startup: {p50: 20s, p95: 40s}, warmup: 10s, shutdown: 5s}
karpenter: {driftInterval: 0s, pacing: window}
events:
- {at: 0s, drift: {nodePool: default}}
- {at: 30m, scale: {target: deployment/web, replicas: 4}}
sweep:
  budget: [1, 100%]
  interval: [0s]
  seeds: 2
expect:
- {measure: rolloutSeconds, stat: p95, max: 7200}
- {measure: minReady, workload: default/web, min: 2}
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: default}
spec:
  template:
    spec:
      expireAfter: Never
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      requirements:
        - {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}
  disruption:
    consolidateAfter: Never
    budgets:
      - {nodes: "1"}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 3
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
        - name: main
          image: web
          resources:
            requests: {cpu: "3"}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: web}
