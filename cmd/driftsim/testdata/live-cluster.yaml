# A small cluster, to be loaded into an API server. 73915046 stands wherever people keep a secret.
apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata: {name: default}
spec:
  role: node-73915046
  userData: "TOKEN=73915046"
  tags: {key: "73915046"}
  amiSelectorTerms: [{alias: al2023@latest}]
  subnetSelectorTerms: [{id: subnet-1}]
  securityGroupSelectorTerms: [{id: sg-1}]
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
        - {key: node.kubernetes.io/instance-type, operator: In, values: [m5.xlarge]}
        - {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}
  disruption:
    consolidateAfter: Never
    budgets: [{nodes: "1"}]
---
apiVersion: v1
kind: List
items:
  - &node
    apiVersion: v1
    kind: Node
    metadata:
      name: a
      labels: &nodeLabels
        karpenter.sh/nodepool: default
        karpenter.sh/capacity-type: on-demand
        karpenter.sh/registered: "true"
        karpenter.sh/initialized: "true"
        kubernetes.io/arch: amd64
        kubernetes.io/os: linux
        node.kubernetes.io/instance-type: m5.xlarge
        topology.kubernetes.io/zone: eu-west-1a
    status:
      capacity: {cpu: "4", memory: 16Gi, pods: "58"}
      allocatable: {cpu: 3920m, memory: 15000Mi, pods: "58"}
      conditions: [{type: Ready, status: "True", lastTransitionTime: "2020-01-05T08:00:00Z"}]
  - <<: *node
    metadata: {name: b, labels: *nodeLabels}
  - {apiVersion: v1, kind: Namespace, metadata: {name: shop}}
  - {apiVersion: v1, kind: Secret, metadata: {name: s, namespace: shop}, stringData: {key: "73915046"}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: s, namespace: shop}, data: {key: "73915046"}}
  - apiVersion: storage.k8s.io/v1
    kind: StorageClass
    metadata: {name: gp3}
    provisioner: ebs.csi.aws.com
    parameters: {kmsKeyId: "73915046"}
  - apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: web
      namespace: shop
      annotations: &applied {kubectl.kubernetes.io/last-applied-configuration: '{"value": "73915046"}'}
    spec:
      replicas: 2
      selector: {matchLabels: {app: web}}
      template: &template
        metadata: {labels: {app: web}, annotations: *applied}
        spec: &podSpec
          containers:
            - name: main
              image: web
              command: [serve, "73915046"]
              args: [--password=73915046]
              env: [{name: PASSWORD, value: "73915046"}]
              resources: {requests: {cpu: "3"}}
              lifecycle: {preStop: {exec: {command: [logout, "73915046"]}}}
              readinessProbe: {httpGet: {port: 80, httpHeaders: [{name: Authorization, value: "73915046"}]}}
  - apiVersion: apps/v1
    kind: ReplicaSet
    metadata:
      name: web-1
      namespace: shop
      ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: web, uid: "1", controller: true}]
    spec: {replicas: 2, selector: {matchLabels: {app: web}}, template: *template}
  - apiVersion: v1
    kind: Pod
    metadata:
      name: web-1-a
      namespace: shop
      labels: {app: web}
      annotations: *applied
      ownerReferences: &owners [{apiVersion: apps/v1, kind: ReplicaSet, name: web-1, uid: "2", controller: true}]
    spec: {<<: *podSpec, nodeName: a}
    status: &running
      phase: Running
      conditions:
        - {type: PodScheduled, status: "True", lastTransitionTime: "2020-01-05T08:01:00Z"}
        - {type: Initialized, status: "True", lastTransitionTime: "2020-01-05T08:01:00Z"}
        - {type: ContainersReady, status: "True", lastTransitionTime: "2020-01-05T08:02:00Z"}
        - {type: Ready, status: "True", lastTransitionTime: "2020-01-05T08:02:00Z", message: "73915046"}
      containerStatuses:
        - {name: main, image: web, imageID: "", ready: true, restartCount: 0, state: {running: {startedAt: "2020-01-05T08:01:10Z"}}}
  - apiVersion: v1
    kind: Pod
    metadata: {name: web-1-b, namespace: shop, labels: {app: web}, annotations: *applied, ownerReferences: *owners}
    spec: {<<: *podSpec, nodeName: b}
    status: *running
  - apiVersion: policy/v1
    kind: PodDisruptionBudget
    metadata: {name: web, namespace: shop}
    spec: {maxUnavailable: 1, selector: {matchLabels: {app: web}}}
  # With no pod to copy, this one's own template is imported.
  - apiVersion: apps/v1
    kind: DaemonSet
    metadata: {name: agent, namespace: shop, annotations: *applied}
    spec:
      selector: {matchLabels: {app: agent}}
      template:
        metadata: {labels: {app: agent}, annotations: *applied}
        spec:
          containers: [{name: main, image: agent, args: ["73915046"], env: [{name: KEY, value: "73915046"}]}]
