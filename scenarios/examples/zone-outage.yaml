# A zone goes dark for 20 minutes in the middle of an AMI rollout.
#
#   driftsim run zone-outage --out out/
#
# The zone's nodes fall silent. They use up the disruption budget, so the rollout pauses, and their
# pods are replaced only when the default toleration of five minutes has run out. No PDB helps.
apiVersion: driftsim/v1
kind: Scenario
name: zone-outage
nodes:
- {nodePool: default, instanceType: m6i.xlarge, count: 12, pods: {deployment/web: 3}}
workloads:
- {target: deployment/web, imagePull: 15s, startup: {p50: 45s, p95: 70s}, shutdown: 10s}
events:
- {at: 0s, releaseAMI: {}}
- {at: 5m, zoneOutage: {zone: us-east-1a, for: 20m}}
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
