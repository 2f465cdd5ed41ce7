package karpenter

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/userdataserver/userdata-server/cmd/userdata-controller/internal/progress"
	"github.com/userdataserver/userdata-server/cmd/userdata-controller/internal/service"
	"github.com/userdataserver/userdata-server/render/node"
)

const (
	requestAnnotation = "userdata-server/request"
	pausedAnnotation  = "userdata-server/paused"
)

// ClassKind must be installed before Setup is called.
var ClassKind = schema.GroupVersionKind{Group: "karpenter.k8s.aws", Version: "v1", Kind: "EC2NodeClass"}

// customFamilies give whole userdata, which amiFamily Custom needs, as Karpenter adds nothing there.
var customFamilies = []string{"ignition", "kubeadm"}

// nodeClass is an EC2NodeClass. Karpenter's own type would link all of Karpenter.
type nodeClass struct{ *unstructured.Unstructured }

func newNodeClass() nodeClass {
	class := nodeClass{&unstructured.Unstructured{}}
	class.SetGroupVersionKind(ClassKind)
	return class
}

func (c nodeClass) managed() bool {
	_, annotated := c.GetAnnotations()[requestAnnotation]
	return annotated && c.GetDeletionTimestamp() == nil
}

// paused takes any value but false for a pause, since a write can't be taken back.
func (c nodeClass) paused() bool {
	value, annotated := c.GetAnnotations()[pausedAnnotation]
	return annotated && !strings.EqualFold(value, "false")
}

func (c nodeClass) userData() string {
	userData, _, _ := unstructured.NestedString(c.Object, "spec", "userData")
	return userData
}

// amiFamily is in lower case, in which the service knows each of Karpenter's names.
func (c nodeClass) amiFamily() string {
	if family, _, _ := unstructured.NestedString(c.Object, "spec", "amiFamily"); family != "" {
		return strings.ToLower(family)
	}
	terms, _, _ := unstructured.NestedSlice(c.Object, "spec", "amiSelectorTerms")
	for _, term := range terms {
		fields, _ := term.(map[string]any)
		if alias, ok := fields["alias"].(string); ok {
			family, _, _ := strings.Cut(alias, "@")
			return family
		}
	}
	return "custom"
}

// request returns the annotation's request with the launcher set, and the family to render it in.
func (c nodeClass) request() (family string, request service.Request, err error) {
	request, err = service.ParseRequest("the annotation "+requestAnnotation, []byte(c.GetAnnotations()[requestAnnotation]))
	if err != nil {
		return "", request, err
	}
	options := request.Options
	if cmp.Or(options.Launcher, node.Karpenter) != node.Karpenter {
		return "", request, progress.Errorf(progress.Refused, "launcher: must be karpenter for an EC2NodeClass; remove it")
	}
	options.Launcher = node.Karpenter
	if family := c.amiFamily(); family != "custom" {
		return family, request, nil // The service refuses a request that names another.
	}
	if !slices.Contains(customFamilies, options.Family) {
		return "", request, progress.Errorf(progress.Refused,
			"family: Karpenter adds no bootstrap call for amiFamily Custom, so name one of %s; for an EKS image, set its amiFamily",
			strings.Join(customFamilies, ", "))
	}
	return options.Family, request, nil
}

// checkOwnership fails unless spec.userData is empty, or the controller alone manages it.
func (c nodeClass) checkOwnership() error {
	managers := c.userDataManagers()
	if c.userData() == "" || slices.Equal(managers, []string{progress.Controller}) {
		return nil
	}
	others := slices.DeleteFunc(managers, func(manager string) bool { return manager == progress.Controller })
	return progress.Errorf(progress.ForeignUserData,
		"spec.userData was set by %s, so it is left alone. To hand it over, run "+
			"`kubectl get ec2nodeclass %s -o yaml | userdata-server import --launcher karpenter -`, put the request that it prints in the annotation %s, "+
			"and remove spec.userData from the class and its manifest",
		cmp.Or(strings.Join(others, ", "), "someone else"), c.GetName(), requestAnnotation)
}

func (c nodeClass) userDataManagers() []string {
	var managers []string
	for _, entry := range c.GetManagedFields() {
		var fields struct {
			Spec map[string]jsontext.Value `json:"f:spec"`
		}
		if entry.FieldsV1 != nil && json.Unmarshal(entry.FieldsV1.GetRawBytes(), &fields) == nil && fields.Spec["f:userData"] != nil {
			managers = append(managers, entry.Manager)
		}
	}
	return managers
}
