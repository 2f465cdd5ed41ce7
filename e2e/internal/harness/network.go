package harness

import (
	"crypto/tls"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"
)

// firstPort is above kubelet's ports and well below the kernel's ephemeral range.
const firstPort = 20000

var portsTaken atomic.Int32

// FreePort returns a port that nothing else will take. The sandbox has its
// network to itself, so counting is enough, and a server may bind it late.
func FreePort() string {
	return strconv.Itoa(firstPort + int(portsTaken.Add(1)))
}

// FreeAddress returns a loopback address with a FreePort.
func FreeAddress() string { return "127.0.0.1:" + FreePort() }

func newClient(config *tls.Config) *http.Client {
	return &http.Client{
		Transport: &http.Transport{TLSClientConfig: config, DisableKeepAlives: true},
		Timeout:   time.Minute,
	}
}

func answersOK(client *http.Client, url string) bool {
	response, err := client.Get(url)
	if err != nil {
		return false
	}
	_ = response.Body.Close()
	return response.StatusCode == http.StatusOK
}
