# A JVM service that takes minutes to start, rolled onto new nodes under a PDB.
apiVersion: driftsim/v1
kind: Scenario
name: java-slow-start
nodes:
  - {nodePool: default, instanceType: m6i.xlarge, count: 6}
workloads:
  - {target: deployment/checkout, imagePull: 20s, startup: {p50: 2m, p95: 3m}, warmup: 2m, shutdown: 10s}
events:
  - {at: 0s, drift: {}}
sweep:
  budget: [1, 25%, 50%]
  interval: [0s, 5m, 15m]
  seeds: 3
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
    consolidateAfter: Never
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: checkout}
spec:
  replicas: 18
  selector: {matchLabels: {app: checkout}}
  template:
    metadata: {labels: {app: checkout}}
    spec:
      containers:
        - name: app
          image: checkout:1
          resources: {requests: {cpu: 1200m, memory: 3Gi}}
          readinessProbe: {httpGet: {path: /ready, port: 8080}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: checkout}
spec:
  maxUnavailable: 2
  selector: {matchLabels: {app: checkout}}
