# A week of 20 services under HPAs, with consolidation on and an AMI rollout at Wednesday's peak.
# The load doubles from night to day, and the cluster averages about 200 nodes from the EC2 catalogue.
apiVersion: driftsim/v1
kind: Scenario
name: week-200
duration: 7d
workloads:
- {target: "*", startup: {p50: 20s, p95: 40s}, shutdown: 10s}
- {target: cronjob/report, runTime: {p50: 5m, p95: 12m}}
demand:
- {target: deployment/svc-00, daily: {"03:00": 28, "13:00": 56}}
- {target: deployment/svc-01, daily: {"04:03": 21, "14:03": 42}}
- {target: deployment/svc-02, daily: {"05:06": 12, "15:06": 24}}
- {target: deployment/svc-03, daily: {"03:09": 44, "13:09": 87}}
- {target: deployment/svc-04, daily: {"04:12": 28, "14:12": 56}}
- {target: deployment/svc-05, daily: {"05:15": 21, "15:15": 42}}
- {target: deployment/svc-06, daily: {"03:18": 12, "13:18": 24}}
- {target: deployment/svc-07, daily: {"04:21": 44, "14:21": 87}}
- {target: deployment/svc-08, daily: {"05:24": 28, "15:24": 56}}
- {target: deployment/svc-09, daily: {"03:27": 21, "13:27": 42}}
- {target: deployment/svc-10, daily: {"04:30": 12, "14:30": 24}}
- {target: deployment/svc-11, daily: {"05:33": 44, "15:33": 87}}
- {target: deployment/svc-12, daily: {"03:36": 28, "13:36": 56}}
- {target: deployment/svc-13, daily: {"04:39": 21, "14:39": 42}}
- {target: deployment/svc-14, daily: {"05:42": 12, "15:42": 24}}
- {target: deployment/svc-15, daily: {"03:45": 44, "13:45": 87}}
- {target: deployment/svc-16, daily: {"04:48": 28, "14:48": 56}}
- {target: deployment/svc-17, daily: {"05:51": 21, "15:51": 42}}
- {target: deployment/svc-18, daily: {"03:54": 12, "13:54": 24}}
- {target: deployment/svc-19, daily: {"04:57": 44, "14:57": 87}}
events:
- {at: 2d14h, releaseAMI: {}}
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
      - {key: kubernetes.io/arch, operator: In, values: [amd64]}
      - {key: karpenter.k8s.aws/instance-category, operator: In, values: [c, m, r]}
      - {key: karpenter.k8s.aws/instance-generation, operator: Gt, values: ["4"]}
      - {key: karpenter.k8s.aws/instance-cpu, operator: In, values: ["4", "8"]}
  disruption: {consolidationPolicy: WhenEmptyOrUnderutilized, consolidateAfter: 5m, budgets: [{nodes: 10%}]}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: report}
spec:
  schedule: "*/15 * * * *"
  jobTemplate: {spec: {template: {spec: {containers: [{name: main, image: app, resources: {requests: {cpu: 1, memory: 2Gi}}}]}}}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: cni}
spec:
  selector: {matchLabels: &cni {app: cni}}
  template: {metadata: {labels: *cni}, spec: {containers: [{name: main, image: app, readinessProbe: {tcpSocket: {port: 80}, periodSeconds: 1}, resources: {requests: {cpu: 100m, memory: 128Mi}}}], tolerations: [{operator: Exists}]}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: logs}
spec:
  selector: {matchLabels: &logs {app: logs}}
  template: {metadata: {labels: *logs}, spec: {containers: [{name: main, image: app, readinessProbe: {tcpSocket: {port: 80}, periodSeconds: 1}, resources: {requests: {cpu: 100m, memory: 128Mi}}}], tolerations: [{operator: Exists}]}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc-00}
spec:
  selector: {matchLabels: {app: svc-00}}
  template:
    metadata: {labels: {app: svc-00}}
    spec:
      containers: [{name: main, image: app, readinessProbe: {tcpSocket: {port: 80}, periodSeconds: 1}, resources: {requests: {cpu: 1500m, memory: 3Gi}}}]
      topologySpreadConstraints: [{maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: svc-00}}}]
---
{apiVersion: autoscaling/v1, kind: HorizontalPodAutoscaler, metadata: {name: svc-00}, spec: {scaleTargetRef: {kind: Deployment, name: svc-00}, maxReplicas: 300, targetCPUUtilizationPercentage: 70}}
---
{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: svc-00}, spec: {maxUnavailable: 10%, selector: {matchLabels: {app: svc-00}}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc-01}
spec:
  selector: {matchLabels: {app: svc-01}}
  template:
    metadata: {labels: {app: svc-01}}
    spec:
      containers: [{name: main, image: app, readinessProbe: {tcpSocket: {port: 80}, periodSeconds: 1}, resources: {requests: {cpu: 500m, memory: 1Gi}}}]
---
{apiVersion: autoscaling/v1, kind: HorizontalPodAutoscaler, metadata: {name: svc-01}, spec: {scaleTargetRef: {kind: Deployment, name: svc-01}, maxReplicas: 300, targetCPUUtilizationPercentage: 70}}
---
{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: svc-01}, spec: {maxUnavailable: 10%, selector: {matchLabels: {app: svc-01}}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc-02}
spec:
  selector: {matchLabels: {app: svc-02}}
  template:
    metadata: {labels: {app: svc-02}}
    spec:
      containers: [{name: main, image: app, readinessProbe: {tcpSocket: {port: 80}, periodSeconds: 1}, resources: {requests: {cpu: 250m, memory: 512Mi}}}]
---
{apiVersion: autoscaling/v1, kind: HorizontalPodAutoscaler, metadata: {name: svc-02}, spec: {scaleTargetRef: {kind: Deployment, name: svc-02}, maxReplicas: 300, targetCPUUtilizationPercentage: 70}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc-03}
spec:
  selector: {matchLabels: {app: svc-03}}
  template:
    metadata: {labels: {app: svc-03}}
    spec:
      containers: [{name: main, image: app, readinessProbe: {tcpSocket: {port: 80}, periodSeconds: 1}, resources: {requests: {cpu: 1, memory: 4Gi}}}]
---
{apiVersion: autoscaling/v1, kind: HorizontalPodAutoscaler, metadata: {name: svc-03}, spec: {scaleTargetRef: {kind: Deployment, name: svc-03}, maxReplicas: 300, targetCPUUtilizationPercentage: 70}}
---
{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: svc-03}, spec: {maxUnavailable: 10%, selector: {matchLabels: {app: svc-03}}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc-04}
spec:
  selector: {matchLabels: {app: svc-04}}
  template:
    metadata: {labels: {app: svc-04}}
    spec:
      containers: [{name: main, image: app, readinessProbe: {tcpSocket: {port: 80}, periodSeconds: 1}, resources: {requests: {cpu: 1500m, memory: 3Gi}}}]
      affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: svc-04}}}]}}
---
{apiVersion: autoscaling/v1, kind: HorizontalPodAutoscaler, metadata: {name: svc-04}, spec: {scaleTargetRef: {kind: Deployment, name: svc-04}, maxReplicas: 300, targetCPUUtilizationPercentage: 70}}
---
{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: svc-04}, spec: {maxUnavailable: 10%, selector: {matchLabels: {app: svc-04}}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc-05}
spec:
  selector: {matchLabels: {app: svc-05}}
  template:
    metadata: {labels: {app: svc-05}}
    spec:
      containers: [{name: main, image: app, readinessProbe: {tcpSocket: {port: 80}, periodSeconds: 1}, resources: {requests: {cpu: 500m, memory: 1Gi}}}]
      topologySpreadConstraints: [{maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: svc-05}}}]
---
{apiVersion: autoscaling/v1, kind: HorizontalPodAutoscaler, metadata: {name: svc-05}, spec: {scaleTargetRef: {kind: Deployment, name: svc-05}, maxReplicas: 300, targetCPUUtilizationPercentage: 70}}
---
{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: svc-05}, spec: {maxUnavailable: 10%, selector: {matchLabels: {app: svc-05}}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc-06}
spec:
  selector: {matchLabels: {app: svc-06}}
  template:
    metadata: {labels: {app: svc-06}}
    spec:
      containers: [{name: main, image: app, readinessProbe: {tcpSocket: {port: 80}, periodSeconds: 1}, resources: {requests: {cpu: 250m, memory: 512Mi}}}]
---
{apiVersion: autoscaling/v1, kind: HorizontalPodAutoscaler, metadata: {name: svc-06}, spec: {scaleTargetRef: {kind: Deployment, name: svc-06}, maxReplicas: 300, targetCPUUtilizationPercentage: 70}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc-07}
spec:
  selector: {matchLabels: {app: svc-07}}
  template:
    metadata: {labels: {app: svc-07}}
    spec:
      containers: [{name: main, image: app, readinessProbe: {tcpSocket: {port: 80}, periodSeconds: 1}, resources: {requests: {cpu: 1, memory: 4Gi}}}]
---
{apiVersion: autoscaling/v1, kind: HorizontalPodAutoscaler, metadata: {name: svc-07}, spec: {scaleTargetRef: {kind: Deployment, name: svc-07}, maxReplicas: 300, targetCPUUtilizationPercentage: 70}}
---
{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: svc-07}, spec: {maxUnavailable: 10%, selector: {matchLabels: {app: svc-07}}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc-08}
spec:
  selector: {matchLabels: {app: svc-08}}
  template:
    metadata: {labels: {app: svc-08}}
    spec:
      containers: [{name: main, image: app, readinessProbe: {tcpSocket: {port: 80}, periodSeconds: 1}, resources: {requests: {cpu: 1500m, memory: 3Gi}}}]
---
{apiVersion: autoscaling/v1, kind: HorizontalPodAutoscaler, metadata: {name: svc-08}, spec: {scaleTargetRef: {kind: Deployment, name: svc-08}, maxReplicas: 300, targetCPUUtilizationPercentage: 70}}
---
{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: svc-08}, spec: {maxUnavailable: 10%, selector: {matchLabels: {app: svc-08}}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc-09}
spec:
  selector: {matchLabels: {app: svc-09}}
  template:
    metadata: {labels: {app: svc-09}}
    spec:
      containers: [{name: main, image: app, readinessProbe: {tcpSocket: {port: 80}, periodSeconds: 1}, resources: {requests: {cpu: 500m, memory: 1Gi}}}]
---
{apiVersion: autoscaling/v1, kind: HorizontalPodAutoscaler, metadata: {name: svc-09}, spec: {scaleTargetRef: {kind: Deployment, name: svc-09}, maxReplicas: 300, targetCPUUtilizationPercentage: 70}}
---
{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: svc-09}, spec: {maxUnavailable: 10%, selector: {matchLabels: {app: svc-09}}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc-10}
spec:
  selector: {matchLabels: {app: svc-10}}
  template:
    metadata: {labels: {app: svc-10}}
    spec:
      containers: [{name: main, image: app, readinessProbe: {tcpSocket: {port: 80}, periodSeconds: 1}, resources: {requests: {cpu: 250m, memory: 512Mi}}}]
      topologySpreadConstraints: [{maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: svc-10}}}]
---
{apiVersion: autoscaling/v1, kind: HorizontalPodAutoscaler, metadata: {name: svc-10}, spec: {scaleTargetRef: {kind: Deployment, name: svc-10}, maxReplicas: 300, targetCPUUtilizationPercentage: 70}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc-11}
spec:
  selector: {matchLabels: {app: svc-11}}
  template:
    metadata: {labels: {app: svc-11}}
    spec:
      containers: [{name: main, image: app, readinessProbe: {tcpSocket: {port: 80}, periodSeconds: 1}, resources: {requests: {cpu: 1, memory: 4Gi}}}]
---
{apiVersion: autoscaling/v1, kind: HorizontalPodAutoscaler, metadata: {name: svc-11}, spec: {scaleTargetRef: {kind: Deployment, name: svc-11}, maxReplicas: 300, targetCPUUtilizationPercentage: 70}}
---
{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: svc-11}, spec: {maxUnavailable: 10%, selector: {matchLabels: {app: svc-11}}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc-12}
spec:
  selector: {matchLabels: {app: svc-12}}
  template:
    metadata: {labels: {app: svc-12}}
    spec:
      containers: [{name: main, image: app, readinessProbe: {tcpSocket: {port: 80}, periodSeconds: 1}, resources: {requests: {cpu: 1500m, memory: 3Gi}}}]
      affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: svc-12}}}]}}
---
{apiVersion: autoscaling/v1, kind: HorizontalPodAutoscaler, metadata: {name: svc-12}, spec: {scaleTargetRef: {kind: Deployment, name: svc-12}, maxReplicas: 300, targetCPUUtilizationPercentage: 70}}
---
{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: svc-12}, spec: {maxUnavailable: 10%, selector: {matchLabels: {app: svc-12}}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc-13}
spec:
  selector: {matchLabels: {app: svc-13}}
  template:
    metadata: {labels: {app: svc-13}}
    spec:
      containers: [{name: main, image: app, readinessProbe: {tcpSocket: {port: 80}, periodSeconds: 1}, resources: {requests: {cpu: 500m, memory: 1Gi}}}]
---
{apiVersion: autoscaling/v1, kind: HorizontalPodAutoscaler, metadata: {name: svc-13}, spec: {scaleTargetRef: {kind: Deployment, name: svc-13}, maxReplicas: 300, targetCPUUtilizationPercentage: 70}}
---
{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: svc-13}, spec: {maxUnavailable: 10%, selector: {matchLabels: {app: svc-13}}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc-14}
spec:
  selector: {matchLabels: {app: svc-14}}
  template:
    metadata: {labels: {app: svc-14}}
    spec:
      containers: [{name: main, image: app, readinessProbe: {tcpSocket: {port: 80}, periodSeconds: 1}, resources: {requests: {cpu: 250m, memory: 512Mi}}}]
---
{apiVersion: autoscaling/v1, kind: HorizontalPodAutoscaler, metadata: {name: svc-14}, spec: {scaleTargetRef: {kind: Deployment, name: svc-14}, maxReplicas: 300, targetCPUUtilizationPercentage: 70}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc-15}
spec:
  selector: {matchLabels: {app: svc-15}}
  template:
    metadata: {labels: {app: svc-15}}
    spec:
      containers: [{name: main, image: app, readinessProbe: {tcpSocket: {port: 80}, periodSeconds: 1}, resources: {requests: {cpu: 1, memory: 4Gi}}}]
      topologySpreadConstraints: [{maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: svc-15}}}]
---
{apiVersion: autoscaling/v1, kind: HorizontalPodAutoscaler, metadata: {name: svc-15}, spec: {scaleTargetRef: {kind: Deployment, name: svc-15}, maxReplicas: 300, targetCPUUtilizationPercentage: 70}}
---
{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: svc-15}, spec: {maxUnavailable: 10%, selector: {matchLabels: {app: svc-15}}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc-16}
spec:
  selector: {matchLabels: {app: svc-16}}
  template:
    metadata: {labels: {app: svc-16}}
    spec:
      containers: [{name: main, image: app, readinessProbe: {tcpSocket: {port: 80}, periodSeconds: 1}, resources: {requests: {cpu: 1500m, memory: 3Gi}}}]
---
{apiVersion: autoscaling/v1, kind: HorizontalPodAutoscaler, metadata: {name: svc-16}, spec: {scaleTargetRef: {kind: Deployment, name: svc-16}, maxReplicas: 300, targetCPUUtilizationPercentage: 70}}
---
{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: svc-16}, spec: {maxUnavailable: 10%, selector: {matchLabels: {app: svc-16}}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc-17}
spec:
  selector: {matchLabels: {app: svc-17}}
  template:
    metadata: {labels: {app: svc-17}}
    spec:
      containers: [{name: main, image: app, readinessProbe: {tcpSocket: {port: 80}, periodSeconds: 1}, resources: {requests: {cpu: 500m, memory: 1Gi}}}]
---
{apiVersion: autoscaling/v1, kind: HorizontalPodAutoscaler, metadata: {name: svc-17}, spec: {scaleTargetRef: {kind: Deployment, name: svc-17}, maxReplicas: 300, targetCPUUtilizationPercentage: 70}}
---
{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: svc-17}, spec: {maxUnavailable: 10%, selector: {matchLabels: {app: svc-17}}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc-18}
spec:
  selector: {matchLabels: {app: svc-18}}
  template:
    metadata: {labels: {app: svc-18}}
    spec:
      containers: [{name: main, image: app, readinessProbe: {tcpSocket: {port: 80}, periodSeconds: 1}, resources: {requests: {cpu: 250m, memory: 512Mi}}}]
---
{apiVersion: autoscaling/v1, kind: HorizontalPodAutoscaler, metadata: {name: svc-18}, spec: {scaleTargetRef: {kind: Deployment, name: svc-18}, maxReplicas: 300, targetCPUUtilizationPercentage: 70}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc-19}
spec:
  selector: {matchLabels: {app: svc-19}}
  template:
    metadata: {labels: {app: svc-19}}
    spec:
      containers: [{name: main, image: app, readinessProbe: {tcpSocket: {port: 80}, periodSeconds: 1}, resources: {requests: {cpu: 1, memory: 4Gi}}}]
---
{apiVersion: autoscaling/v1, kind: HorizontalPodAutoscaler, metadata: {name: svc-19}, spec: {scaleTargetRef: {kind: Deployment, name: svc-19}, maxReplicas: 300, targetCPUUtilizationPercentage: 70}}
---
{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: svc-19}, spec: {maxUnavailable: 10%, selector: {matchLabels: {app: svc-19}}}}
