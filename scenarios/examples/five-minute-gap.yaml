# Why drift replaces a node about every five minutes although Karpenter has no drift interval.
#
#   driftsim run five-minute-gap
#
# kubernetes-sigs/karpenter#1052 reports nine replacements of r5.xlarge nodes, 208 to 373 s
# apart, under slow Spring Boot pods, and takes that for the 5-minute drift recheck. The report
# gives no manifests: the pods, PDB and start-up time here are invented to be plausible.
#
# Each gap is one launch plus the time that the PDB needs to let the node's pods move. To see it:
#
#   driftsim run five-minute-gap --set karpenter.recheckInterval=30m    # the gap stays
#   driftsim run five-minute-gap --set 'workloads[0].startup=20s'       # the gap shrinks
apiVersion: driftsim/v1
kind: Scenario
name: five-minute-gap
nodes:
- {nodePool: default, instanceType: r5.xlarge, count: 9, pods: {deployment/orders: 2}}
workloads:
- {target: deployment/orders, imagePull: 20s, startup: {p50: 100s, p95: 130s}, warmup: 2m, shutdown: 10s}
events:
- {at: 0s, drift: {}}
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
      - {key: node.kubernetes.io/instance-type, operator: In, values: [r5.xlarge]}
  disruption:
    consolidateAfter: Never
    budgets:
    - nodes: "1"
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: orders}
spec:
  replicas: 18
  selector:
    matchLabels: {app: orders}
  template:
    metadata:
      labels: {app: orders}
    spec:
      containers:
      - name: app
        image: example.invalid/orders:1
        resources:
          requests: {cpu: 1500m, memory: 12Gi}
        readinessProbe:
          httpGet: {path: /actuator/health/readiness, port: 8080}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: orders}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: orders}
