# A standing agent on every GPU machine, reached at the machine's own address. It asks for no GPU,
# so jobs still get them all, and the scheduler does not know when it uses them.
# docs/schedulers.md says what to change.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: muster-agent
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: muster-agent}
  updateStrategy:
    rollingUpdate: {maxUnavailable: 25%}
  template:
    metadata:
      labels: {app.kubernetes.io/name: muster-agent}
    spec:
      nodeSelector: {nvidia.com/gpu.present: "true"}
      runtimeClassName: nvidia
      hostNetwork: true
      hostPID: true  # for the driver to list other pods' processes, which --skip-busy goes by
      automountServiceAccountToken: false
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
      containers:
        - name: agent
          image: muster:dev
          command: [muster-agent, --name, "$(MUSTER_NODE_NAME)"]
          env:
            - name: MUSTER_NODE_NAME
              valueFrom:
                fieldRef: {fieldPath: spec.nodeName}
            - {name: NVIDIA_VISIBLE_DEVICES, value: all}
          ports:
            - {name: muster, containerPort: 29700}
          readinessProbe:
            tcpSocket: {port: muster}
          resources:
            requests: {cpu: 10m, memory: 32Mi}  # at rest. No limits: a run needs far more
            limits:
              rdma/rdma_shared_device_a: 1  # only a shared resource: any other is taken from jobs
          securityContext:
            runAsUser: 0  # an added capability does nothing for any other user
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
              add:
                - IPC_LOCK  # RDMA pins memory, and a pod cannot set ulimit -l
                - SYS_NICE  # or seccomp may refuse NCCL its NUMA calls
          volumeMounts:
            - {name: key, mountPath: /etc/muster, readOnly: true}
            - {name: shm, mountPath: /dev/shm}
      volumes:
        - name: key
          # A key that all can read is refused.
          secret: {secretName: muster-key, defaultMode: 0400}
        - name: shm
          emptyDir: {medium: Memory, sizeLimit: 8Gi}
