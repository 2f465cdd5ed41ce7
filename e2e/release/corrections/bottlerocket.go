package corrections

var _ = register(
	Correction{
		Reason:   "Bottlerocket rejects all the userdata for one key, type, name or value outside its model, or newer than its release.",
		Effect:   NowRefused,
		Families: []string{"bottlerocket"},
		Examples: []string{
			"bottlerocket: {version: 1.54.0}\n" + `customUserData: "settings.host-containers.admin.enable = true"`,
			"bottlerocket: {version: 1.43.0}\n" + `customUserData: "settings.container-runtime.snapshotter = 'soci'"`,
			"bottlerocket: {version: 1.46.0}\n" + `kubeletConfig: {systemReserved: {pid: "1000"}}`,
			`customUserData: "settings.ntp.time-servers = 'time.example.com'"`,
			`customUserData: "settings.bootstrap-containers.my_setup.mode = 'once'"`,
			`customUserData: "settings.oci-defaults.resource-limits.max-open-files.soft-limit = 1"`,
			`kubeletConfig: {evictionHard: {nodefs.available: 100%}}`,
		},
	},
	Correction{
		Reason:   "Before Bottlerocket 1.56, containerd doesn't start with two entries for one registry.",
		Effect:   NowRefused,
		Families: []string{"bottlerocket"},
		Examples: []string{
			`registries: [{name: docker.io, username: u, password: p}, {name: registry-1.docker.io, username: v, password: q}]`,
			"bottlerocket: {version: 1.30.0}\n" + `customUserData: "settings.container-registry.mirrors = [{registry = 'a'}, {registry = 'a'}]"`,
		},
	},
	Correction{
		Reason:   "Before Bottlerocket 1.56, logins for docker.io and registry-1.docker.io are one table twice, and containerd doesn't start.",
		Effect:   BytesChange,
		Families: []string{"bottlerocket"},
		Examples: []string{`registries: [{name: docker.io, mirrors: ["https://registry-1.docker.io"], username: u, password: p}]`},
	},
	Correction{
		Reason:   "Bottlerocket has these settings.",
		Effect:   NowAccepted,
		Families: []string{"bottlerocket"},
		Examples: []string{
			`kubeletConfig: {memorySwap: {swapBehavior: LimitedSwap}}`,
			`kubeletConfig: {topologyManagerPolicy: restricted, topologyManagerPolicyOptions: {prefer-closest-numa-nodes: "true"}}`,
			"bottlerocket: {version: 1.14.0}\n" + `customUserData: "settings.kubernetes.standalone-mode = false"`,
		},
	},
)
