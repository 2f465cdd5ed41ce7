package ignition

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/userdataserver/userdata-server/internal/base/tree"
	"github.com/userdataserver/userdata-server/render/internal/family"
	"github.com/userdataserver/userdata-server/render/internal/host"
	"github.com/userdataserver/userdata-server/render/internal/kubelet"
	"github.com/userdataserver/userdata-server/render/internal/quote"
	"github.com/userdataserver/userdata-server/render/internal/report"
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

var kubeconfigTemplate = family.NewTemplate[kubeconfig]("ignition/kubeconfig.tmpl")

var x509Authentication = tree.Map{"x509": tree.Map{"clientCAFile": caPath}}

// addKubelet adds kubelet's binary, config, flags and credentials.
func (b *builder) addKubelet() {
	version := b.installKubelet()
	token := b.BootstrapToken()
	b.IAM, b.Runtime = token == "", cmp.Or(b.Options.ContainerRuntime, node.Containerd)
	defaults := tree.Map{
		"apiVersion":               kubelet.APIVersion,
		"kind":                     kubelet.Kind,
		"authentication":           x509Authentication,
		"cgroupDriver":             "systemd",
		"clusterDomain":            "cluster.local",
		"containerRuntimeEndpoint": sockets[b.Runtime],
		"resolvConf":               "/run/systemd/resolve/resolv.conf", // not the stub, which pods can't reach
		"staticPodPath":            staticPodsPath,
		"volumePluginDir":          "/var/lib/kubelet/volumeplugins", // the default is under the read-only /usr
	}
	credentials, credentialsPath := kubeconfig{}, bootstrapKubeconfigPath
	if b.IAM {
		defaults["serverTLSBootstrap"], credentialsPath = true, kubeconfigPath
	} else {
		defaults["rotateCertificates"], credentials.Token = true, quote.YAML(token)
	}
	b.Resolve(&kubelet.Platform{Version: version, Defaults: defaults, FlagBytes: quote.SystemdWord}, nil)
	b.Kubelet.Check()
	b.IPv6, b.Cgroupfs = b.Cluster.IPv6, b.Kubelet.Effective["cgroupDriver"] == "cgroupfs"
	b.warnOfImage()

	credentials.Server, credentials.Cluster = quote.YAML(b.Cluster.Endpoint), quote.YAML(b.Cluster.Name)
	b.generate(caPath, host.Public, b.Cluster.CA.PEM)
	b.generate(credentialsPath, host.Private, kubeconfigTemplate.Fill(credentials))
	b.generate(configPath, host.Public, string(quote.AppendYAML(make([]byte, 0, 1024), tree.Merge(defaults, b.Kubelet.Config, nil))))
	b.generate(argumentsPath, host.Public, "")
}

// argumentsWriter returns what writes the data URL of the file at argumentsPath.
func (b *builder) argumentsWriter() func([]byte, kubelet.Registration) []byte {
	otherFlags := b.Kubelet.OtherFlags()
	if b.IPv6 && !b.Kubelet.HasFlag("node-ip") {
		otherFlags = strings.TrimSpace(otherFlags + " --node-ip=::") // the default address of that family
	}
	return func(out []byte, registration kubelet.Registration) []byte {
		return quote.AppendDataURL(out, quote.Assignment("KUBELET_ARGS", registration.CommandLine(otherFlags)), false)
	}
}

func (b *builder) warnOfImage() {
	if b.IAM {
		b.Warnf(report.Field("bootstrapToken"), node.CodeImageRequirement,
			"without a token the node joins with its IAM role, as EKS needs: the image must carry aws-iam-authenticator, and ecr-credential-provider to pull from ECR")
	}
	if b.Runtime == node.CRIO {
		b.Warnf(report.Field("containerRuntime"), node.CodeImageRequirement, "stock images have no CRI-O; use an image with crio.service, or install it in customUserData")
	}
	if len(b.Kubelet.DNS()) == 0 {
		b.Warnf(report.Field("clusterCIDR"), node.CodeRequired, "without it pods get no cluster DNS; set it, or kubeletConfig.clusterDNS")
	}
	if density := b.Options.AWSENILimitedPodDensity; density != nil && *density && b.Kubelet.Effective["maxPods"] == nil {
		b.Warnf(report.Field("awsENILimitedPodDensity"), node.CodeIgnored, "these images have no table of ENI limits, so the node takes 110 pods; set kubeletConfig.maxPods")
	}
}

var fullVersion = regexp.MustCompile(`^v?1\.\d+\.\d+(-(alpha|beta|rc)\.\d+)?$`)

// installKubelet adds the download that ignition.kubelet asks for, and returns
// the version that the node runs, if that is known.
func (b *builder) installKubelet() kubelet.Minor {
	install, at := b.Options.Ignition.Kubelet, report.Field("ignition.kubelet")
	version, versionAt := b.Version, report.Field("kubernetesVersion")
	if install == nil {
		b.Warnf(at, node.CodeImageRequirement, "stock Flatcar and Fedora CoreOS images have no kubelet; set ignition.kubelet.version, or use an image that has one")
	} else {
		if minor, _ := family.ParseMinor(install.Version); fullVersion.MatchString(install.Version) {
			version, versionAt = kubelet.Minor(minor), at.Child("version")
		} else if install.Version != "" || install.URL == "" {
			b.Errorf(at.Child("version"), node.CodeInvalid, "must be a full version, such as 1.33.4")
		}
		if b.Version != 0 && version > b.Version {
			b.Errorf(versionAt, node.CodeConflict, "a kubelet must not be newer than its cluster; lower it, or raise kubernetesVersion")
		}
		b.downloadKubelet(install, at)
	}
	if version.Below(oldestKubelet) {
		b.Errorf(versionAt, node.CodeVersion, "the ignition family needs Kubernetes 1.%d or later", int(oldestKubelet))
	}
	return version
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
	if !quote.SystemdWord.Covers(f.URL) || family.ParseHTTPURL(f.URL) == nil && !strings.HasPrefix(f.URL, "s3://") {
		b.Errorf(at.Child("url"), node.CodeInvalid, "must be an https, http or s3 URL")
	}
	if (needsChecksum || f.SHA256 != "") && !sha256Hex.MatchString(f.SHA256) {
		b.Errorf(at.Child("sha256"), node.CodeInvalid, "must be the file's SHA-256, as 64 hex digits")
	}
	f.SHA256 = strings.ToLower(f.SHA256)
	b.Files = append(b.Files, f)
}
