package boot

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/userdataserver/userdata-server/e2e/internal/expect"
	"github.com/userdataserver/userdata-server/e2e/internal/harness"
)

func TestIgnitionGivesKubeletTheInstancesIdentity(t *testing.T) {
	const providerID = "--provider-id=aws:///eu-west-1b/i-0123456789abcdef0"
	for name, c := range map[string]struct {
		request string
		want    []string
	}{
		"an external cloud provider": {"kubeletFlags: [--cloud-provider=external]", []string{
			"--cloud-provider=external", "--hostname-override=ip-192-0-2-7.eu-west-1.compute.internal", providerID, "--node-ip=192.0.2.7", "--cloud-provider=external",
		}},
		"karpenter": {"launcher: karpenter", []string{providerID, "--register-with-taints=karpenter.sh/unregistered:NoExecute"}},
	} {
		t.Run(name, func(t *testing.T) {
			m := newFlatcar(t)
			m.Boot(harness.Render(t, "ignition", c.request))
			flags := slices.DeleteFunc(m.KubeletCommand().Args[1:], func(flag string) bool { return strings.Contains(flag, "config=") })
			expect.Equal(t, "kubelet's flags", flags, c.want)
		})
	}
}

// A mirror serves scripts in place of the programs, which can't be had here.
func TestIgnitionInstallsWhatEKSNeeds(t *testing.T) {
	remote, request := harness.Remote{}, "bootstrapToken: ''\nignition:\n"
	programs := map[string]string{"awsIAMAuthenticator": "aws-iam-authenticator", "ecrCredentialProvider": "ecr-credential-provider", "kubectl": "kubectl"}
	for field, program := range programs {
		url := "https://files.test/" + program
		remote[url] = "#!/bin/sh\necho " + program
		request += fmt.Sprintf("  %s: {url: %q, sha256: '%x'}\n", field, url, sha256.Sum256([]byte(remote[url])))
	}
	userdata := harness.Render(t, "ignition", request)

	t.Run("intact", func(t *testing.T) {
		m := newFlatcar(t)
		m.Serve(remote)
		m.Boot(userdata)
		kubelet := m.KubeletCommand()
		expect.Contains(t, "kubelet's flags", strings.Join(kubelet.Args, " "), "--image-credential-provider-bin-dir=/opt/bin")
		for _, program := range programs {
			found := m.Exec(harness.Command{Args: []string{"/usr/bin/env", program}, Env: kubelet.Env})
			expect.Equal(t, "what kubelet's PATH leads to", found.Must(t), program+"\n")
		}
	})
	for _, program := range programs {
		t.Run("altered "+program, func(t *testing.T) {
			m := newFlatcar(t)
			altered := harness.Remote{}
			for url, body := range remote {
				altered[url] = strings.Replace(body, program, "something else", 1)
			}
			m.Serve(altered)
			result := m.Provision(userdata)
			expect.Equal(t, "Ignition went on", result.OK(), false)
			expect.Contains(t, "Ignition's log", result.Stdout+result.Stderr, "hash verification failed")
		})
	}
}

func TestIgnitionReplacesAFileOfTheImage(t *testing.T) {
	t.Parallel()
	const path = "/etc/containerd/config.toml"
	m := harness.NewMachine(t, harness.FedoraCoreOS)
	m.WriteFile(path, "# the image's", 0o644)
	m.Provision(harness.Render(t, "ignition", `customUserData: |
  variant: fcos
  version: 1.5.0
  storage: {files: [{path: `+path+`, contents: {inline: version = 2}}]}`)).Must(t)
	expect.Equal(t, path, m.ReadFile(path), "version = 2")
}
