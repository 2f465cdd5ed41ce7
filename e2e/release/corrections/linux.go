package corrections

import "strings"

const perBootPart = `customUserData: "Content-Type: text/x-shellscript-per-boot\n\n#!/bin/bash\ncat /etc/a\n"`

var _ = register(
	Correction{
		Reason:   "A per-once, per-boot or per-instance script ran before files and registries were written.",
		Effect:   BytesChange,
		Families: []string{"eks", "nodeadm"},
		Covers: func(r Request) bool {
			return strings.Contains(r.Released, "text/x-shellscript-per-") && r.Has("files", "registries", "proxy", "trustedCAs")
		},
		Examples: []string{"files: [{path: /etc/a, content: b}]\n" + perBootPart},
	},
	Correction{
		Reason:   "bootstrap.sh's own flags hid logging.verbosity and containerRuntimeEndpoint in the config file.",
		Effect:   BytesChange,
		Families: []string{"eks"},
		Covers: func(r Request) bool {
			return r.Has("kubeletConfig.logging.verbosity", "kubeletConfig.containerRuntimeEndpoint")
		},
		Examples: []string{"kubeletConfig: {logging: {verbosity: 5}}", "kubeletConfig: {containerRuntimeEndpoint: 'unix:///run/other.sock'}"},
	},
	Correction{
		Reason:   "Amazon Linux 2's cloud-init ran a cloud-config or boothook that was typed as a script, and failed.",
		Effect:   BytesChange,
		Families: []string{"eks"},
		Examples: []string{`customUserData: "Content-Type: text/x-shellscript\n\n#cloud-config\nruncmd: [a]\n"`},
	},
	Correction{
		Reason:   "Custom data in base64 twice over was run as a script of one long word.",
		Effect:   BytesChange,
		Families: []string{"eks", "nodeadm"},
		Examples: []string{"customUserData: SXlFdlltbHVMMkpoYzJnS1pXTm9ieUJ2Ym1VZ2RIZHZJSFJvY21WbElHWnZkWElnWm1sMlpTQnphWGdL"},
	},
	Correction{
		Reason:   "A file at a path where the node has a folder, under one of our files, or in /proc or /sys stopped the set-up.",
		Effect:   NowRefused,
		Families: []string{"eks", "nodeadm"},
		Examples: []string{
			"files: [{path: /etc/kubernetes, content: a}]",
			"files: [{path: /proc/sys/vm/swappiness, content: '1'}]",
			"registries: [{name: a, mirrors: ['https://m']}]\nfiles: [{path: /etc/containerd/certs.d/a/hosts.toml/b, content: a}]",
		},
	},
	Correction{
		Reason:   "containerd doesn't start with a config that is not TOML.",
		Effect:   NowRefused,
		Families: []string{"eks"},
		Examples: []string{"files: [{path: /etc/eks/containerd/containerd-config.toml, content: '[[['}]"},
	},
	Correction{
		Reason:   "Valid bash was taken for another format or for giving a label that it only mentions, and a part with no blank line after its header was refused though cloud-init reads it.",
		Effect:   NowAccepted,
		Families: []string{"eks", "nodeadm"},
		Examples: []string{
			"preBootstrap: [settings=/etc/x]",
			"preBootstrap: [logger --node-labels=k8s.io/a=b]",
			`customUserData: "Content-Type: text/x-shellscript\n#!/bin/bash\necho hi\n"`,
		},
	},
)
