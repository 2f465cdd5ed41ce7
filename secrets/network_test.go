package secrets

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/userdataserver/userdata-server/internal/base/testpki"
)

func TestNewRefusesBadSettings(t *testing.T) {
	ca := testpki.NewCA(t)
	good := string(ca.CertPEM)
	for name, tt := range map[string]struct {
		config          Config
		variable, value string
		want            string
	}{
		"no CA file":       {config: Config{CABundle: t.TempDir() + "/absent"}, want: "--aws-ca-bundle: open"},
		"a key for a CA":   {config: Config{CABundle: ca.KeyFile}, want: "no PEM certificate"},
		"truncated bundle": {config: Config{CABundle: tempFile(t, good+good[:100])}, want: "cut short"},
		"damaged bundle":   {config: Config{CABundle: tempFile(t, good+strings.Replace(good, "MII", "AAA", 1))}, want: "certificate 2"},
		"endpoints":        {config: Config{ServiceEndpoints: "x"}, want: "--aws-service-endpoints"},
		"negative TTL":     {config: Config{TTL: -1}, want: "negative"},
		"SDK's bundle":     {variable: "AWS_CA_BUNDLE", value: ca.KeyFile, want: "AWS_CA_BUNDLE"},
		"proxy escape":     {variable: "https_proxy", value: "http://u:%" + canary + "@proxy.test", want: "percent-encode"},
		"proxy password":   {variable: "HTTPS_PROXY", value: "http://u:1#" + canary + "@proxy.test", want: "percent-encode"},
	} {
		t.Run(name, func(t *testing.T) {
			isolate(t)
			if tt.variable != "" {
				t.Setenv("HTTPS_PROXY", "")
				t.Setenv(tt.variable, tt.value)
			}
			if _, err := New(tt.config); err == nil || !strings.Contains(err.Error(), tt.want) || strings.Contains(err.Error(), canary) {
				t.Errorf("got %v, want %q", err, tt.want)
			}
		})
	}
}

func TestBothBundlesAreTrustedTogether(t *testing.T) {
	isolate(t)
	flag, variable := testpki.NewCA(t), testpki.NewCA(t)
	t.Setenv("AWS_CA_BUNDLE", variable.CertFile)
	want := flag.Pool()
	want.AddCert(variable.TLS.Leaf)
	if got, err := loadRoots(flag.CertFile); err != nil || !got.Equal(want) {
		t.Errorf("the roots aren't exactly the two CAs: %v", err)
	}
}

// This only asks which way a request would go. It sends none.
func TestProxyChoice(t *testing.T) {
	isolate(t)
	t.Setenv("HTTP_PROXY", nowhere)
	t.Setenv("HTTPS_PROXY", nowhere)
	t.Setenv("no_proxy", ".internal.test")
	proxy, err := proxyFromEnvironment()
	if err != nil {
		t.Fatal(err)
	}
	for host, want := range map[string]bool{
		"sts.test": true, "10.0.0.1": true, "sts.internal.test": false,
		"169.254.169.254": false, "169.254.170.23:80": false, "[fd00:ec2::254]": false, "[fd00:ec2::23]": false,
	} {
		for _, scheme := range []string{"http", "https"} {
			if got, err := proxy(&http.Request{URL: &url.URL{Scheme: scheme, Host: host}}); err != nil || (got != nil) != want {
				t.Errorf("%s://%s goes by %v, %v", scheme, host, got, err)
			}
		}
	}
}
