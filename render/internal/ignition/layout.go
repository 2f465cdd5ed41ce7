package ignition

import (
	"github.com/userdataserver/userdata-server/render/internal/family"
	"github.com/userdataserver/userdata-server/render/internal/host"
	"github.com/userdataserver/userdata-server/render/node"
)

// layout is all that shapes a node's config besides its files' contents. It is
// the key of a skeleton, in JSON, so every field is exported. It holds no secret.
type layout struct {
	Variant node.Variant `json:",omitzero"`
	Spec    string       `json:",omitzero"`
	Runtime node.Runtime `json:",omitzero"`

	IAM, IPv6, Cgroupfs               bool `json:",omitzero"`
	HasEnvironment, HasCAs, HasLogins bool `json:",omitzero"`
	AppliesManifests, ReportsProgress bool `json:",omitzero"`

	Slots   int
	Proxy   *host.Proxy `json:",omitzero"`
	CASlots []int       `json:",omitzero"`
	// Pre and Post are the paths of scripts.
	Pre, Post []string    `json:",omitzero"`
	Files     []file      `json:",omitzero"`
	Units     []node.Unit `json:",omitzero"`
}

// file has its content at a URL, in Inline, or else in a slot.
type file struct {
	Path                string
	Mode                host.Mode `json:",omitzero"`
	URL, SHA256, Inline string    `json:",omitzero"`
	Slot                int       `json:",omitzero"`
	// Field is the item of the request's files, for one that came from there.
	Field string `json:",omitzero"`
}

// unit is a unit of ours, or drop-ins for one of the image's.
type unit struct {
	name, contents string
	dropins        map[string]string
}

func fromLayout(name string) func(*layout) string {
	return family.NewTemplate[*layout]("ignition/"+name+".tmpl", "ignition/helpers.tmpl").Fill
}

var (
	modules            = fromLayout("modules.conf")
	sysctls            = fromLayout("sysctl.conf")
	containerdConfig   = fromLayout("containerd.toml")
	containerdDropin   = fromLayout("containerd-dropin.conf")
	crioConfig         = fromLayout("crio.conf")
	environmentDropin  = fromLayout("environment-dropin.conf")
	awsIdentity        = fromLayout("aws-identity.sh")
	credentialProvider = fromLayout("credential-provider.yaml")
	kubeletUnit        = fromLayout("kubelet.service")
	trustUnit          = fromLayout("trust.service")
	preUnit            = fromLayout("pre-bootstrap.service")
	postUnit           = fromLayout("post-bootstrap.service")
	manifestsUnit      = fromLayout("manifests.service")
	progressUnit       = fromLayout("report-progress.service")
)

// UpdateTrust is the command that rebuilds the system's CA bundle.
func (l *layout) UpdateTrust() string { return distributions[l.Variant].updateTrust }

// fixedFiles returns the files whose content follows from the layout alone.
func (l *layout) fixedFiles() []file {
	var files []file
	add := func(path string, mode host.Mode, content func(*layout) string) {
		files = append(files, file{Path: path, Mode: mode, Inline: content(l)})
	}
	add("/etc/modules-load.d/kubernetes.conf", host.Public, modules)
	add("/etc/sysctl.d/80-kubernetes.conf", host.Public, sysctls)
	if l.Runtime == node.CRIO {
		add("/etc/crio/crio.conf.d/50-userdata.conf", host.Public, crioConfig)
	} else {
		add("/etc/containerd/config.toml", host.Public, containerdConfig)
	}
	if l.HasEnvironment {
		add("/etc/systemd/system/service.d/10-userdata-environment.conf", host.Public, environmentDropin)
	}
	if l.IAM {
		add(host.StateDir+"/aws-identity", host.Executable, awsIdentity)
		add("/etc/kubernetes/credential-provider.yaml", host.Public, credentialProvider)
	}
	return files
}

// fixedUnits returns our units. All are enabled.
func (l *layout) fixedUnits() []unit {
	runtime := unit{name: string(l.Runtime) + ".service"}
	if l.Runtime == node.Containerd {
		runtime.dropins = map[string]string{"10-userdata.conf": containerdDropin(l)}
	}
	units := []unit{runtime, {
		name: "kubelet.service", contents: kubeletUnit(l),
		// An image made for kubeadm has a drop-in of this name that replaces ExecStart.
		dropins: map[string]string{"10-kubeadm.conf": "# Hides the image's drop-in of this name.\n"},
	}}
	add := func(wanted bool, name string, contents func(*layout) string) {
		if wanted {
			units = append(units, unit{name: "userdata-" + name + ".service", contents: contents(l)})
		}
	}
	add(l.HasCAs, "trust", trustUnit)
	add(len(l.Pre) > 0, "pre-bootstrap", preUnit)
	add(len(l.Post) > 0, "post-bootstrap", postUnit)
	add(l.AppliesManifests, "manifests", manifestsUnit)
	add(l.ReportsProgress, "report-progress", progressUnit)
	return units
}
