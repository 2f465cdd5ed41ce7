package corrections

var _ = register(
	Correction{
		Reason:   "Bootstrap starts the services in the background, and their restart with the proxy and postBootstrap didn't wait for them.",
		Effect:   BytesChange,
		Families: []string{"windows"},
		Covers:   func(r Request) bool { return r.Has("proxy.httpProxy", "proxy.httpsProxy", "postBootstrap") },
		Examples: []string{`postBootstrap: [dir]`, `proxy: {httpsProxy: "http://proxy.example.com:3128"}`},
	},
	Correction{
		Reason:   "kubelet exits with --enforce-node-allocatable beside the --cgroups-per-qos=false of bootstrap.",
		Effect:   NowRefused,
		Families: []string{"windows"},
		Examples: []string{`kubeletConfig: {enforceNodeAllocatable: [pods]}`, `kubeletFlags: [--enforce-node-allocatable=pods]`},
	},
	Correction{
		Reason:   "A label that a script only prints is not given to kubelet.",
		Effect:   NowAccepted,
		Families: []string{"windows"},
		Examples: []string{`customUserData: Write-Host '--node-labels=node-role.kubernetes.io/edge='`},
	},
)
