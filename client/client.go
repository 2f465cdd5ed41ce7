// Package client calls a userdata-server. It compiles in neither the renderer nor
// the AWS SDK.
package client

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/userdataserver/userdata-server/render/node"
)

// Config sets up a Client. Only URL is required.
type Config struct {
	// URL is the server's, such as https://userdata-server.infra.svc.
	URL string
	// Token is a bearer token. TokenFile holds one instead, and is read for each
	// request, so a projected ServiceAccount token can rotate.
	Token, TokenFile string
	// CAFile holds the server's CA, in PEM, and is read once. It can't be used with HTTPClient.
	CAFile string
	// HTTPClient can add a client certificate, or tracing.
	HTTPClient *http.Client
	// Attempts counts the first try too. The default is 5.
	Attempts int
}

// Client is safe for concurrent use.
type Client struct {
	config Config
	base   *url.URL
}

// New checks the config. It uses no network.
func New(config Config) (*Client, error) {
	base, err := url.Parse(config.URL)
	switch {
	case err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https":
		return nil, errors.New("client: URL must be such as https://userdata.example.com")
	case config.Token != "" && config.TokenFile != "":
		return nil, errors.New("client: set Token or TokenFile, not both")
	case config.CAFile != "" && config.HTTPClient != nil:
		return nil, errors.New("client: set CAFile or HTTPClient, not both")
	case config.HTTPClient == nil:
		if config.HTTPClient, err = newHTTPClient(config.CAFile); err != nil {
			return nil, err
		}
	}
	config.Attempts = cmp.Or(config.Attempts, 5)
	return &Client{config, base}, nil
}

func newHTTPClient(caFile string) (*http.Client, error) {
	// A scale-up sends many requests at once, and Go would keep only two connections.
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, MaxIdleConnsPerHost: 100, IdleConnTimeout: 90 * time.Second}
	if caFile != "" {
		pem, err := os.ReadFile(caFile)
		if err != nil {
			return nil, fmt.Errorf("client: %w", err)
		}
		transport.TLSClientConfig = &tls.Config{MinVersion: tls.VersionTLS12, RootCAs: x509.NewCertPool()}
		if !transport.TLSClientConfig.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("client: %s holds no PEM certificate", caFile)
		}
	}
	return &http.Client{Transport: transport, Timeout: 15 * time.Second}, nil
}

// NoLimit is the Params.MaxSize that lifts the limit.
const NoLimit = -1

// Compression says when to compress.
type Compression string

// The compression settings.
const (
	CompressNever  Compression = "never"
	CompressAuto   Compression = "auto"
	CompressAlways Compression = "always"
)

// Params are the query's options. The zero value suits EC2.
type Params struct {
	// MaxSize is in bytes before base64. Zero means EC2's limit.
	MaxSize  int
	Compress Compression
	// Strict turns warnings into errors.
	Strict bool
	// DryRun fetches no secret.
	DryRun bool
	// PointerExpiresAt, unless zero, asks for a pointer that works until then.
	PointerExpiresAt time.Time
}

func (p Params) query() string {
	values := url.Values{"format": {"json"}}
	set := func(wanted bool, name, value string) {
		if wanted {
			values.Set(name, value)
		}
	}
	set(p.MaxSize != 0, "maxSize", strconv.Itoa(max(0, p.MaxSize)))
	set(p.Compress != "", "compress", string(p.Compress))
	set(p.Strict, "strict", "true")
	set(p.DryRun, "dryRun", "true")
	set(!p.PointerExpiresAt.IsZero(), "delivery", "pointer")
	set(!p.PointerExpiresAt.IsZero(), "expiresAt", p.PointerExpiresAt.UTC().Format(time.RFC3339))
	return values.Encode()
}

// Render returns a family's userdata. The envelope's UserDataBase64 is what the
// EC2 API takes. A refusal is an *Error. Overload and network failures are tried
// again, which is safe because rendering has no side effects.
func (c *Client) Render(ctx context.Context, family string, options *node.Options, params Params) (*node.Envelope, error) {
	if options == nil || len(options.ProfileUserData) > 0 {
		return nil, errors.New("client: options must be given, without ProfileUserData, which only a server can fill")
	}
	body, err := json.Marshal(options)
	if err != nil {
		return nil, fmt.Errorf("client: %w", err)
	}
	target := c.base.JoinPath("v1", "userdata", url.PathEscape(family))
	target.RawQuery = params.query()
	for attempt := 1; ; attempt++ {
		envelope, err := c.try(ctx, target.String(), body)
		if err == nil || attempt >= c.config.Attempts {
			return envelope, err
		}
		if wait, worthIt := retryDelay(err, attempt); !worthIt || !sleep(ctx, wait) {
			return nil, err
		}
	}
}

func (c *Client) try(ctx context.Context, target string, body []byte) (*node.Envelope, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, target, bytes.NewReader(body))
	if err != nil {
		return nil, fmt.Errorf("client: %w", err)
	}
	request.Header.Set("Content-Type", "application/json")
	if err := c.authorize(request); err != nil {
		return nil, err
	}
	response, err := c.config.HTTPClient.Do(request)
	if err != nil {
		return nil, &networkError{err}
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	switch {
	case err != nil:
		return nil, &networkError{err}
	case response.StatusCode != http.StatusOK:
		return nil, newError(response, answer)
	}
	var envelope node.Envelope
	// The decoder's own error could quote the userdata.
	if json.Unmarshal(answer, &envelope) != nil || envelope.UserDataBase64 == "" {
		return nil, errors.New("client: the answer is not from a userdata-server; check the URL")
	}
	return &envelope, nil
}

func (c *Client) authorize(request *http.Request) error {
	token := c.config.Token
	if c.config.TokenFile != "" {
		content, err := os.ReadFile(c.config.TokenFile)
		if err != nil {
			return fmt.Errorf("client: %w", err)
		}
		token = strings.TrimSpace(string(content))
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	return nil
}
