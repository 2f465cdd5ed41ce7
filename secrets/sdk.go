package secrets

import (
	"cmp"
	"context"
	"crypto/x509"
	"log/slog"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/endpointcreds"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go/logging"
	"golang.org/x/sync/singleflight"
)

const (
	// attemptTimeout bounds each HTTP request. The SDK refreshes credentials with
	// no deadline, so one silent connection to STS would block every later fetch.
	attemptTimeout  = 3 * time.Second
	maxBackoff      = 200 * time.Millisecond
	metadataTimeout = time.Second
	maxConnections  = 64
)

// sdk makes the Secrets Manager client when it is first needed.
type sdk struct {
	roots     *x509.CertPool
	proxy     proxyFunc
	endpoints endpoints
	logger    *slog.Logger

	loads  singleflight.Group
	loaded atomic.Pointer[secretsmanager.Client]
}

// client returns the client, loading it unless an earlier call has. region is
// the secret's, and stands in if the server has none.
func (s *sdk) client(ctx context.Context, region string) (*secretsmanager.Client, *Error) {
	if client := s.loaded.Load(); client != nil {
		return client, nil
	}
	select {
	case result := <-s.loads.DoChan(region, func() (any, error) { return s.load(context.WithoutCancel(ctx), region) }):
		if result.Err != nil {
			return nil, errorf(CauseCredentials, "the AWS configuration can't be loaded: %v", result.Err)
		}
		return result.Val.(*secretsmanager.Client), nil
	case <-ctx.Done():
		return nil, errorf(CauseTimeout, "the AWS configuration didn't load in time; check AWS_REGION and the credential settings")
	}
}

func (s *sdk) load(ctx context.Context, fallbackRegion string) (*secretsmanager.Client, error) {
	// The SDK makes its STS client while it loads, so a first pass finds what that needs.
	draft, err := s.loadConfig(ctx, "", nil)
	if err != nil {
		return nil, err
	}
	own := draft.Region
	if own == "" {
		own = instanceRegion(ctx, draft)
	}
	cfg, err := s.loadConfig(ctx, cmp.Or(own, fallbackRegion), draft.BaseEndpoint)
	if err != nil {
		return nil, err
	}
	client := secretsmanager.NewFromConfig(cfg)
	// Without a region of its own the client isn't kept: instance metadata may
	// answer next time, and one secret's region must not become the default.
	if own != "" && s.loaded.CompareAndSwap(nil, client) && len(s.endpoints) > 0 && s.endpoints[own] == nil {
		s.logger.Warn("--aws-service-endpoints has no entry for the server's own region", "region", own)
	}
	return client, nil
}

func instanceRegion(ctx context.Context, cfg aws.Config) string {
	ctx, cancel := context.WithTimeout(ctx, metadataTimeout)
	defer cancel()
	out, err := imds.NewFromConfig(cfg).GetRegion(ctx, nil)
	if err != nil {
		return ""
	}
	return out.Region
}

func (s *sdk) loadConfig(ctx context.Context, region string, globalEndpoint *string) (aws.Config, error) {
	return config.LoadDefaultConfig(ctx,
		config.WithRegion(region),
		config.WithHTTPClient(s.httpClient()),
		config.WithLogger(logging.Nop{}),
		config.WithRetryer(newRetryer),
		config.WithWebIdentityRoleCredentialOptions(func(o *stscreds.WebIdentityRoleOptions) {
			if client, ok := o.Client.(*sts.Client); ok {
				o.Client = s.routeSTS(client, globalEndpoint)
			}
		}),
		config.WithAssumeRoleCredentialOptions(func(o *stscreds.AssumeRoleOptions) {
			if client, ok := o.Client.(*sts.Client); ok {
				o.Client = s.routeSTS(client, globalEndpoint)
			}
		}),
		// Pod Identity's provider would make a client of its own, which uses the proxy.
		config.WithEndpointCredentialOptions(func(o *endpointcreds.Options) { o.HTTPClient = s.httpClient() }),
	)
}

func (s *sdk) httpClient() *awshttp.BuildableClient {
	return awshttp.NewBuildableClient().WithTimeout(attemptTimeout).WithTransportOptions(func(t *http.Transport) {
		t.Proxy = s.proxy
		t.OnProxyConnectResponse = checkTunnel
		t.MaxConnsPerHost = maxConnections
		t.ForceAttemptHTTP2 = false // HTTP/2 would go on using a connection that has gone silent
		if s.roots != nil {
			t.TLSClientConfig.RootCAs = s.roots.Clone() // the SDK adds to it
		}
	})
}

// newRetryer gives up soon enough to report the real cause, which a deadline or
// an exhausted retry quota would hide.
func newRetryer() aws.Retryer {
	return retry.NewStandard(func(o *retry.StandardOptions) {
		o.Backoff = retry.NewExponentialJitterBackoff(maxBackoff)
		o.RateLimiter = ratelimit.None
	})
}

// routeSTS applies the endpoint list to a client of the credential chain, and also
// AWS_ENDPOINT_URL, which the SDK reads only after it has made that client.
func (s *sdk) routeSTS(client *sts.Client, globalEndpoint *string) *sts.Client {
	return sts.New(client.Options(), func(o *sts.Options) {
		o.BaseEndpoint = cmp.Or(o.BaseEndpoint, globalEndpoint)
		if endpoint := s.endpoints[o.Region][serviceSTS]; endpoint != "" {
			o.BaseEndpoint = &endpoint
			// The SDK refuses a custom endpoint together with either switch.
			o.EndpointOptions.UseFIPSEndpoint = aws.FIPSEndpointStateDisabled
			o.EndpointOptions.UseDualStackEndpoint = aws.DualStackEndpointStateDisabled
		}
	})
}

// routeTo sends one call to a region. The SDK ignores the region in an ARN.
func (s *sdk) routeTo(region string) func(*secretsmanager.Options) {
	return func(o *secretsmanager.Options) {
		o.Region = region
		if endpoint := s.endpoints[region][serviceSecretsManager]; endpoint != "" {
			o.BaseEndpoint = &endpoint
			o.EndpointOptions.UseFIPSEndpoint = aws.FIPSEndpointStateDisabled
			o.EndpointOptions.UseDualStackEndpoint = aws.DualStackEndpointStateDisabled
		}
	}
}
