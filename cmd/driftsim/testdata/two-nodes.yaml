# The smallest rollout in which budget and interval both matter.
apiVersion: driftsim/v1
kind: Scenario
name: two-nodes
cloud:
  instanceTypes:
    - {name: c4, cpu: 3900m, memory: 16374Mi, pods: 110, price: 0.2}
  latency: {launch: 2s, register: 15s, ready: 5s, terminate: 30s}
nodes:
  - {nodePool: default, instanceType: c4, count: 2}
events:
  - {at: 0s, drift: {}}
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
  replicas: 2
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
