package ignition

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/userdataserver/userdata-server/internal/base/httpurl"
	"github.com/userdataserver/userdata-server/internal/base/tree"
	"github.com/userdataserver/userdata-server/render/internal/family"
	"github.com/userdataserver/userdata-server/render/internal/host"
	"github.com/userdataserver/userdata-server/render/internal/kubelet"
	"github.com/userdataserver/userdata-server/render/internal/model"
	"github.com/userdataserver/userdata-server/render/internal/quote"
	"github.com/userdataserver/userdata-server/render/internal/report"
	"github.com/userdataserver/userdata-server/render/internal/tmpl"
	"github.com/userdataserver/userdata-server/render/internal/version"
	"github.com/userdataserver/userdata-server/render/node"
)

// The paths that templates/ignition names too.
const (
	caPath                  = "/etc/kubernetes/pki/ca.crt"
	configPath              = "/etc/kubernetes/kubelet.yaml"
	kubeconfigPath          = "/etc/kubernetes/kubelet.conf"
	bootstrapKubeconfigPath = "/etc/kubernetes/bootstrap-kubelet.conf"
	staticPodsPath          = "/etc/kubernetes/manifests"
	// systemd reads this one, and SELinux keeps it out of /etc/kubernetes.
	argumentsPath = "/etc/userdata-server/kubelet.env"
)

// oldestKubelet is the first that takes its runtime's socket from the config file.
const oldestKubelet kubelet.Minor = 27

var sockets = map[node.Runtime]string{
	node.Containerd: "unix:///run/containerd/containerd.sock",
	node.CRIO:       "unix:///var/run/crio/crio.sock",
}

// kubeconfig is what templates/ignition/kubeconfig.tmpl is filled from, quoted already.
type kubeconfig struct{ Server, Token, Cluster string }

var kubeconfigTemplate = tmpl.New[kubeconfig]("ignition/kubeconfig.tmpl")

var x509Authentication = tree.Map{"x509": tree.Map{"clientCAFile": caPath}}

func runtimeOf(m *model.Machine) node.Runtime {
	return cmp.Or(m.Options.ContainerRuntime, node.Containerd)
}

// Image says what our own config file sets, as these images have none.
func (Family) Image(r *report.Report, m *model.Machine) *kubelet.Platform {
	return &kubelet.Platform{Version: kubeletVersion(r, m), Defaults: kubeletDefaults(m), FlagBytes: quote.SystemdWord}
}

func kubeletDefaults(m *model.Machine) tree.Map {
	defaults := tree.Map{
		"apiVersion":               kubelet.APIVersion,
		"kind":                     kubelet.Kind,
		"authentication":           x509Authentication,
		"cgroupDriver":             "systemd",
		"clusterDomain":            "cluster.local",
		"containerRuntimeEndpoint": sockets[runtimeOf(m)],
		"resolvConf":               "/run/systemd/resolve/resolv.conf", // not the stub, which pods can't reach
		"staticPodPath":            staticPodsPath,
		"volumePluginDir":          "/var/lib/kubelet/volumeplugins", // the default is under the read-only /usr
	}
	if m.Token == "" {
		defaults["serverTLSBootstrap"] = true
	} else {
		defaults["rotateCertificates"] = true
	}
	return defaults
}

// addKubelet adds kubelet's binary and credentials, and the files that Write fills.
func (b *builder) addKubelet() {
	m := b.machine
	b.IAM, b.Runtime, b.IPv6, b.Cgroupfs = m.Token == "", runtimeOf(m), m.IPv6, m.CgroupDriver == "cgroupfs"
	if install, at := m.Options.Ignition.Kubelet, report.Field("ignition.kubelet"); install != nil {
		b.downloadKubelet(install, at)
	} else {
		b.Warnf(at, node.CodeImageRequirement, "stock Flatcar and Fedora CoreOS images have no kubelet; set ignition.kubelet.version, or use an image that has one")
	}
	credentials, credentialsPath := kubeconfig{Server: quote.YAML(m.Cluster.Endpoint), Cluster: quote.YAML(m.Cluster.Name)}, kubeconfigPath
	if b.IAM {
		b.Warnf(report.Field("bootstrapToken"), node.CodeImageRequirement,
			"without a token the node joins with its IAM role, as EKS needs: the image must carry aws-iam-authenticator, and ecr-credential-provider to pull from ECR")
	} else {
		credentials.Token, credentialsPath = quote.YAML(m.Token), bootstrapKubeconfigPath
	}
	if b.Runtime == node.CRIO {
		b.Warnf(report.Field("containerRuntime"), node.CodeImageRequirement, "stock images have no CRI-O; use an image with crio.service, or install it in customUserData")
	}
	b.generate(caPath, host.Public, m.Cluster.CA.PEM)
	b.generate(credentialsPath, host.Private, kubeconfigTemplate.Fill(credentials))
	b.generate(configPath, host.Public, "")
	b.generate(argumentsPath, host.Public, "")
}

func (p *plan) Write(r *report.Report, n *model.Node) family.Draft {
	checkKubelet(r, n)
	config := quote.AppendYAML(make([]byte, 0, 1024), tree.Merge(p.defaults, n.Kubelet.Config, nil))
	otherFlags := n.Kubelet.OtherFlags()
	if n.IPv6 && !n.Kubelet.HasFlag("node-ip") {
		otherFlags = strings.TrimSpace(otherFlags + " --node-ip=::") // the default address of that family
	}
	return family.NewDraft(family.FillKubelet(p.config, dataURL(n.Machine, string(config))), func(out []byte, registration kubelet.Registration) []byte {
		return quote.AppendDataURL(out, quote.Assignment("KUBELET_ARGS", registration.CommandLine(otherFlags)), false)
	})
}

func checkKubelet(r *report.Report, n *model.Node) {
	if len(n.Kubelet.DNS()) == 0 {
		r.Warnf(report.Field("clusterCIDR"), node.CodeRequired, "without it pods get no cluster DNS; set it, or kubeletConfig.clusterDNS")
	}
	if density := n.KubeletOptions.AWSENILimitedPodDensity; density != nil && *density && n.Kubelet.Effective["maxPods"] == nil {
		r.Warnf(report.Field("awsENILimitedPodDensity"), node.CodeIgnored, "these images have no table of ENI limits, so the node takes 110 pods; set kubeletConfig.maxPods")
	}
	if dir, given := n.Kubelet.Effective["staticPodPath"].(string); given && len(n.Options.Ignition.StaticPods) > 0 {
		host.CheckPath(r, n.Kubelet.At("staticPodPath"), strings.TrimSuffix(dir, "/"), host.Linux)
	}
}

var fullVersion = regexp.MustCompile(`^v?1\.\d+\.\d+(-(alpha|beta|rc)\.\d+)?$`)

// kubeletVersion returns the version that the node runs, if that is known.
func kubeletVersion(r *report.Report, m *model.Machine) kubelet.Minor {
	running, at := m.Version, report.Field("kubernetesVersion")
	if install := m.Options.Ignition.Kubelet; install != nil {
		installAt := report.Field("ignition.kubelet.version")
		if minor, _ := version.ParseMinor(install.Version); fullVersion.MatchString(install.Version) {
			running, at = kubelet.Minor(minor), installAt
		} else if install.Version != "" || install.URL == "" {
			r.Errorf(installAt, node.CodeInvalid, "must be a full version, such as 1.33.4")
		}
		if m.Version != 0 && running > m.Version {
			r.Errorf(at, node.CodeConflict, "a kubelet must not be newer than its cluster; lower it, or raise kubernetesVersion")
		}
	}
	if running.Below(oldestKubelet) {
		r.Errorf(at, node.CodeVersion, "the ignition family needs Kubernetes 1.%d or later", int(oldestKubelet))
	}
	return running
}

func (b *builder) downloadKubelet(install *node.KubeletInstall, at report.Place) {
	arch := cmp.Or(install.Arch, "amd64")
	if arch != "amd64" && arch != "arm64" {
		b.Errorf(at.Child("arch"), node.CodeInvalid, "%q must be amd64 or arm64", arch)
	}
	url := cmp.Or(install.URL, "https://dl.k8s.io/release/v"+strings.TrimPrefix(install.Version, "v")+"/bin/linux/"+arch+"/kubelet")
	name, _, _ := strings.Cut(url, "?")
	binary := file{Path: b.os.binDir + "/kubelet", Mode: 0o755, URL: url, SHA256: install.SHA256}
	switch {
	case strings.HasSuffix(name, ".raw") && b.Variant == node.Flatcar: // a system extension, which has kubectl too
		binary.Path, binary.Mode = "/etc/extensions/kubernetes.raw", host.Public
		b.hasKubectl = true
	case strings.HasSuffix(name, ".raw"), strings.HasSuffix(name, "gz"), strings.HasSuffix(name, ".rpm"):
		b.Errorf(at.Child("url"), node.CodeInvalid, "must be the kubelet binary itself, or on Flatcar a .raw system extension")
	case strings.HasPrefix(url, "https://") && strings.HasSuffix(url, "/kubelet"):
		b.kubectlURL = strings.TrimSuffix(url, "kubelet") + "kubectl"
	}
	b.download(binary, at, strings.HasPrefix(url, "http://"))
}

var sha256Hex = regexp.MustCompile(`^[0-9a-fA-F]{64}$`)

// download adds a file that Ignition fetches, with its own retries, proxy and CAs.
func (b *builder) download(f file, at report.Place, needsChecksum bool) {
	if !quote.SystemdWord.Covers(f.URL) || httpurl.Parse(f.URL) == nil && !strings.HasPrefix(f.URL, "s3://") {
		b.Errorf(at.Child("url"), node.CodeInvalid, "must be an https, http or s3 URL")
	}
	if (needsChecksum || f.SHA256 != "") && !sha256Hex.MatchString(f.SHA256) {
		b.Errorf(at.Child("sha256"), node.CodeInvalid, "must be the file's SHA-256, as 64 hex digits")
	}
	f.SHA256 = strings.ToLower(f.SHA256)
	b.Files = append(b.Files, f)
}
