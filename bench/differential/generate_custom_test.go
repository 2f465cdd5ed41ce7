package differential

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"go.yaml.in/yaml/v3"
)

type object = map[string]any

func (g *generator) customData() string {
	switch {
	case g.family == bottlerocket:
		return g.bottlerocketSettings()
	case g.family == windows:
		return g.lines(powerShellLines)
	case g.oneIn(2):
		return g.multipart()
	case g.family == nodeadm && g.oneIn(2):
		return g.nodeConfig()
	case g.family == eks && g.oneIn(4):
		return g.cloudConfig()
	default:
		return g.script()
	}
}

var (
	shellLines = []string{
		`echo "it's $HOME" > /tmp/a`, "cat <<'END' >/etc/motd\n100% `up` \\n\nEND", "sysctl -w vm.max_map_count=262144",
		"for d in a b; do\n\tmkdir -p \"/mnt/$d\"\ndone", "", "# -- a comment: with {{ braces }}", "echo trailing blanks  ",
	}
	powerShellLines = []string{
		`Write-Host "it's $env:COMPUTERNAME"`, `New-Item -ItemType Directory -Path C:\cache | Out-Null`, "if (1 -lt 2) {\n  & cmd /c 'echo a & echo b'\n}",
		"$text = @'\nhere $string\n'@", "# a <comment> & more", "Set-TimeZone -Id 'UTC' `\n  -PassThru",
	}
)

func (g *generator) lines(choices []string) string {
	text := "echo " + g.name() + "\n"
	for range g.IntN(5) {
		text += pick(g, choices...) + "\n"
	}
	return text
}

// script opens with lines that aren't YAML, or Karpenter could take it for a NodeConfig.
func (g *generator) script() string {
	return pick(g, "#!/bin/bash", "#!/bin/sh -e", "#!/usr/bin/env bash") + "\nset -u\n" + g.lines(shellLines)
}

func asYAML(value any) string {
	text, err := yaml.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}

func (g *generator) cloudConfig() string {
	config := object{"write_files": []object{{"path": "/etc/" + g.name(), "content": g.lines(shellLines)}}}
	if g.oneIn(2) {
		config["runcmd"] = []string{"echo " + g.name()}
	}
	return "#cloud-config\n" + asYAML(config)
}

func (g *generator) multipart() string {
	var parts []string
	add := func(headers, body string) { parts = append(parts, "Content-Type: "+headers+"\n\n"+body) }
	for i := range 1 + g.IntN(3) {
		headers := typeScript + pick(g, "", `; charset="us-ascii"`)
		if g.family == eks && g.oneIn(5) {
			headers += fmt.Sprintf("\nContent-Disposition: attachment; filename=\"%s-%d.sh\"", pick(g, "00", "setup", "zzz"), i)
		}
		add(headers, g.script())
	}
	if g.oneIn(3) {
		add(typeCloudConfig, g.cloudConfig())
	}
	if g.oneIn(4) {
		add(typeBoothook, "#cloud-boothook\n"+g.script())
	}
	if g.family == nodeadm {
		for range g.IntN(3) {
			add(typeNodeConfig, g.nodeConfig())
		}
	}
	g.Shuffle(len(parts), func(i, j int) { parts[i], parts[j] = parts[j], parts[i] })
	text := mimeOf(pick(g, "//", "BOUNDARY", "==MYBOUNDARY==", "==userdata=="), parts...)
	if g.oneIn(8) {
		return strings.ReplaceAll(text, "\n", "\r\n")
	}
	return text
}

func mimeOf(boundary string, parts ...string) string {
	delimiter := "\n--" + boundary
	return fmt.Sprintf("MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=%q\n%s\n%s%[2]s--\n", boundary, delimiter, strings.Join(parts, delimiter+"\n"))
}

func (g *generator) nodeConfig() string {
	config, flags := object{}, []string{}
	if g.oneIn(2) {
		config["registryPullQPS"], config["shutdownGracePeriod"] = g.IntN(50), fmt.Sprint(31+g.IntN(300), "s")
	}
	if g.oneIn(3) {
		config["maxPods"], config["kubeReserved"], config["evictionHard"] = 1+g.IntN(250), g.reservations(), g.thresholds()
	}
	if labels := g.labels(3); len(labels) > 0 {
		var pairs []string
		for _, key := range slices.Sorted(maps.Keys(labels)) {
			pairs = append(pairs, key+"="+labels[key])
		}
		flags = append(flags, "--node-labels="+strings.Join(pairs, ","))
	}
	if g.oneIn(8) {
		flags, g.customMaxPodsFlag = append(flags, fmt.Sprint("--max-pods=", 1+g.IntN(250)), "--v=2"), true
	}
	if taints := g.taints(2); len(taints) > 0 && g.customTaints == nil && g.oneIn(3) {
		var spelled []string
		var listed []object
		for _, taint := range taints {
			spelled, listed = append(spelled, taint.ToString()), append(listed, object{"key": taint.Key, "value": taint.Value, "effect": taint.Effect})
		}
		if g.customTaints = taints; g.oneIn(2) {
			config["registerWithTaints"] = listed
		} else {
			flags = append(flags, "--register-with-taints="+strings.Join(spelled, ","))
		}
	}
	spec := object{"kubelet": object{"config": config, "flags": flags}}
	if g.oneIn(4) {
		spec["containerd"] = object{"config": "[plugins.\"io.containerd.grpc.v1.cri\".containerd]\ndiscard_unpacked_layers = false\n"}
	}
	if g.oneIn(6) {
		spec["instance"] = object{"localStorage": object{"strategy": "Mount"}}
	}
	if g.oneIn(6) {
		spec["cluster"] = object{"name": "another-cluster"}
	}
	return asYAML(object{"apiVersion": "node.eks.aws/v1alpha1", "kind": "NodeConfig", "spec": spec})
}

func (g *generator) bottlerocketSettings() string {
	kubernetes := object{"node-labels": g.labels(3)}
	if g.oneIn(2) {
		kubernetes["registry-qps"], kubernetes["shutdown-grace-period"] = g.IntN(50), fmt.Sprint(1+g.IntN(300), "s")
		kubernetes["allowed-unsafe-sysctls"] = []string{"net.core.somaxconn", "net.ipv4.*"}
	}
	if g.oneIn(4) {
		kubernetes["max-pods"], kubernetes["cluster-name"] = 1+g.IntN(250), "another-cluster"
	}
	if g.oneIn(5) {
		g.customTaints = g.taints(2)
		taints := map[string][]string{}
		for _, taint := range g.customTaints {
			taints[taint.Key] = append(taints[taint.Key], taint.Value+":"+string(taint.Effect))
		}
		kubernetes["node-taints"] = taints
	}
	if g.oneIn(4) {
		for table, entries := range map[string]map[string]string{"kube-reserved": g.reservations(), "eviction-hard": g.thresholds()} {
			for key, value := range entries {
				kubernetes[table], g.customMapEntries["settings/kubernetes/"+table+"/"+key] = entries, value
			}
		}
	}
	if g.oneIn(10) {
		key, value := "hostname-override", fmt.Sprint("node-", g.IntN(100))
		kubernetes[key], g.customNewerKeys["settings/kubernetes/"+key] = value, value
	}
	all := object{"kubernetes": kubernetes}
	if g.oneIn(2) {
		all["motd"] = g.lines(shellLines)
		all["kernel"] = object{"sysctl": object{"vm.max_map_count": fmt.Sprint(g.IntN(1 << 20))}}
		all["host-containers"] = object{"admin": object{"enabled": g.oneIn(2)}}
	}
	if g.oneIn(5) {
		all["bootstrap-commands"] = object{"100-motd": object{"commands": [][]string{{"apiclient", "set", "motd=hi"}}, "mode": "once", "essential": false}}
		all["container-registry"] = object{"mirrors": []object{{"registry": "docker.io", "endpoint": []string{"https://mirror.example.com"}}}}
	}
	text, err := toml.Marshal(object{"settings": all})
	if err != nil {
		panic(err)
	}
	return string(text)
}
