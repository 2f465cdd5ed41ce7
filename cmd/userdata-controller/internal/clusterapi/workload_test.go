package clusterapi

import (
	"strings"
	"testing"
)

func TestKubeconfigCannotUseFilesOrPrograms(t *testing.T) {
	const kubeconfig = `
current-context: demo
contexts: [{name: demo, context: {cluster: demo, user: demo}}]
clusters: [{name: demo, cluster: {server: "https://127.0.0.1:9", certificate-authority: /etc/ca.crt}}]
users: [{name: demo, user: USER}]`
	for user, usable := range map[string]bool{
		`{token: inline}`: true,
		`{tokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token}`:    false,
		`{client-certificate: /etc/tls.crt, client-key: /etc/tls.key}`:        false,
		`{exec: {apiVersion: client.authentication.k8s.io/v1, command: env}}`: false,
	} {
		config, err := parseKubeconfig([]byte(strings.Replace(kubeconfig, "USER", user, 1)))
		must(t, err)
		if config.BearerTokenFile+config.CAFile+config.CertFile+config.KeyFile != "" || config.ExecProvider != nil {
			t.Errorf("%s gives %v", user, config)
		}
		if _, err := newWorkload(config); (err == nil) != usable {
			t.Errorf("%s: error %v", user, err)
		}
	}
}
