package family

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/userdataserver/userdata-server/internal/base/memo"
	"github.com/userdataserver/userdata-server/internal/base/secretref"
	"github.com/userdataserver/userdata-server/render/internal/kubelet"
	"github.com/userdataserver/userdata-server/render/internal/report"
	"github.com/userdataserver/userdata-server/render/node"
)

// Job is one request being rendered. Its Options are never changed.
type Job struct {
	report.Report
	Family  *Family
	Options *node.Options
	Cache   *memo.Cache
	DryRun  bool

	// Version is the request's kubernetesVersion.
	Version kubelet.Minor
	// Cluster and Kubelet are set by Resolve.
	Cluster Cluster
	Kubelet *kubelet.Settings
}

// checkCommon checks what is the same on every family.
func (j *Job) checkCommon() {
	j.checkSupport()
	j.checkReferences()
	if len(j.Options.Profiles) > 0 {
		j.Errorf(report.Field("profiles"), node.CodeUnknownProfile, "the render library has no profiles; apply them first")
	}
	if version := j.Options.KubernetesVersion; version != "" && !j.Family.Ignores {
		minor, ok := ParseMinor(version)
		if !ok {
			j.Errorf(report.Field("kubernetesVersion"), node.CodeInvalid, `%q must be a version such as "1.33"`, version)
		}
		j.Version = kubelet.Minor(minor)
	}
}

var versionPattern = regexp.MustCompile(`^v?1\.([1-9]\d{0,2})(\.\d+)?([-+][\w.+-]+)?$`)

// ParseMinor returns N from a version such as 1.N, or v1.N.2-eks-abc.
func ParseMinor(version string) (minor int, ok bool) {
	match := versionPattern.FindStringSubmatch(version)
	if match == nil {
		return 0, false
	}
	minor, err := strconv.Atoi(match[1])
	return minor, err == nil
}

func (j *Job) checkReferences() {
	for _, reference := range j.Options.References() {
		faults := secretref.Check(reference)
		j.Errors = append(j.Errors, faults...)
		onServer := reference.Value.SecretRef.FetchOn != node.FetchOnNode
		if len(faults) == 0 && onServer && !reference.Value.Fetched && !j.DryRun {
			j.Errorf(report.Field(reference.Field), node.CodeSecret, "the secret has not been fetched; resolve Options.References first")
		}
	}
}

// PlaceholderPrefix starts every placeholder.
const PlaceholderPrefix = "SECRET-PLACEHOLDER:"

// Placeholder returns what stands in for a secret that has not been fetched.
func Placeholder(value node.Value) (text string, ok bool) {
	if value.SecretRef == nil || value.Fetched {
		return "", false
	}
	return PlaceholderPrefix + value.SecretRef.ID, true
}

var tokenPattern = regexp.MustCompile(`^[a-z0-9]{6}\.[a-z0-9]{16}$`)

// BootstrapToken returns the request's token, checked, or "".
func (j *Job) BootstrapToken() string {
	value := j.Options.BootstrapToken
	if placeholder, ok := Placeholder(value); ok || value.IsZero() {
		return placeholder
	}
	token := strings.TrimSpace(value.Text)
	if !tokenPattern.MatchString(token) {
		j.Errorf(report.Field("bootstrapToken"), node.CodeInvalid,
			"must be six, then sixteen, lower-case letters or digits with a dot between, as from kubeadm token create")
	}
	return token
}
