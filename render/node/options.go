// Package node is the vocabulary that the renderer, the server and the client
// share: the options that describe a node, and the findings reported about them.
//
// docs/requests.md describes what each option does on each family.
package node

// Options describe one node. The JSON names are the request's fields.
type Options struct {
	ClusterName     string `json:"clusterName,omitzero"`
	ClusterEndpoint string `json:"clusterEndpoint,omitzero"`
	// CABundle is the cluster's CA, as PEM or base64 of PEM.
	CABundle Value `json:"caBundle,omitzero"`
	// ClusterCIDR is the service range. The DNS address is derived from it.
	ClusterCIDR string `json:"clusterCIDR,omitzero"`
	// KubernetesVersion, such as "1.33", turns on checks by version.
	KubernetesVersion string `json:"kubernetesVersion,omitzero"`

	Labels           map[string]string `json:"labels,omitzero"`
	Taints           []Taint           `json:"taints,omitzero"`
	ContainerRuntime Runtime           `json:"containerRuntime,omitzero"`
	KubeletConfig    KubeletConfig     `json:"kubeletConfig,omitzero"`
	KubeletFlags     []string          `json:"kubeletFlags,omitzero"`
	// AWSENILimitedPodDensity defaults to true. False without maxPods means 110 pods.
	AWSENILimitedPodDensity *bool               `json:"awsENILimitedPodDensity,omitzero"`
	InstanceStorePolicy     InstanceStorePolicy `json:"instanceStorePolicy,omitzero"`
	// BootstrapToken makes kubelet use TLS bootstrap instead of IAM.
	BootstrapToken Value `json:"bootstrapToken,omitzero"`
	// CustomUserData is in the family's own format, and is merged into the output.
	CustomUserData Value `json:"customUserData,omitzero"`

	Proxy         Proxy      `json:"proxy,omitzero"`
	TrustedCAs    []Value    `json:"trustedCAs,omitzero"`
	Registries    []Registry `json:"registries,omitzero"`
	Files         []File     `json:"files,omitzero"`
	PreBootstrap  []string   `json:"preBootstrap,omitzero"`
	PostBootstrap []string   `json:"postBootstrap,omitzero"`

	// Profiles names the server's profiles to apply. Package render has no
	// profiles, and refuses options that name any.
	Profiles []string `json:"profiles,omitzero"`
	// ProfileUserData is the custom data of the applied profiles, merged before
	// CustomUserData. It is not part of a request.
	ProfileUserData []ProfileUserData `json:"-"`

	Bottlerocket Bottlerocket `json:"bottlerocket,omitzero"`
	Ignition     Ignition     `json:"ignition,omitzero"`
}

// KubeletConfig holds any fields of KubeletConfiguration v1beta1, by their JSON
// names. Values may be of any type that marshals to JSON. render.Parse gives
// numbers as json.Number, so that no digit is lost.
type KubeletConfig map[string]any

// Runtime is a container runtime.
type Runtime string

// The container runtimes. Every family has containerd.
const (
	Containerd Runtime = "containerd"
	Dockerd    Runtime = "dockerd"
	CRIO       Runtime = "crio"
)

// InstanceStorePolicy says what to do with an instance's local disks.
type InstanceStorePolicy string

// The instance store policies.
const (
	RAID0  InstanceStorePolicy = "RAID0"
	RAID10 InstanceStorePolicy = "RAID10"
	Mount  InstanceStorePolicy = "Mount"
)

// Proxy is the HTTP proxy that the node uses.
type Proxy struct {
	HTTPProxy  string   `json:"httpProxy,omitzero"`
	HTTPSProxy string   `json:"httpsProxy,omitzero"`
	NoProxy    []string `json:"noProxy,omitzero"`
}

// Registry holds the mirrors and credentials of one image registry.
type Registry struct {
	// Name is the host as it stands in image names, such as docker.io.
	Name     string   `json:"name,omitzero"`
	Mirrors  []string `json:"mirrors,omitzero"`
	Username string   `json:"username,omitzero"`
	Password Value    `json:"password,omitzero"`
}

// File is a file to write on the node.
type File struct {
	Path    string `json:"path,omitzero"`
	Content Value  `json:"content,omitzero"`
	// Mode is octal. The default is 0644, or 0600 for content from a secret.
	Mode string `json:"mode,omitzero"`
}

// ProfileUserData is the custom data that one profile contributes.
type ProfileUserData struct {
	Profile string
	Data    Value
}

// Field is the name that findings about this data carry.
func (p ProfileUserData) Field() string {
	return "profiles[" + p.Profile + "].customUserData"
}

// Bottlerocket holds options that only the bottlerocket family reads.
type Bottlerocket struct {
	// Version is the OS release. Without it, the output suits the oldest
	// release that has each feature.
	Version string `json:"version,omitzero"`
}
