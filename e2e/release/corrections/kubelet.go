package corrections

var _ = register(Correction{
	Reason:   "Kubelet exits on a feature gate or a flag that its version lacks, on a locked gate, and on a gate without one that it needs.",
	Effect:   NowRefused,
	Families: []string{"nodeadm", "ignition"},
	Examples: []string{
		`{kubernetesVersion: "1.32", kubeletConfig: {featureGates: {MutableCSINodeAllocatableCount: true}}}`,
		`{kubernetesVersion: "1.33", kubeletConfig: {featureGates: {NoSuchGate: true}}}`,
		`{kubernetesVersion: "1.34", kubeletConfig: {featureGates: {SidecarContainers: false}}}`,
		`{kubernetesVersion: "1.35", kubeletConfig: {featureGates: {ClusterTrustBundleProjection: true}}}`,
		`{kubernetesVersion: "1.30", kubeletFlags: [--fail-cgroupv1=false]}`,
		`{kubernetesVersion: "1.37", kubeletFlags: [--containerd=/run/containerd/containerd.sock]}`,
		`{kubernetesVersion: "1.36", kubeletFlags: [--no-such-flag=1]}`,
		`kubeletFlags: [--windows-service]`,
	},
}, Correction{
	Reason:   "Kubelet exits on these values, or on their combination with its own defaults or the image's.",
	Effect:   NowRefused,
	Families: []string{"nodeadm", "ignition"},
	Examples: []string{
		`kubeletConfig: {cgroupsPerQOS: false}`,
		`kubeletConfig: {featureGates: {KubeletCrashLoopBackOffMax: true}, crashLoopBackOff: {maxContainerRestartPeriod: 10m}}`,
		`kubeletConfig: {memoryManagerPolicy: Static, kubeReserved: {memory: 1Gi}, reservedMemory: [{numaNode: 0, limits: {memory: 1Gi}}]}`,
		`kubeletConfig: {tlsCipherSuites: [TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384]}`,
		`kubeletConfig: {cpuManagerPolicy: static, reservedSystemCPUs: "0", cpuManagerPolicyOptions: {full-cpus-only: "true"}}`,
		`kubeletConfig: {allowedUnsafeSysctls: [kernel.hostname]}`,
		`kubeletConfig: {syncFrequency: -1s}`,
		`kubeletFlags: [--max-pods=1e2]`,
		`kubeletFlags: [--port=0]`,
		`kubeletFlags: ["--node-ip=10.0.0.1,10.0.0.2"]`,
	},
}, Correction{
	Reason:   "Of a flag and its field with different values, the field was silently lost. The other flags were refused for this already.",
	Effect:   NowRefused,
	Families: []string{"nodeadm", "ignition"},
	Examples: []string{`{kubeletFlags: [--log-flush-frequency=1s], kubeletConfig: {logging: {flushFrequency: 2s}}}`},
}, Correction{
	Reason:   "Kubelet starts with these, on the version that is given or on some that are in use.",
	Effect:   NowAccepted,
	Families: []string{"nodeadm", "ignition"},
	Examples: []string{
		`{kubernetesVersion: "1.34", kubeletConfig: {imageMinimumGCAge: -1s}}`,
		`kubeletConfig: {healthzBindAddress: localhost}`,
		`kubeletFlags: [--tls-min-version=]`,
		`kubeletFlags: [--cluster-dns=10.0.0.10, --cluster-dns=10.0.0.11]`,
	},
}, Correction{
	Reason:   "With no version this was judged by the shutdown periods that nodeadm sets only from 1.34 on. It is now a warning.",
	Effect:   NowAccepted,
	Families: []string{"nodeadm"},
	Examples: []string{`kubeletConfig: {shutdownGracePeriod: 20s}`},
}, Correction{
	Reason:   "Kubelet takes one CPU policy option for each flag, and read the rest of our list as the first one's value.",
	Effect:   BytesChange,
	Families: []string{"windows"},
	Examples: []string{
		`kubeletConfig: {cpuManagerPolicy: static, kubeReserved: {cpu: 1}, cpuManagerPolicyOptions: {full-pcpus-only: "true", strict-cpu-reservation: "true"}}`,
	},
})
