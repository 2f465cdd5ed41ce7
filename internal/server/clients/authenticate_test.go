package clients

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/userdataserver/userdata-server/internal/base/testpki"
)

func requestWith(t *testing.T, authorization string) *http.Request {
	t.Helper()
	r := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/", nil)
	if authorization != "" {
		r.Header.Set("Authorization", authorization)
	}
	return r
}

// The verdicts of identify besides a client's name.
const (
	unknown     = "401"
	unavailable = "503"
)

func identify(set *Set, r *http.Request, reviewer *TokenReviewer) string {
	client, err := set.Authenticate(r, reviewer)
	switch {
	case errors.Is(err, ErrUnknown):
		return unknown
	case errors.Is(err, ErrUnavailable):
		return unavailable
	default:
		return client.Name
	}
}

func TestAuthenticate(t *testing.T) {
	set, ca := mustLoad(t, everyKind), testpki.NewCA(t)
	listed := []*x509.Certificate{ca.Client(t, "ci.example.com").TLS.Leaf, ca.TLS.Leaf}
	verified := &tls.ConnectionState{VerifiedChains: [][]*x509.Certificate{listed}}
	for name, tt := range map[string]struct {
		header string
		tls    *tls.ConnectionState
		want   string
	}{
		"nothing":                     {"", nil, unknown},
		"token":                       {"Bearer inline-token", nil, "inline"},
		"token from a file":           {"bearer  filed-token", nil, "filed"},
		"start of a token":            {"Bearer inline", nil, unknown},
		"empty token":                 {"Bearer ", nil, unknown},
		"other scheme":                {"Basic inline-token", nil, unknown},
		"JWT outside a cluster":       {"Bearer a.b.c", nil, unavailable},
		"certificate":                 {"", verified, "certified"},
		"unverified certificate":      {"", &tls.ConnectionState{PeerCertificates: listed}, unknown},
		"unlisted certificate":        {"", &tls.ConnectionState{VerifiedChains: [][]*x509.Certificate{listed[1:]}}, unknown},
		"token and certificate":       {"Bearer inline-token", verified, "inline"},
		"wrong token and certificate": {"Bearer wrong", verified, unknown},
	} {
		r := requestWith(t, tt.header)
		r.TLS = tt.tls
		if got := identify(set, r, nil); got != tt.want {
			t.Errorf("%s: got %s, want %s", name, got, tt.want)
		}
	}
}
