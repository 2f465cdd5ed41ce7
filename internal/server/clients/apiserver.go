package clients

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/userdataserver/userdata-server/internal/base/httpurl"
)

const (
	reviewTimeout = 2500 * time.Millisecond
	// maxReviews bounds the load that unknown callers can put on the API server.
	maxReviews     = 16
	maxReviewBytes = 1 << 20
)

// apiServer makes TokenReview calls. One POST doesn't warrant client-go.
type apiServer struct {
	config ReviewerConfig
	url    string
	client *http.Client
}

type reviewRequest struct {
	APIVersion string     `json:"apiVersion"`
	Kind       string     `json:"kind"`
	Spec       reviewSpec `json:"spec"`
}

type reviewSpec struct {
	Token     string   `json:"token"`
	Audiences []string `json:"audiences"`
}

type reviewResponse struct {
	Status struct {
		Authenticated bool     `json:"authenticated"`
		Audiences     []string `json:"audiences"`
		User          struct {
			Username string `json:"username"`
		} `json:"user"`
	} `json:"status"`
}

func newAPIServer(config ReviewerConfig) (*apiServer, error) {
	base := httpurl.Parse(config.Server)
	if base == nil || base.Scheme != "https" || base.User != nil {
		return nil, errors.New("the Kubernetes API server must be a URL such as https://host:6443")
	}
	a := &apiServer{config: config, url: base.JoinPath("apis/authentication.k8s.io/v1/tokenreviews").String()}
	a.client = &http.Client{
		Transport: &http.Transport{
			DialTLSContext:      a.dial,
			MaxConnsPerHost:     maxReviews,
			MaxIdleConnsPerHost: maxReviews,
			IdleConnTimeout:     time.Minute,
		},
		// A redirect would carry the caller's token elsewhere.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	_, rootsErr := a.roots()
	_, tokenErr := a.ownToken()
	if err := errors.Join(rootsErr, tokenErr); err != nil {
		return nil, err
	}
	return a, nil
}

func (a *apiServer) roots() (*x509.CertPool, error) {
	data, err := os.ReadFile(a.config.CAFile)
	if err != nil {
		return nil, fmt.Errorf("reading the Kubernetes CA: %w", err)
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(data) {
		return nil, fmt.Errorf("reading the Kubernetes CA: %s holds no PEM certificate", a.config.CAFile)
	}
	return roots, nil
}

func (a *apiServer) ownToken() (string, error) {
	data, err := os.ReadFile(a.config.TokenFile)
	if err != nil {
		return "", fmt.Errorf("reading the server's own ServiceAccount token: %w", err)
	}
	return strings.TrimSpace(string(data)), nil
}

// dial reads the CA for each connection, and so follows its rotation.
func (a *apiServer) dial(ctx context.Context, network, address string) (net.Conn, error) {
	roots, err := a.roots()
	if err != nil {
		return nil, err
	}
	// net/http lets a dial outlive its request, so it needs its own deadline.
	dialer := tls.Dialer{NetDialer: &net.Dialer{Timeout: reviewTimeout}, Config: &tls.Config{RootCAs: roots}}
	return dialer.DialContext(ctx, network, address)
}

// review returns the token's owner, which is empty if the token is no good here.
func (a *apiServer) review(ctx context.Context, token string) (string, error) {
	response, err := a.post(ctx, token)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()

	// Errors never quote the answer, which repeats the token.
	switch response.StatusCode {
	case http.StatusOK, http.StatusCreated:
	case http.StatusUnauthorized:
		return "", errors.New("it refuses the server's own ServiceAccount token")
	case http.StatusForbidden:
		return "", errors.New("the server may not create TokenReviews; bind its ServiceAccount to the ClusterRole system:auth-delegator")
	default:
		return "", fmt.Errorf("it answered with HTTP %d", response.StatusCode)
	}
	var answer reviewResponse
	if json.UnmarshalRead(io.LimitReader(response.Body, maxReviewBytes), &answer) != nil {
		return "", errors.New("its answer is cut short or isn't a TokenReview")
	}
	// An authenticator that knows nothing of audiences accepts a token and lists none.
	if !answer.Status.Authenticated || !slices.Contains(answer.Status.Audiences, a.config.Audience) {
		return "", nil
	}
	return answer.Status.User.Username, nil
}

func (a *apiServer) post(ctx context.Context, token string) (*http.Response, error) {
	ownToken, err := a.ownToken()
	if err != nil {
		return nil, err
	}
	body, err := json.Marshal(reviewRequest{
		APIVersion: "authentication.k8s.io/v1",
		Kind:       "TokenReview",
		Spec:       reviewSpec{Token: token, Audiences: []string{a.config.Audience}},
	})
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, a.url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+ownToken)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json")
	// A review changes nothing, so net/http may repeat it if an idle connection has died.
	request.Header["Idempotency-Key"] = nil
	return a.client.Do(request)
}
