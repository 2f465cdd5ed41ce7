# Every KubeletConfiguration field that has a flag. As far as the sandbox allows,
# each value differs from the default and from the others, so that a flag which
# sets the wrong field shows.
address: 127.0.0.1
allowedUnsafeSysctls: [kernel.msg*, net.core.somaxconn]
authentication:
  anonymous: {enabled: true}
  webhook: {enabled: false, cacheTTL: 11s}
  x509: {clientCAFile: set by the test}
authorization:
  mode: AlwaysAllow
  webhook: {cacheAuthorizedTTL: 12s, cacheUnauthorizedTTL: 13s}
cgroupDriver: systemd
cgroupRoot: /root.slice
cgroupsPerQOS: false
clusterDNS: [10.100.0.53]
clusterDomain: cluster.example
containerLogMaxFiles: 7
containerLogMaxSize: 3Mi
containerRuntimeEndpoint: /run/runtime.sock
contentType: application/json
cpuCFSQuota: false
cpuCFSQuotaPeriod: 50ms
cpuManagerPolicy: static
cpuManagerPolicyOptions: {full-pcpus-only: "true"}
cpuManagerReconcilePeriod: 14s
enableContentionProfiling: true
enableControllerAttachDetach: false
enableDebuggingHandlers: false
enableServer: false
enforceNodeAllocatable: []
eventBurst: 21
eventRecordQPS: 22
evictionHard: {memory.available: 1%, nodefs.available: 2Mi}
evictionMaxPodGracePeriod: 23
evictionMinimumReclaim: {memory.available: 3Mi}
evictionPressureTransitionPeriod: 15s
evictionSoft: {memory.available: 4%}
evictionSoftGracePeriod: {memory.available: 16s}
failCgroupV1: false
failSwapOn: false
featureGates: {CustomCPUCFSQuotaPeriod: true, QOSReserved: true}
fileCheckFrequency: 17s
hairpinMode: hairpin-veth
healthzBindAddress: 127.0.0.2
healthzPort: 10301
httpCheckFrequency: 18s
imageGCHighThresholdPercent: 71
imageGCLowThresholdPercent: 61
imageMinimumGCAge: 19s
imageServiceEndpoint: /run/images.sock
kernelMemcgNotification: true
kubeAPIBurst: 24
kubeAPIQPS: 25
kubeReserved: {cpu: 26m, memory: 5Mi}
kubeReservedCgroup: ""
kubeletCgroups: /kubelet.slice
localStorageCapacityIsolation: false
logging: {format: text, verbosity: 5}
makeIPTablesUtilChains: false
maxOpenFiles: 2000000
maxPods: 27
memoryManagerPolicy: None
nodeStatusMaxImages: 28
nodeStatusUpdateFrequency: 21s
oomScoreAdj: 0
podCIDR: 10.1.0.0/24
podPidsLimit: 4096
podsPerCore: 29
port: 10302
protectKernelDefaults: true
providerID: aws:///zone/instance
qosReserved: {memory: 50%}
readOnlyPort: 10303
registerNode: false
registryBurst: 31
registryPullQPS: 32
reservedSystemCPUs: "0"
resolvConf: /etc/other-resolv.conf
rotateCertificates: true
runOnce: false
runtimeRequestTimeout: 22s
seccompDefault: true
serializeImagePulls: false
serverTLSBootstrap: true
staticPodPath: /etc/pods
staticPodURL: http://127.0.0.1:1/pods
streamingConnectionIdleTimeout: 23s
syncFrequency: 24s
systemCgroups: /other.slice
systemReserved: {cpu: 33m, pid: "34"}
systemReservedCgroup: ""
tlsCertFile: /etc/kubelet.crt
tlsCipherSuites: [TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256, TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305]
tlsMinVersion: VersionTLS12
tlsPrivateKeyFile: /etc/kubelet.key
topologyManagerPolicy: best-effort
topologyManagerPolicyOptions: {prefer-closest-numa-nodes: "true"}
topologyManagerScope: pod
volumePluginDir: /var/lib/volumes
volumeStatsAggPeriod: 25s
