# An AMI rollout under two Spring Boot services that take minutes to start and more to warm up.
#
#   driftsim sweep java-slow-start --out out/
#   driftsim tune java-slow-start --min-available 90%
#
# A larger budget is faster until the PDBs become the limit. The PDBs count Ready pods, so
# they do nothing for pods that are Ready but still cold; an interval gives those time.
apiVersion: driftsim/v1
kind: Scenario
name: java-slow-start
cloud:
  latency:
    register: {p50: 25s, p95: 40s}
    ready: {p50: 20s, p95: 30s}
nodes:
- {nodePool: default, instanceType: m6i.xlarge, count: 12, pods: {deployment/checkout: 1, deployment/catalog: 2}}
podAges: byNode # the last thing to move the pods was the previous rollout
workloads:
- {target: deployment/checkout, imagePull: 20s, startup: {p50: 2m, p95: 3m}, warmup: 3m, shutdown: 45s}
- {target: deployment/catalog, imagePull: 20s, startup: {p50: 1m, p95: 90s}, warmup: 2m, shutdown: 45s}
events:
- {at: 0s, releaseAMI: {nodeClass: default}}
sweep:
  budget: [1, 2, 25%, 50%]
  interval: [0s, 5m, 10m, 15m]
  seeds: 3
---
apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata: {name: default}
spec:
  role: karpenter-node
  amiSelectorTerms:
  - alias: al2023@v20260101 # pinned, so a release is an edit and Karpenter sees it at once
  subnetSelectorTerms:
  - tags: {karpenter.sh/discovery: shop}
  securityGroupSelectorTerms:
  - tags: {karpenter.sh/discovery: shop}
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: default}
spec:
  template:
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      requirements:
      - {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}
      - {key: node.kubernetes.io/instance-type, operator: In, values: [m6i.xlarge]}
  disruption:
    consolidationPolicy: WhenEmpty
    consolidateAfter: 5m
    budgets:
    - nodes: 10%
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: checkout}
spec:
  replicas: 12
  selector:
    matchLabels: {app: checkout}
  template:
    metadata:
      labels: {app: checkout}
    spec:
      terminationGracePeriodSeconds: 90
      containers:
      - name: app
        image: example.invalid/checkout:1
        resources:
          requests: {cpu: "2", memory: 8Gi}
        startupProbe:
          httpGet: {path: /actuator/health/liveness, port: 8080}
          periodSeconds: 10
          failureThreshold: 36
        readinessProbe:
          httpGet: {path: /actuator/health/readiness, port: 8080}
          periodSeconds: 5
        lifecycle:
          preStop:
            sleep: {seconds: 15}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: checkout}
spec:
  maxUnavailable: 50%
  selector:
    matchLabels: {app: checkout}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: catalog}
spec:
  replicas: 24
  selector:
    matchLabels: {app: catalog}
  template:
    metadata:
      labels: {app: catalog}
    spec:
      terminationGracePeriodSeconds: 90
      containers:
      - name: app
        image: example.invalid/catalog:1
        resources:
          requests: {cpu: 900m, memory: 2Gi}
        readinessProbe:
          httpGet: {path: /actuator/health/readiness, port: 8080}
          periodSeconds: 5
        lifecycle:
          preStop:
            sleep: {seconds: 15}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: catalog}
spec:
  maxUnavailable: 33%
  selector:
    matchLabels: {app: catalog}
