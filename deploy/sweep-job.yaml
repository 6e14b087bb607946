# One sweep on four pods. Each prints its shard as its log, where collect.sh finds it.
# docs/sharding.md has the steps.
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
