package secrets

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"net/url"
	"os"
	"regexp"

	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

// The SDK's own messages may quote a response or a credential helper's output, so
// this file passes on only error codes and what the network and file system said.

// failure is a fetch that gave no value.
type failure struct {
	err *Error
	// refused says that the answer was no, and so a cached value must go.
	refused bool
}

func refusal(err *Error) *failure { return &failure{err: err, refused: true} }
func outage(err *Error) *failure  { return &failure{err: err} }

// explainFetch explains an error of GetSecretValue.
func explainFetch(err error, id string) *failure {
	switch code := errorCode(err); code {
	case "ResourceNotFoundException":
		return refusal(errorf(CauseNotFound, "secret %q or that version of it doesn't exist; check the id, region and version", id))
	case "InvalidRequestException":
		return refusal(errorf(CauseNotFound, "secret %q can't be read in its present state; if it is scheduled for deletion, restore it", id))
	case "AccessDeniedException", "AccessDenied":
		return refusal(errorf(CauseDenied, "AWS denied access to secret %q; allow secretsmanager:GetSecretValue on it, and kms:Decrypt if it has a customer managed key", id))
	case "DecryptionFailure":
		return refusal(errorf(CauseDenied, "AWS can't decrypt secret %q; enable its KMS key and allow kms:Decrypt on it", id))
	case "InvalidParameterException", "ValidationException":
		return refusal(errorf(CauseInvalid, "AWS refused the reference to secret %q (%s); check the id, versionStage and versionId", id, code))
	case "UnrecognizedClientException", "InvalidClientTokenId", "InvalidSignatureException", "SignatureDoesNotMatch",
		"IncompleteSignature":
		return refusal(errorf(CauseCredentials, "Secrets Manager refused the AWS credentials (%s); check that they are current and for this partition, and check the clock", code))
	case "ExpiredTokenException", "ExpiredToken", "RequestExpired":
		// Nobody has withdrawn the secret, so the cached value stays in use.
		return outage(errorf(CauseCredentials, "the server's AWS credentials have expired (%s); check what renews them, and check the clock", code))
	}
	return outage(explainOutage(err, "Secrets Manager"))
}

// explainCredentials explains an error of the credential chain.
func explainCredentials(err error) *failure {
	switch code := errorCode(err); code {
	case "AccessDenied", "AccessDeniedException", "InvalidIdentityToken", "IDPRejectedClaim",
		"InvalidClientTokenId", "RegionDisabledException":
		return refusal(errorf(CauseCredentials, "AWS refused to issue credentials (%s); check the role's ARN, its trust policy and the token's audience", code))
	case "ExpiredTokenException", "ExpiredToken", "RequestExpired":
		return outage(errorf(CauseCredentials, "the token that the server gets AWS credentials with has expired (%s); check what renews it, and check the clock", code))
	}
	if call, ok := errors.AsType[*smithy.OperationError](err); ok && call.Service() == sts.ServiceID {
		return outage(explainOutage(err, "STS"))
	}
	if isTimeout(err) {
		return outage(errorf(CauseTimeout, "no AWS credentials came in time; check the way to STS, the Pod Identity agent or instance metadata, and HTTPS_PROXY"))
	}
	if network, ok := errors.AsType[*net.OpError](err); ok {
		return outage(errorf(CauseCredentials, "no AWS credentials (%v); check the Pod Identity agent or instance metadata, or set up IRSA", network))
	}
	// The SDK flattens the error of reading a token file into text.
	for _, variable := range []string{"AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"} {
		if path := os.Getenv(variable); path != "" {
			if _, err := os.ReadFile(path); err != nil {
				return outage(errorf(CauseCredentials, "no AWS credentials: %v; check %s and the file's owner", err, variable))
			}
		}
	}
	return outage(errorf(CauseCredentials, "no AWS credentials were found; set up IRSA, Pod Identity, an instance profile, AWS_PROFILE or AWS_ACCESS_KEY_ID"))
}

// explainOutage explains why a service gave no answer to the question.
func explainOutage(err error, service string) *Error {
	if request, ok := errors.AsType[*url.Error](err); ok {
		if u, err := url.Parse(request.URL); err == nil {
			service += " at " + u.Host
		}
	}
	if untrusted, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return errorf(CauseUntrustedCertificate, "untrusted certificate on the way to %s (%v); check the endpoint, and give its CA or the proxy's in --aws-ca-bundle", service, untrusted.Err)
	}
	if tunnel, ok := errors.AsType[*tunnelError](err); ok {
		return errorf(CauseProxy, "%v; check the user and password in HTTPS_PROXY and what the proxy allows, or add the host to NO_PROXY", tunnel)
	}
	network, isNetwork := errors.AsType[*net.OpError](err)
	_, isThrottle := retry.DefaultThrottleErrorCodes[errorCode(err)]
	switch status := statusOf(err); {
	case isNetwork && network.Op == "proxyconnect":
		return errorf(CauseProxy, "the proxy for %s can't be reached (%v); check HTTPS_PROXY", service, network.Err)
	case status == http.StatusProxyAuthRequired:
		return errorf(CauseProxy, "the proxy for %s wants a user and password; check HTTP_PROXY", service)
	case isTimeout(err):
		return errorf(CauseTimeout, "%s didn't answer in time; check the endpoint, firewalls, HTTPS_PROXY and NO_PROXY", service)
	case isThrottle || status == http.StatusTooManyRequests:
		return errorf(CauseThrottled, "%s is throttling this account; try again, and raise --secret-ttl or the quota if it lasts", service)
	case isNetwork:
		return errorf(CauseUnreachable, "%s can't be reached (%v); check --aws-service-endpoints and HTTPS_PROXY", service, network)
	case status >= http.StatusMultipleChoices:
		return errorf(CauseUnreachable, "%s answered with HTTP %d (%s); try again, and check the endpoint if it lasts", service, status, errorCode(err))
	default:
		return errorf(CauseUnreachable, "%s gave no usable answer; check --aws-service-endpoints, AWS_ENDPOINT_URL and HTTPS_PROXY", service)
	}
}

var plainCode = regexp.MustCompile(`^[A-Za-z]{1,64}$`)

func errorCode(err error) string {
	if api, ok := errors.AsType[smithy.APIError](err); ok && plainCode.MatchString(api.ErrorCode()) {
		return api.ErrorCode()
	}
	return "UnknownError"
}

func statusOf(err error) int {
	if response, ok := errors.AsType[*smithyhttp.ResponseError](err); ok {
		return response.HTTPStatusCode()
	}
	return 0
}

func isTimeout(err error) bool {
	network, ok := errors.AsType[net.Error](err)
	return ok && network.Timeout() || errors.Is(err, context.DeadlineExceeded)
}
