// Package karpenter renders our requests with Karpenter's bootstrap package.
package karpenter

import (
	"context"
	"fmt"

	v1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	"github.com/aws/karpenter-provider-aws/pkg/providers/amifamily/bootstrap"
	corev1 "k8s.io/api/core/v1"
)

// Options are the fields that Karpenter and userdata-server share. As JSON they
// are a request to either.
type Options struct {
	ClusterName         string                  `json:"clusterName"`
	ClusterEndpoint     string                  `json:"clusterEndpoint"`
	CABundle            string                  `json:"caBundle"`
	ClusterCIDR         string                  `json:"clusterCIDR,omitempty"`
	Labels              map[string]string       `json:"labels,omitempty"`
	Taints              []corev1.Taint          `json:"taints,omitempty"`
	KubeletConfig       v1.KubeletConfiguration `json:"kubeletConfig"`
	InstanceStorePolicy *v1.InstanceStorePolicy `json:"instanceStorePolicy,omitempty"`
	CustomUserData      string                  `json:"customUserData,omitempty"`
}

// Render returns the family's userdata in base64.
func Render(ctx context.Context, family string, o *Options) (string, error) {
	options := bootstrap.Options{
		ClusterName: o.ClusterName, ClusterEndpoint: o.ClusterEndpoint, CABundle: &o.CABundle, ClusterCIDR: &o.ClusterCIDR,
		Labels: o.Labels, Taints: o.Taints, KubeletConfig: &o.KubeletConfig,
		InstanceStorePolicy: o.InstanceStorePolicy, CustomUserData: &o.CustomUserData,
	}
	switch family {
	case "eks":
		return bootstrap.EKS{Options: options}.Script(ctx)
	case "nodeadm":
		return bootstrap.Nodeadm{Options: options}.Script(ctx)
	case "bottlerocket":
		return bootstrap.Bottlerocket{Options: options}.Script(ctx)
	case "windows":
		return bootstrap.Windows{Options: options}.Script(ctx)
	}
	return "", fmt.Errorf("no family %q in Karpenter", family)
}
