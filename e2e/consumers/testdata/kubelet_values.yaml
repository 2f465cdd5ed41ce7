# What the generator in kubelet_generate_test.go sets. A key names a field, a flag or
# both. Its first value is an ordinary one; the rest lie on and around its limits.
#
# Left out are values whose fate depends on the machine: files that must exist,
# cgroup v2, subordinate IDs, CPUs past the first, NUMA nodes and reservations past its capacity.
# So are those in TestWeRefuseNonsenseThatKubeletLetsBy.
shared:
- &bool [true, false]
- &count [10, 0, -1, 1, 2147483647, 2147483648, 1.5]
- &duration [1m, 0s, -1s, 1ms, 1h30m, "0", "5", soon]
- &port [20250, 0, -1, 1, 65535, 65536]
- &text [/some/thing, "", x]
- &reserved
  - {cpu: 100m, memory: 200Mi}
  - {}
  - {cpu: "0"}
  - {cpu: -1m}
  - {cpu: "0.5", ephemeral-storage: 1Ki, pid: "100"}
  - {memory: 1GB}
  - {memory: "1e6"}
  - {memory: 10%}
  - {memory: ""}
  - {gpu: "1"}
  - {hugepages-2Mi: 2Mi}
- &thresholds
  - {memory.available: 200Mi}
  - {}
  - {memory.available: 0%}
  - {memory.available: 100%}
  - {memory.available: "0"}
  - {memory.available: -1Mi}
  - {memory.available: 1MB}
  - {memory.available: ""}
  - {memory.available: 5%, nodefs.available: 0.5%, nodefs.inodesFree: "1e3"}
  - {imagefs.available: 15%, imagefs.inodesFree: 5%%, pid.available: 100.0%}
  - {nodefs.available: 0.0%}
  - {nodefs.available: -1%}
  - {pid.available: 101%}
  - {pid.available: "%"}
  - {containerfs.available: 10%}
  - {containerfs.inodesFree: 10%}
  - {allocatableMemory.available: 1Mi}
  - {memory.free: 1Mi}
- &buffer ["0", 1Ki, "-1", 1KB]
- &cgroup ["", /system.slice]
- &endpoint ["unix:///var/lib/harness/containerd.sock", /var/lib/harness/containerd.sock, "", "tcp://127.0.0.1:1", "npipe:////./pipe/containerd"]

settings:
  address: [127.0.0.1, "", 0.0.0.0, "::"]
  --address: [127.0.0.1, "", "::1", localhost, 1.2.3]
  allowedUnsafeSysctls --allowed-unsafe-sysctls:
  - [net.core.somaxconn]
  - []
  - [net.*, kernel.shm*, kernel.msg*, kernel.sem, fs.mqueue.*]
  - [net/ipv4/conf/eth0.1/forwarding, kernel/shmmax, kernel.shm_rmid_forced, kernel.sem*]
  - [net*]
  - ["*"]
  - [kernel.*]
  - [kernel.shmx]
  - [kernel.domainname]
  - [kernel.hostname]
  - [user.max_user_namespaces]
  - [vm.swappiness]
  - [net.Core]
  - [net.]
  - [net.*.a]
  - [net.a, ""]
  authentication.anonymous.enabled --anonymous-auth: *bool
  authentication.webhook.cacheTTL --authentication-token-webhook-cache-ttl: *duration
  authentication.webhook.enabled --authentication-token-webhook: *bool
  authentication.x509.clientCAFile --client-ca-file: [""]
  authorization.mode --authorization-mode: [Webhook, AlwaysAllow, "", RBAC, webhook]
  authorization.webhook.cacheAuthorizedTTL --authorization-webhook-cache-authorized-ttl: *duration
  authorization.webhook.cacheUnauthorizedTTL --authorization-webhook-cache-unauthorized-ttl: *duration
  cgroupDriver --cgroup-driver: [systemd, cgroupfs, ""]
  cgroupRoot --cgroup-root: [/, ""]
  cgroupsPerQOS --cgroups-per-qos: *bool
  clusterDNS --cluster-dns: [[10.0.0.10], [], [10.0.0.10, "fd00::a"]]
  clusterDomain --cluster-domain: [cluster.local, "", example.com.]
  configMapAndSecretChangeDetectionStrategy: [Cache, Get, Watch, "", watch]
  containerLogMaxFiles --container-log-max-files: [5, 2, 1, 0, -1]
  containerLogMaxSize --container-log-max-size: [10Mi, "", "0", -1Mi, "1e6", 10MB]
  containerLogMaxWorkers: [2, 1, 0, -1]
  containerLogMonitorInterval: [10s, 3s, 2999ms, 0s, -1s]
  containerRuntimeEndpoint --container-runtime-endpoint: ["unix:///run/none.sock", /run/none.sock, "", "tcp://127.0.0.1:1", "npipe:////./pipe/containerd"]
  contentType --kube-api-content-type: [application/json, "", application/vnd.kubernetes.protobuf, application/yaml, text/plain]
  cpuCFSQuota --cpu-cfs-quota: *bool
  cpuCFSQuotaPeriod --cpu-cfs-quota-period: [100ms, 0.1s, 50ms, 1ms, 999us, 1s, 1001ms, 0s]
  cpuManagerPolicy --cpu-manager-policy: [none, static, "", Static]
  cpuManagerPolicyOptions --cpu-manager-policy-options:
  - {}
  - {full-pcpus-only: "true"}
  - {full-pcpus-only: "yes"}
  - {align-by-socket: "true"}
  - {distribute-cpus-across-numa: "1"}
  - {distribute-cpus-across-cores: "true"}
  - {strict-cpu-reservation: "false"}
  - {prefer-align-cpus-by-uncorecache: "true"}
  - {full-pcpus-only: "true", distribute-cpus-across-cores: "true"}
  - {full-pcpus-only: "false", distribute-cpus-across-cores: "true"}
  - {distribute-cpus-across-numa: "true", distribute-cpus-across-cores: "true"}
  - {prefer-align-cpus-by-uncorecache: "true", distribute-cpus-across-cores: "true"}
  - {prefer-align-cpus-by-uncorecache: "true", distribute-cpus-across-numa: "true"}
  - {full-cpus-only: "true"}
  cpuManagerReconcilePeriod --cpu-manager-reconcile-period: *duration
  crashLoopBackOff.maxContainerRestartPeriod: [10s, 1s, 999ms, 5m, 300.0005s, 301s, 0s]
  defaultPodSysctls: [{net.core.somaxconn: "1"}]
  enableContentionProfiling --contention-profiling: *bool
  enableControllerAttachDetach --enable-controller-attach-detach: *bool
  enableDebugFlagsHandler: *bool
  enableDebuggingHandlers --enable-debugging-handlers: *bool
  enableProfilingHandler: *bool
  enableServer --enable-server: *bool
  enableSystemLogHandler: *bool
  enableSystemLogQuery: [false, true]
  enforceNodeAllocatable --enforce-node-allocatable:
  - [pods]
  - []
  - [none]
  - [none, pods]
  - [pods, pods]
  - [pods, ""]
  - [pods, kube-reserved]
  - [system-reserved]
  - [system-reserved-compressible]
  - [kube-reserved-compressible, system-reserved]
  - [kube-reserved, kube-reserved-compressible]
  - [everything]
  eventBurst --event-burst: *count
  eventRecordQPS --event-qps: *count
  evictionHard --eviction-hard: *thresholds
  evictionMaxPodGracePeriod --eviction-max-pod-grace-period: *count
  evictionMinimumReclaim --eviction-minimum-reclaim: *thresholds
  evictionPressureTransitionPeriod --eviction-pressure-transition-period: *duration
  evictionSoft --eviction-soft: [{}, {memory.available: 1Mi}, {memory.available: 0%}, {nodefs.available: 100%}, {nodefs.available: 101%}, {containerfs.available: 1%}, {memory.free: 1Mi}]
  evictionSoftGracePeriod --eviction-soft-grace-period:
  - {memory.available: 1m}
  - {}
  - {memory.available: 0s, nodefs.available: 1s}
  - {containerfs.available: 1s}
  - {memory.available: -1s}
  - {memory.available: "30"}
  - {memory.free: 1s}
  failCgroupV1 --fail-cgroupv1: [false]
  failSwapOn --fail-swap-on: *bool
  fileCheckFrequency --file-check-frequency: *duration
  hairpinMode --hairpin-mode: [hairpin-veth, promiscuous-bridge, none, "", veth]
  healthzBindAddress --healthz-bind-address: [127.0.0.1, "", "::1", localhost]
  healthzPort --healthz-port: [10248, 0, -1, 1, 65535, 65536]
  httpCheckFrequency --http-check-frequency: *duration
  imageGCHighThresholdPercent --image-gc-high-threshold: [90, 100, 101, 81, 80, 1, 0, -1]
  imageGCLowThresholdPercent --image-gc-low-threshold: [50, 0, -1, 84, 85, 99, 100, 101]
  imageMaximumGCAge: [1h, 0s, -1s, 2m, 121s, 1s]
  imageMinimumGCAge --minimum-image-ttl-duration: [1m, 0s, -1s, 1h, 1ms]
  imagePullCredentialsVerificationPolicy: [NeverVerifyAllowlistedImages, NeverVerify, NeverVerifyPreloadedImages, AlwaysVerify, "", Always]
  imageServiceEndpoint --image-service-endpoint: *endpoint
  iptablesDropBit --iptables-drop-bit: [15, 0, -1, 31, 32]
  iptablesMasqueradeBit --iptables-masquerade-bit: [14, 0, -1, 31, 32]
  kernelMemcgNotification --kernel-memcg-notification: *bool
  kubeAPIBurst --kube-api-burst: *count
  kubeAPIQPS --kube-api-qps: *count
  kubeReserved --kube-reserved: *reserved
  kubeReservedCgroup --kube-reserved-cgroup: *cgroup
  kubeletCgroups --kubelet-cgroups: *cgroup
  localStorageCapacityIsolation --local-storage-capacity-isolation: *bool
  logging.flushFrequency --log-flush-frequency: [5s, 0s, -1s, 1000000000, 0, -1, soon]
  logging.format --logging-format: [text, json, "", xml]
  logging.options.json.infoBufferSize --log-json-info-buffer-size: *buffer
  logging.options.json.splitStream --log-json-split-stream: [false, true]
  logging.options.text.infoBufferSize --log-text-info-buffer-size: *buffer
  logging.options.text.splitStream --log-text-split-stream: [false, true]
  logging.verbosity --v: [2, 0, -1, 4, 2147483648]
  logging.vmodule: [[], [{filePattern: a*, verbosity: 3}], [{verbosity: 3}], [{filePattern: "a,b"}], [{filePattern: a, verbosity: 2147483648}]]
  --vmodule: ["", a*=3, "a=1,b=2,", a, =1, a=, a=-1, a=1=2]
  makeIPTablesUtilChains --make-iptables-util-chains: *bool
  maxOpenFiles --max-open-files: [1000000, 0, -1, 100000]
  maxParallelImagePulls: [2, 1, 0, -1]
  maxPods --max-pods: [58, 0, -1, 1, 65535, 65536, 2147483648, 1.5, many]
  --max-pods: ["0x10", "010", "09", "1_0", "+5", "1e2", "5.0", ""]
  memoryManagerPolicy --memory-manager-policy: [None, Static, "", static, BestEffort]
  memoryReservationPolicy: [None]
  memorySwap.swapBehavior: [NoSwap, "", UnlimitedSwap]
  memoryThrottlingFactor: [0.8, 1, 1.01, 0, -0.5]
  mergeDefaultEvictionSettings: *bool
  nodeLeaseDurationSeconds: *count
  nodeStatusMaxImages --node-status-max-images: [50, 0, -1, -2]
  nodeStatusReportFrequency: *duration
  nodeStatusUpdateFrequency --node-status-update-frequency: *duration
  oomScoreAdj --oom-score-adj: [-999, -1000, -1001, 0, 1000, 1001]
  podCIDR --pod-cidr: [10.1.0.0/24, "", nonsense]
  podLogsDir: [/var/log/pods2, "", logs, /var/log/pods/, /var/log/../pods, /var/log/é]
  podPidsLimit --pod-max-pids: [4096, -1, -2, 0]
  podsPerCore --pods-per-core: *count
  port --port: *port
  preloadedImagesVerificationAllowlist: [[], [a.example/b, "a.example:5000/b/*"], ["/*"], ["*"], [a.example/*/b], ["a/b:1"], [a/B], [" a"], [""], [nginx]]
  protectKernelDefaults --protect-kernel-defaults: *bool
  providerID --provider-id: ["aws:///us-east-1a/i-0", ""]
  qosReserved --qos-reserved: [{memory: 50%}, {}, {memory: 0%}, {memory: 100%}, {memory: 101%}, {memory: -1%}, {memory: 1.5%}, {memory: "50"}, {cpu: 50%}]
  readOnlyPort --read-only-port: [10255, 0, -1, 2, 65534, 65536]
  registerNode --register-node: *bool
  registerWithTaints: [[{key: a, effect: NoSchedule}], [], [{key: a, effect: Never}], [{key: -a, effect: NoExecute}], [{key: a, value: b/c, effect: NoExecute}]]
  --register-with-taints: ["a=b:NoSchedule", "", "a:NoExecute,b=:PreferNoSchedule", "a=b", "a=b:noschedule", "a=b:NoSchedule,a=c:NoSchedule"]
  registryBurst --registry-burst: *count
  registryPullQPS --registry-qps: *count
  reservedMemory:
  - [{numaNode: 0, limits: {memory: 100Mi}}]
  - []
  - [{numaNode: 0, limits: {memory: 300Mi}}]
  - [{numaNode: 0, limits: {memory: 200Mi}}]
  - [{numaNode: 0, limits: {memory: "104857600"}}]
  - [{numaNode: 0, limits: {memory: "0"}}]
  - [{numaNode: 0, limits: {memory: 1GB}}]
  - [{numaNode: 0, limits: {cpu: "1"}}]
  - [{numaNode: 0, limits: {memory: 100Mi, hugepages-2Mi: 2Mi}}]
  - [{numaNode: 0, limits: {memory: 50Mi}}, {numaNode: 0, limits: {memory: 50Mi}}]
  - [{numaNode: -1, limits: {memory: 100Mi}}]
  - [{numaNode: 0}]
  --reserved-memory: ["0:memory=100Mi", "", "0:memory=300Mi", "0:memory=0", "0:cpu=1", "0:memory=50Mi;0:memory=50Mi", "0:memory=100Mi,hugepages-2Mi=2Mi", "memory=1Mi", "0:memory", "0:", "0:memory=100Mi;"]
  reservedSystemCPUs --reserved-cpus: ["", "0", 0-0, "0,0", 1-0, "0,", "-1", first]
  resolvConf --resolv-conf: [/etc/hosts, ""]
  rotateCertificates --rotate-certificates: *bool
  runOnce --runonce: [false, true]
  runtimeRequestTimeout --runtime-request-timeout: [5m, 0s, -1s, "5"]
  seccompDefault --seccomp-default: *bool
  serializeImagePulls --serialize-image-pulls: [false, true]
  serverTLSBootstrap --rotate-server-certificates: [false, true]
  showHiddenMetricsForVersion: ["", "1.29", "1.31", "1.33", v1.32]
  shutdownGracePeriod: [30s, 0s, 999ms, 1s, -1s, 10s]
  shutdownGracePeriodByPodPriority: [[], [{priority: 0, shutdownGracePeriodSeconds: 10}], [{priority: -1, shutdownGracePeriodSeconds: -1}]]
  shutdownGracePeriodCriticalPods: [0s, 10s, 11s, 999ms, 1s, -1s]
  singleProcessOOMKill: [true]
  staticPodPath --pod-manifest-path: [/etc/kubernetes/pods, ""]
  staticPodURL --manifest-url: ["http://127.0.0.1:1/pods", "", nonsense]
  staticPodURLHeader: [{a: [b]}, {}, {a: b}]
  --manifest-url-header: ["a:b", "", "a:b,c:d", a]
  streamingConnectionIdleTimeout --streaming-connection-idle-timeout: *duration
  syncFrequency --sync-frequency: *duration
  systemCgroups --system-cgroups: ["", /system.slice, /]
  systemReserved --system-reserved: *reserved
  systemReservedCgroup --system-reserved-cgroup: *cgroup
  tlsCertFile --tls-cert-file: ["", /var/lib/kubelet/pki/kubelet.crt]
  tlsCipherSuites --tls-cipher-suites:
  - [TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256]
  - []
  - [TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256, TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305, TLS_RSA_WITH_RC4_128_SHA]
  - [TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256]
  - [TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384]
  - [TLS_AES_128_GCM_SHA256]
  - [AES128-SHA]
  - [TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256, ""]
  tlsCurvePreferences: [[29]]
  tlsMinVersion --tls-min-version: [VersionTLS12, VersionTLS10, VersionTLS13, "", TLS12]
  tlsPrivateKeyFile --tls-private-key-file: ["", /var/lib/kubelet/pki/kubelet.key]
  topologyManagerPolicy --topology-manager-policy: [best-effort, none, restricted, single-numa-node, "", strict]
  topologyManagerPolicyOptions --topology-manager-policy-options:
  - {}
  - {prefer-closest-numa-nodes: "true"}
  - {prefer-closest-numa-nodes: "on"}
  - {max-allowable-numa-nodes: "8"}
  - {max-allowable-numa-nodes: "7"}
  - {max-allowable-numa-nodes: "true"}
  - {closest: "true"}
  topologyManagerScope --topology-manager-scope: [pod, container, "", node]
  tracing.endpoint: ["localhost:4317", "", "unix:///run/otel.sock", "dns:///localhost:4317", "http://localhost:4317", "localhost:port"]
  tracing.samplingRatePerMillion: [100, 0, -1, 1000000, 1000001]
  userNamespaces.idsPerPod: [65536, -65536, 0, 1000, 65537, 131071, 4294967296]
  volumePluginDir --volume-plugin-dir: [/var/lib/kubelet/plugins2, ""]
  volumeStatsAggPeriod --volume-stats-agg-period: *duration

  --application-metrics-count-limit: *count
  --boot-id-file: [/proc/sys/kernel/random/boot_id, ""]
  --bootstrap-kubeconfig: [""]
  --cert-dir: [/var/lib/kubelet/pki]
  --cloud-config: [""]
  --cloud-provider: [external, "", aws]
  --config: [/var/lib/harness/kubelet-config]
  --config-dir: [""]
  --container-hints: *text
  --containerd: *text
  --containerd-namespace: [k8s.io, ""]
  --enable-load-reader: [false]
  --event-storage-age-limit: [default=0, "", nonsense]
  --event-storage-event-limit: [default=0, "", nonsense]
  --exit-on-lock-contention: [false, true]
  --experimental-allocatable-ignore-eviction: *bool
  --experimental-mounter-path: *text
  --feature-gates: ["", "AllAlpha=false,", NodeSwap, NodeSwap=yes, NodeSwap=T, NoSuchGate=true]
  --global-housekeeping-interval: *duration
  --hostname-override: [node-a.example, "", Node-A]
  --housekeeping-interval: *duration
  --image-credential-provider-bin-dir: [""]
  --image-credential-provider-config: [""]
  --keep-terminated-pod-volumes: *bool
  --kubeconfig: [/var/lib/harness/kubeconfig]
  --lock-file: [/run/kubelet.lock, ""]
  --log-cadvisor-usage: *bool
  --machine-id-file: *text
  --maximum-dead-containers: *count
  --maximum-dead-containers-per-container: *count
  --minimum-container-ttl-duration: *duration
  --node-ip: [127.0.0.1, "", "::", nonsense, "10.0.0.1,fd00::1", "10.0.0.1,10.0.0.2", "10.0.0.1,::", "10.0.0.1,nonsense"]
  --node-labels: [a=b, "", "a=,node.kubernetes.io/b=c", node-role.kubernetes.io/a=b, a=b-, A/b=c]
  --pod-infra-container-image: [pause, "", "Not:An:Image"]
  --register-schedulable: *bool
  --root-dir: [/var/lib/kubelet2, ""]
  --runtime-cgroups: *cgroup
  --storage-driver-buffer-duration: *duration
  --storage-driver-db: *text
  --storage-driver-host: ["localhost:8086", ""]
  --storage-driver-password: *text
  --storage-driver-secure: [false, true, "yes"]
  --storage-driver-table: *text
  --storage-driver-user: *text
  --windows-priorityclass: [NORMAL_PRIORITY_CLASS]
  --windows-service: [false]

# Settings that a rule ties together, by their first names above. A name with a capital
# is a feature gate, and one with =VALUE always has that value.
related:
- [imageGCHighThresholdPercent, imageGCLowThresholdPercent]
- [imageMaximumGCAge, imageMinimumGCAge, ImageMaximumGCAge]
- [maxParallelImagePulls, serializeImagePulls]
- [shutdownGracePeriod, shutdownGracePeriodCriticalPods, GracefulNodeShutdown]
- [shutdownGracePeriodByPodPriority, shutdownGracePeriod, GracefulNodeShutdownBasedOnPodPriority, GracefulNodeShutdown]
- [evictionSoft, evictionSoftGracePeriod]
- [enforceNodeAllocatable, cgroupsPerQOS]
- [enforceNodeAllocatable, kubeReservedCgroup=/runtime.slice, systemReservedCgroup]
- [reservedSystemCPUs, kubeReservedCgroup, systemReservedCgroup]
- [systemCgroups, cgroupRoot]
- [cpuManagerPolicy=static, kubeReserved, systemReserved, reservedSystemCPUs]
- [cpuManagerPolicy=static, reservedSystemCPUs=0, cpuManagerPolicyOptions, CPUManagerPolicyAlphaOptions=true, topologyManagerPolicy]
- [cpuManagerPolicy=static, reservedSystemCPUs=0, cpuManagerPolicyOptions, CPUManagerPolicyBetaOptions, CPUManagerPolicyOptions, AllAlpha]
- [cpuManagerPolicy=static, reservedSystemCPUs=0, cpuManagerReconcilePeriod]
- [topologyManagerPolicy, topologyManagerPolicyOptions, TopologyManagerPolicyBetaOptions, TopologyManagerPolicyOptions]
- [memoryManagerPolicy=Static, reservedMemory, kubeReserved, --experimental-allocatable-ignore-eviction]
- [memoryManagerPolicy=Static, reservedMemory, evictionHard, mergeDefaultEvictionSettings]
- [memoryManagerPolicy, --reserved-memory, systemReserved, MemoryManager]
- [cpuCFSQuotaPeriod, CustomCPUCFSQuotaPeriod, AllAlpha]
- [crashLoopBackOff.maxContainerRestartPeriod, KubeletCrashLoopBackOffMax=true]
- [KubeletEnsureSecretPulledImages=true, imagePullCredentialsVerificationPolicy, preloadedImagesVerificationAllowlist]
- [KubeletEnsureSecretPulledImages=true, imagePullCredentialsVerificationPolicy=NeverVerifyAllowlistedImages, preloadedImagesVerificationAllowlist]
- [enableSystemLogQuery, enableSystemLogHandler, NodeLogQuery, AllBeta]
- [serverTLSBootstrap, RotateKubeletServerCertificate, AllBeta]
- [memorySwap.swapBehavior, NodeSwap]
- [memoryThrottlingFactor, MemoryQoS]
- [qosReserved, QOSReserved]
- [tracing.endpoint, tracing.samplingRatePerMillion, KubeletTracing]
- [logging.format, logging.vmodule, LoggingBetaOptions]
- [logging.format, --vmodule, logging.verbosity]
- [logging.options.json.splitStream, logging.options.json.infoBufferSize, logging.options.text.splitStream, LoggingAlphaOptions]
- [kubeAPIQPS, kubeAPIBurst]
- [eventRecordQPS, eventBurst]
- [registryPullQPS, registryBurst]
- [tlsCertFile, tlsPrivateKeyFile, enableServer, serverTLSBootstrap]
- [tlsCipherSuites, tlsMinVersion]
- [staticPodPath, fileCheckFrequency]
- [staticPodURL, httpCheckFrequency]
- [--exit-on-lock-contention, --lock-file]
- [--node-ip, --cloud-provider]
- [maxPods, UserNamespacesSupport, userNamespaces.idsPerPod]
