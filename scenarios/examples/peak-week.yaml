# A week of daily traffic under HPAs, with an AMI rollout at Wednesday's peak.
#
#   driftsim run peak-week
#   driftsim run peak-week --set 'hpa/shop:spec.metrics[0].resource.target.averageUtilization=55'
#   driftsim run peak-week --set 'events[0].at=2d4h'
#
# The HPA aims at 75% of the shop's requests, and the rollout takes more warm pods away than that
# leaves to spare. A lower target buys the headroom, and the cost of the week says at what price.
# Moving the rollout to 04:00 does not help: the HPA has by then removed the pods that were to spare.
apiVersion: driftsim/v1
kind: Scenario
name: peak-week
duration: 7d
workloads:
- {target: "*", imagePull: 15s, startup: {p50: 20s, p95: 40s}, shutdown: 10s}
- {target: deployment/shop, startup: {p50: 1m, p95: 90s}, warmup: 2m}
- {target: cronjob/report, runTime: {p50: 20m, p95: 40m}}
demand:
- target: deployment/shop
  cpuEach: 20m # the load is in requests a second
  daily: {"00:00": 900, "04:00": 600, "09:00": 1600, "13:00": 2400, "15:00": 2400, "20:00": 1700}
- target: deployment/search # in cores
  daily: {"04:00": 4, "14:00": 14}
events:
- {at: 2d14h, releaseAMI: {nodeClass: default}}
---
apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata: {name: default}
spec:
  role: karpenter-node
  amiSelectorTerms:
  - alias: al2023@v20260101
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
      - {key: node.kubernetes.io/instance-type, operator: In, values: [c6i.xlarge, c6i.2xlarge]}
  disruption:
    consolidationPolicy: WhenEmptyOrUnderutilized
    consolidateAfter: 1m
    budgets:
    - {nodes: 30%, reasons: [Drifted]}
    - {nodes: "1", reasons: [Empty, Underutilized]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: shop}
spec:
  selector:
    matchLabels: {app: shop}
  template:
    metadata:
      labels: {app: shop}
    spec:
      containers:
      - name: app
        image: example.invalid/shop:1
        resources:
          requests: {cpu: "1", memory: 1536Mi}
        readinessProbe:
          httpGet: {path: /ready, port: 8080}
          periodSeconds: 5
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: shop}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: shop}
  minReplicas: 12
  maxReplicas: 120
  metrics:
  - type: Resource
    resource: {name: cpu, target: {type: Utilization, averageUtilization: 75}}
  behavior:
    scaleDown:
      policies: [{type: Percent, value: 10, periodSeconds: 120}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: shop}
spec:
  maxUnavailable: 20%
  selector:
    matchLabels: {app: shop}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: search}
spec:
  selector:
    matchLabels: {app: search}
  template:
    metadata:
      labels: {app: search}
    spec:
      containers:
      - name: app
        image: example.invalid/search:1
        resources:
          requests: {cpu: 500m, memory: 1Gi}
        readinessProbe:
          httpGet: {path: /ready, port: 8080}
          periodSeconds: 5
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: search}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: search}
  minReplicas: 6
  maxReplicas: 60
  metrics:
  - type: Resource
    resource: {name: cpu, target: {type: Utilization, averageUtilization: 60}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: search}
spec:
  maxUnavailable: 20%
  selector:
    matchLabels: {app: search}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: report}
spec:
  schedule: "0 */6 * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      parallelism: 4
      completions: 4
      template:
        metadata:
          annotations: {karpenter.sh/do-not-disrupt: "true"}
        spec:
          restartPolicy: Never
          containers:
          - name: report
            image: example.invalid/report:1
            resources:
              requests: {cpu: "2", memory: 3Gi}
