package main

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	butane "github.com/coreos/butane/config"
	"github.com/coreos/butane/config/common"
	"go.yaml.in/yaml/v3"
)

type object = map[string]any

const kubeletUnit = `[Unit]
Wants=network-online.target containerd.service
After=network-online.target containerd.service

[Service]
ExecStart=/usr/bin/env kubelet --config=/etc/kubernetes/kubelet.json --kubeconfig=/etc/kubernetes/kubelet.conf \
  --bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf --node-labels=%s --register-with-taints=%s
Restart=always

[Install]
WantedBy=multi-user.target
`

const kubeconfig = `apiVersion: v1
kind: Config
clusters: [{name: %[1]q, cluster: {server: %[2]q, certificate-authority: /etc/kubernetes/pki/ca.crt}}]
users: [{name: kubelet, user: {token: %[3]q}}]
contexts: [{name: kubelet, context: {cluster: %[1]q, user: kubelet}}]
current-context: kubelet
`

// renderIgnition adds the least that joins a node to the custom Butane, and
// translates the whole once.
func renderIgnition(req *request) (string, error) {
	config := object{"variant": "flatcar", "version": "1.1.0"}
	if err := yaml.Unmarshal([]byte(req.CustomUserData), &config); err != nil {
		return "", err
	}
	ca, err := base64.StdEncoding.DecodeString(req.CABundle)
	if err != nil {
		return "", err
	}
	kubeletConfig, err := json.Marshal(req.KubeletConfig)
	if err != nil {
		return "", err
	}
	addFile := func(path, text string) {
		add(config, "storage", "files", object{"path": path, "mode": 0o600, "contents": object{"inline": text}})
	}
	addFile("/etc/kubernetes/pki/ca.crt", string(ca))
	addFile("/etc/kubernetes/kubelet.json", string(kubeletConfig))
	addFile("/etc/kubernetes/bootstrap-kubelet.conf", fmt.Sprintf(kubeconfig, req.ClusterName, req.ClusterEndpoint, req.BootstrapToken))
	add(config, "systemd", "units", object{"name": "kubelet.service", "enabled": true, "contents": unitFor(req)})

	source, err := yaml.Marshal(config)
	if err != nil {
		return "", err
	}
	ignition, _, err := butane.TranslateBytes(source, common.TranslateBytesOptions{})
	return base64.StdEncoding.EncodeToString(ignition), err
}

func unitFor(req *request) string {
	var labels, taints []string
	for _, key := range slices.Sorted(maps.Keys(req.Labels)) {
		labels = append(labels, key+"="+req.Labels[key])
	}
	for _, taint := range req.Taints {
		taints = append(taints, taint.ToString())
	}
	return fmt.Sprintf(kubeletUnit, strings.Join(labels, ","), strings.Join(taints, ","))
}

func add(config object, section, list string, item object) {
	parent, ok := config[section].(object)
	if !ok {
		parent = object{}
		config[section] = parent
	}
	items, _ := parent[list].([]any)
	parent[list] = append(items, item)
}
