// Package testpki makes a private CA and its certificates for tests.
package testpki

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// Certificate is a key pair, in memory and in files that last as long as the test.
type Certificate struct {
	TLS               tls.Certificate
	CertPEM, KeyPEM   []byte
	CertFile, KeyFile string
}

// CA issues certificates. Its CertFile is the bundle that trusts them.
type CA struct {
	Certificate
}

// NewCA makes a self-signed CA.
func NewCA(t testing.TB) *CA {
	t.Helper()
	return &CA{issue(t, nil, &x509.Certificate{
		Subject:               pkix.Name{CommonName: "test CA " + rand.Text()},
		IsCA:                  true,
		BasicConstraintsValid: true,
		KeyUsage:              x509.KeyUsageCertSign | x509.KeyUsageCRLSign,
	})}
}

// Pool returns a pool that holds only this CA.
func (ca *CA) Pool() *x509.CertPool {
	pool := x509.NewCertPool()
	pool.AddCert(ca.TLS.Leaf)
	return pool
}

// Server issues a certificate for localhost, the loopback addresses and hosts.
func (ca *CA) Server(t testing.TB, hosts ...string) Certificate {
	t.Helper()
	template := leaf("test server", x509.ExtKeyUsageServerAuth)
	for _, host := range append([]string{"localhost", "127.0.0.1", "::1"}, hosts...) {
		if ip := net.ParseIP(host); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	return issue(t, ca, template)
}

// Client issues a client certificate.
func (ca *CA) Client(t testing.TB, commonName string, organizations ...string) Certificate {
	t.Helper()
	template := leaf(commonName, x509.ExtKeyUsageClientAuth)
	template.Subject.Organization = organizations
	return issue(t, ca, template)
}

func leaf(commonName string, usage x509.ExtKeyUsage) *x509.Certificate {
	return &x509.Certificate{
		Subject:     pkix.Name{CommonName: commonName},
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{usage},
	}
}

// issue signs template with ca, or with its own key if ca is nil.
func issue(t testing.TB, ca *CA, template *x509.Certificate) Certificate {
	t.Helper()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatalf("issuing a certificate for %s: %v", template.Subject, err)
		}
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	check(err)
	template.NotBefore = time.Now().Add(-time.Hour)
	template.NotAfter = time.Now().Add(24 * time.Hour)
	parent, signer := template, any(key)
	if ca != nil {
		parent, signer = ca.TLS.Leaf, ca.TLS.PrivateKey
	}
	certDER, err := x509.CreateCertificate(rand.Reader, template, parent, key.Public(), signer)
	check(err)
	keyDER, err := x509.MarshalECPrivateKey(key)
	check(err)

	dir := t.TempDir()
	cert := Certificate{
		CertPEM:  pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certDER}),
		KeyPEM:   pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: keyDER}),
		CertFile: filepath.Join(dir, "tls.crt"),
		KeyFile:  filepath.Join(dir, "tls.key"),
	}
	check(os.WriteFile(cert.CertFile, cert.CertPEM, 0o600))
	check(os.WriteFile(cert.KeyFile, cert.KeyPEM, 0o600))
	cert.TLS, err = tls.LoadX509KeyPair(cert.CertFile, cert.KeyFile)
	check(err)
	return cert
}
