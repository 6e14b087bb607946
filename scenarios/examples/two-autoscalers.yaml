# Karpenter against the Cluster Autoscaler, on the same workloads through a day of traffic.
#
#   driftsim sweep two-autoscalers --out out/
#   driftsim run two-autoscalers --set autoscaler=cluster-autoscaler
#
# The file holds both autoscalers, and each variant removes one. Both have the same three
# instance types and leave a spare node for five minutes, and are otherwise at their defaults.
# The workloads and their traffic are invented, and the gap in cost belongs to them: as pods
# come a few at a time, least-waste adds small nodes that they fill badly, and only Karpenter
# later replaces nodes with better-fitting ones. Try your own requests and types.
#
#   driftsim sweep two-autoscalers --vary 'demand[0].times=[1, 2, 4]'    # as traffic grows
#   driftsim sweep two-autoscalers --vary 'clusterAutoscaler.expander=[least-waste, most-pods]'
apiVersion: driftsim/v1
kind: Scenario
name: two-autoscalers
duration: 1d
cloud:
  zones: [us-east-1a]
clusterAutoscaler:
  expander: least-waste
  scaleDownUnneededTime: 5m
  nodeGroups:
  - {name: large, instanceType: m5.large, max: 40}
  - {name: xlarge, instanceType: m5.xlarge, max: 40}
  - {name: 2xlarge, instanceType: m5.2xlarge, max: 40}
workloads:
- {target: "*", imagePull: 10s, startup: {p50: 20s, p95: 35s}, shutdown: 5s}
demand:
- {target: deployment/web, daily: {"00:00": 6, "04:00": 4, "09:00": 20, "13:00": 28, "19:00": 22}}
- {target: deployment/reports, steps: {0s: 1, 2h: 8, 5h: 1, 16h: 5, 17h: 1}}
sweep:
  vary:
    autoscaler:
      karpenter: {clusterAutoscaler: null}
      cluster-autoscaler: {nodepool/default: null}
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
      - {key: node.kubernetes.io/instance-type, operator: In, values: [m5.large, m5.xlarge, m5.2xlarge]}
  disruption:
    consolidationPolicy: WhenEmptyOrUnderutilized
    consolidateAfter: 5m
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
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
          requests: {cpu: 750m, memory: 2Gi}
        readinessProbe:
          httpGet: {path: /ready, port: 8080}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  minReplicas: 4
  maxReplicas: 240
  metrics:
  - type: Resource
    resource: {name: cpu, target: {type: Utilization, averageUtilization: 70}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web}
spec:
  maxUnavailable: 25%
  selector:
    matchLabels: {app: web}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: reports}
spec:
  selector:
    matchLabels: {app: reports}
  template:
    metadata:
      labels: {app: reports}
    spec:
      containers:
      - name: app
        image: example.invalid/reports:1
        resources:
          requests: {cpu: 1500m, memory: 4Gi}
        readinessProbe:
          httpGet: {path: /ready, port: 8080}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: reports}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: reports}
  minReplicas: 2
  maxReplicas: 20
  metrics:
  - type: Resource
    resource: {name: cpu, target: {type: Utilization, averageUtilization: 70}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: reports}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: reports}
