package family

import (
	"crypto/x509"
	"slices"
	"strings"

	"github.com/userdataserver/userdata-server/internal/base/b64"
	"github.com/userdataserver/userdata-server/internal/base/document"
	"github.com/userdataserver/userdata-server/internal/base/memo"
	"github.com/userdataserver/userdata-server/render/internal/report"
	"github.com/userdataserver/userdata-server/render/node"
)

// Certs is a bundle of certificates, in one spelling whatever the input's.
type Certs struct {
	PEM string
	// Base64 is base64 of PEM.
	Base64 string
	// Each holds the PEM of each certificate.
	Each []string

	fault report.Known
}

// Certs reads PEM, or base64 of PEM, and reports text that is neither.
func (j *Job) Certs(value node.Value, at report.Place) Certs {
	if placeholder, ok := Placeholder(value); ok {
		return Certs{PEM: placeholder, Base64: placeholder, Each: []string{placeholder}}
	}
	certs := j.parseCerts(value.Text)
	if certs.fault != "" {
		j.Errorf(at, node.CodeInvalid, "%s", certs.fault)
	}
	return certs
}

func (j *Job) parseCerts(text string) Certs {
	return memo.Get(j.Cache, "certs", text, func() Certs { return readCerts(text) })
}

const (
	beginMarker = "-----BEGIN "
	beginCert   = "-----BEGIN CERTIFICATE-----"
	endCert     = "-----END CERTIFICATE-----"
)

// readCerts does not use pem.Decode, which skips a damaged block without a word
// and refuses PEM that YAML has indented or folded.
func readCerts(text string) Certs {
	if !strings.Contains(text, beginMarker) {
		decoded, _ := b64.Decode(text)
		text = string(document.UTF8(decoded))
	}
	switch blocks := strings.Count(text, beginMarker); {
	case blocks == 0:
		return Certs{fault: "holds no certificate; give PEM (-----BEGIN CERTIFICATE-----...) or base64 of PEM"}
	case blocks != strings.Count(text, beginCert):
		return Certs{fault: "holds a PEM block that is not a certificate, such as a private key; give only certificates"}
	}
	var certs Certs
	pem := make([]byte, 0, len(text)+1)
	for _, block := range strings.Split(text, beginCert)[1:] {
		body, _, closed := strings.Cut(block, endCert)
		der, _ := b64.Decode(body)
		if _, err := x509.ParseCertificate(der); err != nil || !closed {
			return Certs{fault: "holds a certificate that is cut short or damaged; copy it again"}
		}
		start := len(pem)
		pem = appendPEM(pem, der)
		certs.Each = append(certs.Each, string(pem[start:]))
	}
	certs.PEM, certs.Base64 = strings.Join(certs.Each, ""), b64.Encode(pem)
	return certs
}

func appendPEM(out, der []byte) []byte {
	const bytesPerLine = 48
	out = append(out, beginCert+"\n"...)
	for line := range slices.Chunk(der, bytesPerLine) {
		out = append(b64.Append(out, line), '\n')
	}
	return append(out, endCert+"\n"...)
}
