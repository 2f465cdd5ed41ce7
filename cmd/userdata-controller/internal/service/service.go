// Package service calls userdata-server, as the controller or as a namespace.
package service

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/hashicorp/golang-lru/v2/expirable"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kube "sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/userdataserver/userdata-server/client"
	"github.com/userdataserver/userdata-server/cmd/userdata-controller/internal/progress"
)

const (
	// tenantAccount is the only ServiceAccount that the chart lets the controller make tokens for.
	tenantAccount = "userdata"
	// tokenSeconds is the shortest life that the API server gives a token.
	tokenSeconds = 600
	// callerTTL lets a scale-up share a token and its connections. A new CA is read after it.
	callerTTL  = 10 * time.Second
	maxCallers = 1024
	// self is the cache key of the controller's own Caller. No namespace has this name.
	self = ""
)

// Config says where the service is, and how to authenticate to it.
type Config struct {
	URL string
	// CAFile may be missing or empty, as ca.crt is in a Secret from a public CA.
	CAFile string
	// TokenFile holds the controller's own token.
	TokenFile string
	// Audience is that of the tokens made for namespaces.
	Audience string
	// RequireServiceAccount keeps the controller's own grants from namespaces.
	RequireServiceAccount bool
}

// Service hands out Callers.
type Service struct {
	config  Config
	kube    kube.Client
	callers *expirable.LRU[string, *Caller]
}

// New checks the config. It uses no network.
func New(config Config, kubeClient kube.Client) (*Service, error) {
	s := &Service{config, kubeClient, expirable.NewLRU[string, *Caller](maxCallers, nil, callerTTL)}
	_, err := s.AsController()
	return s, err
}

// AsController returns a Caller with the controller's own grants.
func (s *Service) AsController() (*Caller, error) {
	if caller, ok := s.callers.Get(self); ok {
		return caller, nil
	}
	return s.newController()
}

func (s *Service) newController() (*Caller, error) {
	return s.newCaller(self, client.Config{TokenFile: s.config.TokenFile},
		"The controller called as itself. The chart's controller.profiles and controller.secrets are its grants.")
}

// AsNamespace returns a Caller for the namespace's ServiceAccount, or for the
// controller if there is none. That there is none is never cached, so a new
// account counts at once.
func (s *Service) AsNamespace(ctx context.Context, namespace string) (*Caller, error) {
	if caller, ok := s.callers.Get(namespace); ok {
		return caller, nil
	}
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: tenantAccount}}
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{
		Audiences: []string{s.config.Audience}, ExpirationSeconds: new(int64(tokenSeconds)),
	}}
	err := s.kube.SubResource("token").Create(ctx, account, request)
	switch {
	case apierrors.IsNotFound(err) && s.config.RequireServiceAccount:
		return nil, progress.Errorf(progress.Forbidden,
			"create the ServiceAccount %s/%s, and list it in the service's clients", namespace, tenantAccount)
	case apierrors.IsNotFound(err):
		return s.AsController()
	case err != nil:
		return nil, fmt.Errorf("making a token for %s/%s: %w", namespace, tenantAccount, err)
	}
	return s.newCaller(namespace, client.Config{Token: request.Status.Token}, fmt.Sprintf(
		"The controller called as the ServiceAccount %s/%s. Its entry in the service's clients holds its grants.", namespace, tenantAccount))
}

// newCaller returns a Caller with connections of its own, and caches it.
func (s *Service) newCaller(key string, config client.Config, identity string) (*Caller, error) {
	// The work queue tries again, without holding a worker.
	config.URL, config.Attempts = s.config.URL, 2
	if info, err := os.Stat(s.config.CAFile); err == nil && info.Size() > 0 {
		config.CAFile = s.config.CAFile
	}
	api, err := client.New(config)
	if err != nil {
		return nil, err
	}
	caller := &Caller{api, identity}
	s.callers.Add(key, caller)
	return caller, nil
}
