# An AMI whose nodes never register, and the fix that follows two hours later.
#
#   driftsim run bad-ami --out out/
#
# Karpenter launches a replacement first, so the old nodes go on serving. Each replacement is billed
# until Karpenter gives up on it and launches the next. Without the fix, that never ends:
#
#   driftsim run bad-ami --set 'events=[{at: 0s, releaseAMI: {broken: true}}]' --set timeout=1d
apiVersion: driftsim/v1
kind: Scenario
name: bad-ami
nodes:
- {nodePool: default, instanceType: m6i.xlarge, count: 12, pods: {deployment/web: 3}}
workloads:
- {target: deployment/web, imagePull: 15s, startup: {p50: 45s, p95: 70s}, shutdown: 10s}
events:
- {at: 0s, releaseAMI: {broken: true}}
- {at: 2h, releaseAMI: {}}
---
apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata: {name: default}
spec:
  role: karpenter-node
  amiSelectorTerms: [{alias: al2023@v20260101}]
  subnetSelectorTerms: [{tags: {karpenter.sh/discovery: shop}}]
  securityGroupSelectorTerms: [{tags: {karpenter.sh/discovery: shop}}]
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
    budgets: [{nodes: "2"}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 36
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
      - name: app
        image: example.invalid/web:1
        resources:
          requests: {cpu: 1200m, memory: 4Gi}
        readinessProbe:
          httpGet: {path: /ready, port: 8080}
          periodSeconds: 5
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web}
spec:
  maxUnavailable: 10%
  selector:
    matchLabels: {app: web}
