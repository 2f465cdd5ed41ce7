package render_test

import (
	"strings"
	"testing"
)

const (
	knownRelease = "bottlerocket: {version: 1.54.0}\n"
	newerRelease = "bottlerocket: {version: 1.999.0}\n"
)

// everySetting has each table of Bottlerocket 1.60, in each of its forms.
var everySetting = `
[settings]
motd = "hello\nthere"
autoscaling.should-wait = true
aws = {config = "W2RlZmF1bHRdCg==", credentials = "", profile = "default", region = "eu-west-1"}
boot = {reboot-to-reconcile = true, kernel = {"usbcore.quirks" = ["0781:5580:bk"]}, init-parameters = {splash = []}}
bootstrap-commands.100-motd = {commands = [["apiclient", "set", "motd=hi"]], mode = "once", essential = false}
bootstrap-containers.setup = {mode = "always", user-data = "ZWNobyBoaQo=", command = ["sh"], essential = true}
cloudformation = {should-signal = true, stack-name = "nodes", logical-resource-id = "Group"}
container-registry.mirrors = {"docker.io" = ["mirror.example.com:5000", "https://[fd00::1]/v2"], "*" = []}
container-registry.creds = [{registry = "a.example.com", username = "u", password = "p"}, {registry = "b.example.com", auth = "dTpw", identitytoken = "t"}]
container-runtime = {snapshotter = "soci", concurrent-layer-fetch-buffer = "8MiB", max-concurrent-unpacks = 2, max-container-log-line-size = -1}
container-runtime-plugins.soci-snapshotter.parallel-pull-unpack = {concurrent-download-chunk-size = "unlimited", max-concurrent-downloads = -1}
dns = {name-servers = ["10.0.0.2", "fd00::2"], search-list = ["corp.example"]}
host-containers = {admin.enabled = true, own = {enabled = true, source = "public.ecr.aws/a/b@sha256:00", superpowered = false}}
image-verifier-plugins = {enabled = true, notation.trustpolicy = "e30=", own.trust-policy = "e30="}
kernel = {lockdown = "none", modules.ip_vs = {allowed = true, autoload = true}, sysctl = {"net/ipv4/ip_forward" = "1"}}
metrics = {send-metrics = false, metrics-url = "https://metrics.example.com", service-checks = ["kubelet"]}
network = {hostname = "a.example", hosts = [["10.0.0.1", ["b.example"]]], https-proxy = "1.2.3.4:8080", no-proxy = [".corp"]}
ntp = {time-servers = ["169.254.169.123", "2.amazon.pool.ntp.org"], options = ["iburst"]}
nvidia-container-runtime.visible-devices-as-volume-mounts = false
oci-defaults = {capabilities.sys-admin = true, resource-limits.max-locked-memory = {soft-limit = 1024, hard-limit = "unlimited"}}
oci-hooks.log4j-hotpatch-enabled = false
pki = {corp = {data = "` + b64("# Corp\n"+caPEM) + `", trusted = true}, removed.data = ""}
updates = {ignore-waves = true, seed = 7, version-lock = "v1.60.0", targets-base-url = "https://updates.example.com/"}

[settings.kubelet-device-plugins.nvidia]
device-list-strategy = ["cdi-cri", "volume-mounts"]
device-sharing-strategy = "mps"
mps.replicas = 4
mig.profile = {"a100.40gb" = "1g.5gb", "h100.80gb" = "4"}

[settings.kubernetes]
cloud-provider = ""
credential-providers.ecr-credential-provider = {enabled = true, image-patterns = ["*.dkr.ecr.*.amazonaws.com"], cache-duration = "12h", environment.A = "b"}
hostname-override-source = "instance-id"
memory-swap-behavior = "NoSwap"
node-ip = "10.0.0.7"
static-pods.own = {enabled = true, manifest = "e30="}
static-pods-enabled = true
system-reserved = {pid = "1000", memory = "1e9"}
topology-manager-policy-options.prefer-closest-numa-nodes = true
`

func TestBottlerocketTakesEveryValidSetting(t *testing.T) {
	runExamples(t, on("bottlerocket", []example{
		{name: "no release", custom: everySetting},
		{name: "the newest known", yaml: "bottlerocket: {version: 1.60.0}", custom: everySetting},
		{name: "a newer one", yaml: newerRelease, custom: everySetting + "container-runtime-endpoint = 'unix:///run/a.sock'\n[settings.kernel-x]", warnings: list("unknown-field customUserData: kernel-x")},
		{name: "swap", yaml: knownRelease + "kubeletConfig: {memorySwap: {swapBehavior: LimitedSwap}}", then: hasSettings("kubernetes.memory-swap-behavior", "LimitedSwap")},
		{name: "pids", yaml: "kubeletConfig: {kubeReserved: {pid: '1000'}}", then: hasSettings("kubernetes.kube-reserved.pid", "1000")},
		{
			name: "topology options", yaml: "kubernetesVersion: '1.35'\nkubeletConfig: {topologyManagerPolicy: restricted, topologyManagerPolicyOptions: {max-allowable-numa-nodes: 9, prefer-closest-numa-nodes: true}}",
			then: hasText("max-allowable-numa-nodes = 9\n", "prefer-closest-numa-nodes = true\n"),
		},
	}))
}

func TestBottlerocketJudgesAnUnknownKeyByRelease(t *testing.T) {
	for setting, hint := range map[string]string{
		"kernal.lockdown = 'none'":                            "kernel?",
		"ecs.cluster = 'a'":                                   "settings.ecs",
		"kubernetes.max-podz = 9":                             "max-pods?",
		"host-containers.admin.enable = true":                 "enabled?",
		"container-registry.mirrors = [{endpoints = ['a']}]":  "endpoint?",
		"oci-defaults.capabilities.sys_admin = true":          "sys-admin?",
		"kubelet-device-plugins.nvidia.time-slicing.copy = 2": "time-slicing.copy",
	} {
		custom, finding := "settings."+setting, list("unknown-field customUserData: "+hint)
		runExamples(t, on("bottlerocket", []example{
			{name: "known release", yaml: knownRelease, custom: custom, errors: finding},
			{name: "newer release", yaml: newerRelease, custom: custom, warnings: finding},
			{name: "no release", custom: custom, warnings: finding},
		}))
	}
}

func TestBottlerocketRefusesBadValues(t *testing.T) {
	for setting, want := range map[string]string{
		"ntp.time-servers = 'time.example.com'":                            "wrong-type: a list",
		"container-registry.mirrors = {registry = 'a', endpoint = ['b']}":  "wrong-type: [[settings.container-registry.mirrors]]",
		"container-registry.credentials = {registry = 'a'}":                "wrong-type: [[settings.container-registry.credentials]]",
		"boot.kernel-parameters.console = 'tty0'":                          "wrong-type: a list",
		"updates.seed = 2020-01-01":                                        "wrong-type: whole number",
		"kubernetes = 1":                                                   "wrong-type: a table",
		"kubernetes.node-taints.a.b = [':NoSchedule']":                     "wrong-type: needs quotes",
		"bootstrap-containers.my_setup = {source = 'a', mode = 'once'}":    "invalid: hyphens",
		"kubernetes.static-pods.'a.b'.enabled = true":                      "invalid: hyphens",
		"kernel.modules.'a b'.allowed = true":                              "invalid: underscores",
		"kernel.sysctl.'../a' = '1'":                                       "invalid: a sysctl",
		"bootstrap-commands.a = {mode = 'once', commands = [['sh', 'a']]}": "invalid: apiclient",
		"pki.corp = {trusted = true, data = 'MIHlMIGY'}":                   "invalid: PEM",
		`host-containers.admin.user-data = "e30=\n"`:                       "invalid: one line",
		"dns.name-servers = ['dns.example.com']":                           "invalid: IP address",
		"network.hostname = 'Node_1'":                                      "invalid: lower case",
		"network.hosts = [['10.0.0.1']]":                                   "invalid: a pair",
		"network.http-proxy = 'a'":                                         "unknown-field: https-proxy",
		"updates.version-lock = '1.46'":                                    "invalid: latest",
		"container-runtime.snapshotter = 'overlay'":                        "invalid: overlayfs or soci",
		"container-runtime.concurrent-download-chunk-size = '8 mb'":        "invalid: without spaces",
		"kubelet-device-plugins.nvidia.time-slicing.replicas = 1":          "invalid: from 2",
		"kubernetes.shutdown-grace-period = '30s2m'":                       "invalid: in that order",
		"kubernetes.bootstrap-token = 'secret'":                            "invalid: sixteen",
		"kubernetes.eviction-hard.memory.available = '5%'":                 "unsupported: in quotes",
		"oci-defaults.resource-limits.max-open-files.soft-limit = 1":       "required: hard-limit",
		"kubernetes.credential-providers.a.enabled = true":                 "required: image-patterns",
		"boot = {kernel = {a = []}, kernel-parameters = {b = []}}":         "duplicate: rename it",
	} {
		code, words, _ := strings.Cut(want, ": ")
		runExamples(t, on("bottlerocket", []example{{name: setting, custom: "settings." + setting, errors: list(code + " customUserData: " + words)}}))
	}
}

func TestBottlerocketKnowsEachSettingsFirstRelease(t *testing.T) {
	for _, c := range []struct{ setting, before, first string }{
		{"container-runtime.snapshotter = 'soci'", "1.43", "1.44"},
		{"container-runtime-plugins.soci-snapshotter.pull-mode = 'parallel-pull-unpack'", "1.43", "1.44"},
		{"kernel.modules.a.autoload = true", "1.15", "1.16"},
		{"kubelet-device-plugins.nvidia.device-sharing-strategy = 'mps'", "1.53", "1.54"},
		{"kubelet-device-plugins.nvidia.device-list-strategy = ['envvar']", "1.39", "1.40"},
		{"kubernetes.kube-reserved.pid = '100'", "1.49", "1.50"},
	} {
		runExamples(t, on("bottlerocket", []example{
			{name: "before", yaml: "bottlerocket: {version: " + c.before + ".0}", custom: "settings." + c.setting, errors: list("version customUserData: from " + c.first)},
			{name: "first", yaml: "bottlerocket: {version: " + c.first + ".0}", custom: "settings." + c.setting},
		}))
	}
}

func TestBottlerocketTakesLessThanKubelet(t *testing.T) {
	const older = "bottlerocket: {version: 1.46.0}\n"
	runExamples(t, on("bottlerocket", []example{
		{name: "pids", yaml: older + "kubeletConfig: {systemReserved: {pid: '1000'}, kubeReserved: {pid: '1000'}}", errors: list(
			"version kubeletConfig.systemReserved[pid]: 1.50", "version kubeletConfig.kubeReserved[pid]: 1.50")},
		{name: "a CPU option", yaml: older + "kubeletConfig: {cpuManagerPolicy: static, cpuManagerPolicyOptions: {strict-cpu-reservation: true}}", errors: list(
			"version kubeletConfig.cpuManagerPolicyOptions: 1.51")},
		{name: "all of the disk", yaml: "kubeletConfig: {evictionHard: {nodefs.available: 100%}}", errors: list("invalid kubeletConfig.evictionHard[nodefs.available]: under 100")},
		{name: "an exponent", yaml: "kubeletConfig: {kubeReserved: {memory: '1E9'}}", errors: list("invalid kubeletConfig.kubeReserved[memory]: a quantity")},
		{name: "microseconds", yaml: "kubeletConfig: {cpuManagerReconcilePeriod: 5us}", errors: list("invalid kubeletConfig.cpuManagerReconcilePeriod: h, m, s and ms")},
		{name: "one error for what both refuse", yaml: "kubeletConfig: {evictionHard: {nodefs.available: 150%}}", errors: list("invalid kubeletConfig.evictionHard[nodefs.available]")},
	}))
}

func TestBottlerocketSettingsThatDoNotWork(t *testing.T) {
	const (
		raid    = "instanceStorePolicy: RAID0"
		disks   = "[settings.bootstrap-commands.disks]\nmode = 'always'\ncommands = [['apiclient', 'ephemeral-storage', "
		hub     = "registries: [{name: docker.io, mirrors: ['https://registry-1.docker.io'], username: u, password: p}]\n"
		older   = "bottlerocket: {version: 1.30.0}\n"
		twice   = "settings.container-registry.credentials = [{registry = 'docker.io'}, {registry = 'registry-1.docker.io'}]"
		noImage = "settings.bootstrap-containers.a.mode = 'once'"
		noURL   = "settings.bootstrap-containers.a = {mode = 'once', source = '<my image>'}"
	)
	runExamples(t, on("bottlerocket", []example{
		{name: "disks twice", yaml: raid, custom: disks + "'init']]", warnings: list("conflict customUserData: instanceStorePolicy")},
		{name: "a folder bound twice", yaml: raid, custom: disks + "'bind', '--dirs', '/var/lib/kubelet']]", warnings: list("conflict customUserData")},
		{name: "another folder", yaml: raid, custom: disks + "'bind', '--dirs', '/var/lib/soci-snapshotter']]"},
		{name: "own disks", custom: disks + "'init']]"},
		{name: "Docker Hub twice", yaml: older + hub, then: hasSettings("container-registry.credentials", "map[auth:dTpw registry:docker.io]")},
		{name: "Docker Hub twice with hosts files", yaml: "bottlerocket: {version: 1.56.0}\n" + hub, then: hasText("registry = 'registry-1.docker.io'")},
		{name: "two logins for Docker Hub", yaml: "registries: [{name: docker.io, username: u, password: p}, {name: registry-1.docker.io, username: v, password: q}]", errors: list("conflict registries: keep one")},
		{
			name: "Docker Hub in custom data too", yaml: hub, custom: "settings.container-registry.credentials = [{registry = 'registry-1.docker.io', auth = 'djpx'}]",
			warnings: list("overridden registries"), then: hasSettings("container-registry.credentials", "map[auth:dTpw registry:docker.io]"),
		},
		{name: "a registry twice", yaml: older, custom: twice, errors: list("duplicate customUserData: docker.io")},
		{name: "a registry twice, on any release", custom: twice, warnings: list("duplicate customUserData: docker.io")},
		{name: "creds beside registries", yaml: hub, custom: "settings.container-registry.creds = [{registry = 'a'}]", errors: list("duplicate customUserData: rename it to credentials")},
		{name: "a quote in a password", custom: `settings.container-registry.credentials = [{registry = 'a', password = 'p"'}]`, warnings: list("invalid customUserData: registries option")},
		{name: "no default image yet", yaml: older, custom: noImage, warnings: list("version customUserData: source")},
		{name: "the default image", yaml: knownRelease, custom: noImage},
		{name: "no mode", custom: "settings.bootstrap-containers.a.source = 'a'\nsettings.bootstrap-commands.b.essential = true", warnings: list("ignored customUserData: line 1", "ignored customUserData: line 2")},
		{name: "a misspelt host container", custom: "settings.host-containers.admn.enabled = true", warnings: list("required customUserData: source")},
		{name: "not trusted", custom: "settings.pki.corp.data = '" + b64(caPEM) + "'", warnings: list("ignored customUserData: trusted = true")},
		{name: "a dropped key", yaml: knownRelease, custom: "settings.kubernetes.credential-providers.a = {enabled = true, image-patterns = [], cache_duration = '1h'}", warnings: list("unknown-field customUserData: cache-duration?")},
		{name: "the second of a list", custom: "[[settings.container-registry.mirrors]]\nendpoint = ['a']\n[[settings.container-registry.mirrors]]\nendpoint = 'b'", errors: list("wrong-type customUserData: line 4")},
		{name: "a stand-in URL", custom: noURL, warnings: list("invalid customUserData: a URL")},
		{name: "a stand-in URL for a release", yaml: knownRelease, custom: noURL, errors: list("invalid customUserData: a URL")},
		{name: "a value that a newer release may have", yaml: newerRelease, custom: "settings.container-runtime.snapshotter = 'erofs'", warnings: list("invalid customUserData: as of Bottlerocket 1.60")},
	}))
}
