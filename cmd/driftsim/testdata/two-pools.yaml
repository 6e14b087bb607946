# Two pools with budgets of their own. Both pods of web on a node go at once unless its PDB is
# tightened, and both of api unless the one that it has just gained is protected.
apiVersion: driftsim/v1
kind: Scenario
name: two-pools
cloud:
  instanceTypes:
    - {name: c4, cpu: 4, memory: 16Gi, price: 0.2}
  latency: {launch: 2s, register: 15s, ready: 5s, terminate: 30s}
nodes:
  - {nodePool: default, instanceType: c4, count: 2, pods: {deployment/web: 2}}
  - {nodePool: batch, instanceType: c4, count: 1, pods: {deployment/api: 1}}
workloads:
  - {target: "*", startup: {min: 20s, max: 30s}}
events:
  - {at: 0s, scale: {target: deployment/api, replicas: 2}}
  - {at: 1m, drift: {}}
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: default}
spec:
  template:
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      requirements: [{key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}]
  disruption:
    consolidateAfter: Never
    budgets:
      - {nodes: "1"}
      - {nodes: "0", schedule: "0 9 * * mon-fri", duration: 8h30m}
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: batch}
spec:
  template:
    spec:
      terminationGracePeriod: 1h # so that a protected pod holds back only its own eviction
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      requirements: [{key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}]
  disruption:
    consolidateAfter: Never
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 4
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      nodeSelector: {karpenter.sh/nodepool: default}
      containers: [{name: main, image: web, readinessProbe: {tcpSocket: {port: 80}, periodSeconds: 1}, resources: {requests: {cpu: "2"}}}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web}
spec:
  minAvailable: 50%
  selector: {matchLabels: {app: web}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: api}
spec:
  replicas: 1
  selector: {matchLabels: {app: api}}
  template:
    metadata: {labels: {app: api}}
    spec:
      nodeSelector: {karpenter.sh/nodepool: batch}
      containers: [{name: main, image: api, readinessProbe: {tcpSocket: {port: 80}, periodSeconds: 1}, resources: {requests: {cpu: "1"}}}]
