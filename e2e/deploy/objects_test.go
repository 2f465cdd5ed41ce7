package deploy

import "github.com/userdataserver/userdata-server/e2e/internal/pods"

// The parts of Kubernetes objects that the tests read.

type metadata struct {
	Name                string
	Generation          int
	Labels, Annotations map[string]string
}

type object[Spec any] struct {
	Kind     string
	Metadata metadata
	Spec     Spec
}

type list[Item any] struct{ Items []Item }

type labelSelector struct{ MatchLabels map[string]string }

// selects reports whether a selector that isn't empty matches labels.
func selects(selector, labels map[string]string) bool {
	for key, value := range selector {
		if labels[key] != value {
			return false
		}
	}
	return len(selector) > 0
}

type deploymentSpec struct {
	Replicas *int
	Template pods.Template
}

type serviceSpec struct {
	Type     string
	Selector map[string]string
	Ports    []struct {
		Name, TargetPort string
		Port             int
	}
}
