package harness

import (
	"fmt"
	"net/url"
	"regexp"
	"testing"
)

// ProxiedHost is a name for loopback that only a Tinyproxy resolves. Reaching
// it proves that the proxy was used; Go never proxies a loopback address.
const ProxiedHost = "sm.test"

var connectLine = regexp.MustCompile(`Request \(file descriptor \d+\): CONNECT (\S+)`)

// Tinyproxy is a real HTTP proxy.
type Tinyproxy struct {
	*Process
	// URL is the value for HTTPS_PROXY, with the credentials if there are any.
	URL string
}

// StartTinyproxy starts a proxy that demands credentials, unless they are nil.
// tinyproxy takes only letters, digits and "-._" in them.
func StartTinyproxy(t testing.TB, credentials *url.Userinfo) *Tinyproxy {
	t.Helper()
	port := FreePort()
	config := fmt.Sprintf("Listen 127.0.0.1\nPort %s\nTimeout 60\nLogLevel Info\n", port)
	if credentials != nil {
		password, _ := credentials.Password()
		config += fmt.Sprintf("BasicAuth %s %s\n", credentials.Username(), password)
	}
	// A Root gives the proxy a hosts file of its own.
	root := NewRoot(t)
	root.WriteFile("/etc/hosts", "127.0.0.1 localhost "+ProxiedHost+"\n", 0o644)
	root.WriteFile("/etc/tinyproxy.conf", config, 0o600)
	process := root.Background(Command{Args: []string{Tool(t, "tinyproxy"), "-d", "-c", "/etc/tinyproxy.conf"}})
	process.WaitForLog("Accepting connections")
	address := url.URL{Scheme: "http", User: credentials, Host: "127.0.0.1:" + port}
	return &Tinyproxy{Process: process, URL: address.String()}
}

// Connects returns the host:port of each CONNECT request so far, including
// those that were refused for their credentials.
func (p *Tinyproxy) Connects() []string {
	var targets []string
	for _, match := range connectLine.FindAllStringSubmatch(p.Log(), -1) {
		targets = append(targets, match[1])
	}
	return targets
}
