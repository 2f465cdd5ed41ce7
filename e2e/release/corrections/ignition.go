package corrections

import "strings"

var ignition = []string{"ignition"}

const flatcarButane = "customUserData: |\n  variant: flatcar\n  version: 1.1.0\n"

var _ = register(
	Correction{
		Reason:   "Steps ran again after a failure or a reboot, and containerd started before preBootstrap.",
		Effect:   BytesChange,
		Families: ignition,
		Covers:   func(r Request) bool { return r.Has("preBootstrap", "postBootstrap") },
	},
	Correction{
		Reason:   "BootstrapComplete was posted while kubelet crashed, or with no Node.",
		Effect:   BytesChange,
		Families: ignition,
		Covers:   func(r Request) bool { return r.Contains("ignition.reportProgress", "true") },
	},
	Correction{
		Reason:   "An IAM join didn't log in to ECR's dual-stack hosts. Only IPv6 clusters, and requests that name such a host, change.",
		Effect:   BytesChange,
		Families: ignition,
		Covers:   func(r Request) bool { return !r.Has("bootstrapToken") && r.Contains("clusterCIDR", ":") },
		Examples: []string{`registries: [{name: 111122223333.dkr-ecr.eu-west-1.on.aws, mirrors: ["https://cache.example.com"]}]`},
	},
	Correction{
		Reason:   "With a token and an external cloud provider, the node had neither a provider id nor its private DNS name.",
		Effect:   BytesChange,
		Families: ignition,
		Examples: []string{`{"bootstrapToken": "abcdef.0123456789abcdef", "kubeletFlags": ["--cloud-provider=external"]}`},
	},
	Correction{
		Reason:   "Custom data that replaced a file of the image without overwrite stopped the boot.",
		Effect:   BytesChange,
		Families: ignition,
		Examples: []string{flatcarButane + "  storage: {files: [{path: /etc/flatcar/update.conf, contents: {inline: GROUP=stable}}]}"},
	},
	Correction{
		Reason:   "Ignition stopped the boot at these files.",
		Effect:   NowRefused,
		Families: ignition,
		Examples: []string{
			"files: [{path: /etc/kubernetes, content: x}]",
			flatcarButane + "  storage: {files: [{path: /etc/a}, {path: /etc/a/b}]}",
			flatcarButane + "  storage: {files: [{path: /etc/motd, overwrite: false, contents: {inline: x}}]}",
			flatcarButane + "  storage: {files: [{path: /etc/a, contents: {inline: x, compression: gzip}}]}",
			flatcarButane + "  storage: {files: [{path: /etc/a, contents: {inline: x, verification: {hash: sha256-" + strings.Repeat("0", 64) + "}}}]}",
			flatcarButane + "  storage: {files: [{path: /usr/bin/a}], filesystems: [{device: /dev/sdb, format: ext4, path: /var/data}]}",
			flatcarButane + "  ignition: {config: {merge: [{source: 'data:,variant:%20flatcar'}]}}",
		},
	},
)
