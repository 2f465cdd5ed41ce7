package secrets

import (
	"bytes"
	"errors"
	"log/slog"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/userdataserver/userdata-server/internal/base/testpki"
	"github.com/userdataserver/userdata-server/render/node"
)

func expectError(t *testing.T, store *Store, ref node.SecretRef, cause Cause, text string) (temporary bool) {
	t.Helper()
	got, err := store.Get(t.Context(), ref)
	failed, ok := errors.AsType[*Error](err)
	if !ok || got != "" {
		t.Fatalf("got %q, %v; want an *Error", got, err)
	}
	if failed.Cause != cause || !strings.Contains(failed.Message, text) || strings.Contains(failed.Message, canary) {
		t.Errorf("got %s: %s\nwant %s: %s", failed.Cause, failed, cause, text)
	}
	return failed.Temporary()
}

func TestAnswersOfSecretsManager(t *testing.T) {
	for name, tt := range map[string]struct {
		answer           http.HandlerFunc
		cause            Cause
		text             string
		temporary, stale bool
	}{
		"missing":    {apiError(400, "ResourceNotFoundException"), CauseNotFound, "doesn't exist", false, false},
		"deleted":    {apiError(400, "InvalidRequestException"), CauseNotFound, "deletion", false, false},
		"denied":     {apiError(400, "AccessDeniedException"), CauseDenied, "GetSecretValue", false, false},
		"KMS":        {apiError(400, "DecryptionFailure"), CauseDenied, "kms:Decrypt", false, false},
		"bad id":     {apiError(400, "ValidationException"), CauseInvalid, "versionId", false, false},
		"revoked":    {apiError(400, "UnrecognizedClientException"), CauseCredentials, "Unrecognized", true, false},
		"expired":    {apiError(400, "ExpiredTokenException"), CauseCredentials, "have expired", true, true},
		"throttled":  {apiError(400, "ThrottlingException"), CauseThrottled, "--secret-ttl", true, true},
		"broken":     {apiError(500, "InternalServiceError"), CauseUnreachable, "HTTP 500", true, true},
		"web page":   {reply(403, "<html>"+canary), CauseUnreachable, "HTTP 403", true, true},
		"cut short":  {reply(200, `{"SecretString": "`+canary), CauseUnreachable, "no usable answer", true, true},
		"empty JSON": {reply(200, `{}`), CauseUnreachable, "no value", true, true},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFakeAWS(t)
			var failing atomic.Bool
			healthy := f.secret
			f.secret = func(w http.ResponseWriter, r *http.Request) {
				if failing.Load() {
					tt.answer(w, r)
				} else {
					healthy(w, r)
				}
			}
			var log bytes.Buffer
			f.config.TTL, f.config.MaxStale, f.config.Logger = 0, time.Hour, slog.New(slog.NewTextHandler(&log, nil))
			store := newStore(t, f.config)
			expectValue(t, store, plainRef, canary)

			failing.Store(true)
			if got := expectError(t, store, node.SecretRef{ID: "cold"}, tt.cause, tt.text); got != tt.temporary {
				t.Errorf("Temporary() = %t", got)
			}
			if got, err := store.Get(t.Context(), plainRef); (got == canary) != tt.stale {
				t.Errorf("the cached secret gave %q, %v", got, err)
			}
			if strings.Contains(log.String(), canary) || strings.Contains(log.String(), "stale") != tt.stale {
				t.Errorf("log: %s", &log)
			}
		})
	}
}

func TestFailuresOnTheWay(t *testing.T) {
	for name, tt := range map[string]struct {
		arrange func(*testing.T, *fakeAWS)
		cause   Cause
		text    string
	}{
		"wrong CA": {func(t *testing.T, f *fakeAWS) {
			f.config.CABundle = testpki.NewCA(t).CertFile
		}, CauseUntrustedCertificate, "Secrets Manager at 127.0.0.1"},
		"wrong CA for STS": {func(t *testing.T, f *fakeAWS) {
			useWebIdentity(t)
			f.config.CABundle = testpki.NewCA(t).CertFile
		}, CauseUntrustedCertificate, "STS at 127.0.0.1"},
		"closed port": {func(_ *testing.T, f *fakeAWS) {
			f.config.ServiceEndpoints = ""
		}, CauseUnreachable, nowhere},
		"proxy is down": {func(t *testing.T, f *fakeAWS) {
			f.behindProxy(t, "HTTPS_PROXY", nowhere)
		}, CauseProxy, nowhere},
		"proxy refuses": {func(t *testing.T, f *fakeAWS) {
			f.behindProxy(t, "HTTPS_PROXY", serve(t, reply(http.StatusProxyAuthRequired, canary)))
		}, CauseProxy, "407"},
		"proxy refuses STS": {func(t *testing.T, f *fakeAWS) {
			useWebIdentity(t)
			f.behindProxy(t, "HTTPS_PROXY", serve(t, reply(http.StatusForbidden, canary)))
		}, CauseProxy, "sts.test"},
		"silence": {func(t *testing.T, f *fakeAWS) {
			f.secret = silence(t)
		}, CauseTimeout, "didn't answer"},
		"no credentials": {func(t *testing.T, _ *fakeAWS) {
			t.Setenv("AWS_ACCESS_KEY_ID", "")
		}, CauseCredentials, "IRSA"},
		"no token file": {func(t *testing.T, _ *fakeAWS) {
			useWebIdentity(t)
			t.Setenv("AWS_WEB_IDENTITY_TOKEN_FILE", t.TempDir()+"/absent")
		}, CauseCredentials, "/absent"},
		"role not trusted": {func(t *testing.T, f *fakeAWS) {
			useWebIdentity(t)
			f.sts = reply(http.StatusForbidden, "<ErrorResponse><Error><Code>AccessDenied</Code><Message>"+canary+"</Message></Error></ErrorResponse>")
		}, CauseCredentials, "trust policy"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFakeAWS(t)
			tt.arrange(t, f)
			if temporary := expectError(t, newStore(t, f.config), plainRef, tt.cause, tt.text); !temporary {
				t.Error("the error isn't temporary")
			}
		})
	}
}

func TestSilentSTSConnectionIsGivenUp(t *testing.T) {
	f := newFakeAWS(t)
	useWebIdentity(t)
	var asked atomic.Bool
	healthy := f.sts
	f.sts = func(w http.ResponseWriter, r *http.Request) {
		if asked.Swap(true) {
			healthy(w, r)
		} else {
			silence(t)(w, r)
		}
	}
	store := newStore(t, f.config)
	_, _ = store.Get(t.Context(), plainRef) // its retry may or may not beat the deadline
	expectValue(t, store, plainRef, canary)
}

func TestBrokenJSONIsNotQuoted(t *testing.T) {
	f := newFakeAWS(t)
	f.secret = reply(http.StatusOK, `{"SecretString": "{\"`+canary+`\": `+canary+`}"}`)
	expectError(t, newStore(t, f.config), node.SecretRef{ID: "a", JSONKey: "k"}, CauseMissingKey, "isn't a JSON object")
}
