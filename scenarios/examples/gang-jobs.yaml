# Two training Jobs that each need all of their pods at once get their nodes through ProvisioningRequests.
#
#   driftsim run gang-jobs --out out/
#
# Each Job is suspended until its request is Provisioned. That happens when AWS accepts the resize, well
# before the nodes are Ready. The group has room for only one Job, so the second is retried until the
# first has finished and its booking is over. With room for both, it does not wait:
#
#   driftsim run gang-jobs --set 'clusterAutoscaler.nodeGroups[0].max=14'
apiVersion: driftsim/v1
kind: Scenario
name: gang-jobs
duration: 90m
clusterAutoscaler:
  nodeGroups:
  - name: gpu
    instanceType: g5.2xlarge
    min: 0
    max: 10
    taints: [{key: nvidia.com/gpu, effect: NoSchedule}]
workloads:
- {target: job/pretrain, imagePull: 90s, runTime: 20m}
- {target: job/finetune, imagePull: 90s, runTime: 15m}
events:
- at: 2m
  apply:
  - apiVersion: autoscaling.x-k8s.io/v1
    kind: ProvisioningRequest
    metadata: {name: finetune}
    spec:
      provisioningClassName: best-effort-atomic-scale-up.autoscaling.x-k8s.io
      podSets: [{podTemplateRef: {name: worker}, count: 6}]
---
apiVersion: v1
kind: PodTemplate
metadata: {name: worker}
template:
  spec:
    tolerations: [{key: nvidia.com/gpu, operator: Exists}]
    containers:
    - name: worker
      image: example.invalid/trainer:1
      resources:
        limits: {cpu: "6", memory: 24Gi, nvidia.com/gpu: "1"}
---
apiVersion: autoscaling.x-k8s.io/v1
kind: ProvisioningRequest
metadata: {name: pretrain}
spec:
  provisioningClassName: best-effort-atomic-scale-up.autoscaling.x-k8s.io
  podSets: [{podTemplateRef: {name: worker}, count: 8}]
---
apiVersion: batch/v1
kind: Job
metadata: {name: pretrain}
spec:
  suspend: true
  parallelism: 8
  completions: 8
  template:
    metadata:
      annotations:
        autoscaling.x-k8s.io/consume-provisioning-request: pretrain
        autoscaling.x-k8s.io/provisioning-class-name: best-effort-atomic-scale-up.autoscaling.x-k8s.io
    spec:
      restartPolicy: Never
      tolerations: [{key: nvidia.com/gpu, operator: Exists}]
      containers:
      - name: worker
        image: example.invalid/trainer:1
        resources:
          limits: {cpu: "6", memory: 24Gi, nvidia.com/gpu: "1"}
---
apiVersion: batch/v1
kind: Job
metadata: {name: finetune}
spec:
  suspend: true
  parallelism: 6
  completions: 6
  template:
    metadata:
      annotations:
        autoscaling.x-k8s.io/consume-provisioning-request: finetune
        autoscaling.x-k8s.io/provisioning-class-name: best-effort-atomic-scale-up.autoscaling.x-k8s.io
    spec:
      restartPolicy: Never
      tolerations: [{key: nvidia.com/gpu, operator: Exists}]
      containers:
      - name: worker
        image: example.invalid/trainer:1
        resources:
          limits: {cpu: "6", memory: 24Gi, nvidia.com/gpu: "1"}
