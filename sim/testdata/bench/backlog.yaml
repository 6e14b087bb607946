# Jobs arrive faster than a capped NodePool can finish them, so the queue of pending pods grows all the time.
apiVersion: driftsim/v1
kind: Scenario
duration: 12h
workloads:
  - {target: job/render, runTime: 10m}
demand:
  - {target: job/render, metric: jobsPerHour, constant: 100}
---
apiVersion: batch/v1
kind: Job
metadata: {name: render}
spec:
  template:
    spec:
      containers: [{name: render, image: render, resources: {requests: {cpu: 1}}}]
      restartPolicy: Never
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: api}
spec:
  selector: {matchLabels: {app: api}}
  replicas: 3
  template:
    metadata: {labels: {app: api}}
    spec:
      containers: [{name: api, image: api, resources: {requests: {cpu: 1}}}]
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: capped}
spec:
  template:
    spec:
      requirements: [{key: node.kubernetes.io/instance-type, operator: In, values: [m5.large]}]
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
  limits: {cpu: 20}
