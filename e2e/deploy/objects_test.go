package deploy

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
	Template object[podSpec]
}

type podSpec struct {
	ServiceAccountName            string
	AutomountServiceAccountToken  bool
	TerminationGracePeriodSeconds int
	SecurityContext               struct{ RunAsUser, RunAsGroup int }
	Containers                    []container
	Volumes                       []volume
	TopologySpreadConstraints     []struct {
		TopologyKey   string
		LabelSelector labelSelector
	}
}

type container struct {
	Image         string
	Command, Args []string
	Env           []struct {
		Name, Value string
		ValueFrom   *struct {
			SecretKeyRef struct {
				Name, Key string
				Optional  bool
			}
		}
	}
	Ports []struct {
		Name          string
		ContainerPort int
	}
	VolumeMounts                  []struct{ Name, MountPath string }
	ReadinessProbe, LivenessProbe probe
}

type probe struct{ HTTPGet struct{ Path, Port string } }

type volume struct {
	Name              string
	ConfigMap, Secret *volumeObject
	Projected         struct{ Sources []volumeSource }
}

type volumeSource struct {
	ConfigMap, Secret   *volumeObject
	ServiceAccountToken *struct{ Audience, Path string }
}

type volumeObject struct {
	Name, SecretName string
	Items            []struct{ Key, Path string }
	Optional         bool
}

type serviceSpec struct {
	Type     string
	Selector map[string]string
	Ports    []struct {
		Name, TargetPort string
		Port             int
	}
}
