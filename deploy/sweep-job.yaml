# One sweep on four pods. Each prints its shard as its log, where collect.sh finds it.
# docs/sweeps.md has the steps. It needs Kubernetes 1.29 or later.
#
# - For more pods, change completions, parallelism and --shard alike.
# - A ConfigMap holds one flat folder of up to 1 MiB. Leave Secrets out of it. For more, mount a volume at /input.
# - The kubelet rotates a log at 10 MiB, and kubectl logs gives only the newest part. A run of java-slow-start
#   takes 6 kB, so about 1,700 fit in a shard; more workloads take more.
# - An evicted pod is replaced, and repeats its shard. To have it resume, or to pass the limit on logs, mount a
#   shared volume at /results, add --out=/results/$(JOB_COMPLETION_INDEX), and merge those folders.
apiVersion: batch/v1
kind: Job
metadata:
  name: driftsim-sweep
spec:
  completionMode: Indexed
  completions: 4 # the same number as in --shard
  parallelism: 4
  backoffLimitPerIndex: 2
  podFailurePolicy:
    rules:
      # An eviction or a spot interruption is no fault of the shard.
      - action: Ignore
        onPodConditions: [{type: DisruptionTarget}]
      # Bad input, or a fault in driftsim, would only repeat.
      - action: FailJob
        onExitCodes: {operator: In, values: [2, 3]}
  template:
    metadata:
      annotations:
        karpenter.sh/do-not-disrupt: "true"
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: sweep
          image: driftsim # the image that you built from the Dockerfile and pushed
          args:
            - sweep
            - /input
            - --budget=1,10%,25%
            - --interval=0s,5m,15m
            - --seeds=20
            - --shard=$(JOB_COMPLETION_INDEX)/4
            - --format=json
          resources:
            requests: {cpu: "2", memory: 2Gi}
            limits: {cpu: "2", memory: 2Gi} # one simulation runs for each core of the limit
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: input, mountPath: /input, readOnly: true}
      volumes:
        - name: input
          configMap: {name: driftsim-input}
