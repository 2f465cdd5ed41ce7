package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/userdataserver/userdata-server/bench/internal/server"
)

// tlsRounds is few, because a round takes seconds.
const tlsRounds = 3

// tlsBurst serves as the chart does. The client doesn't try again, so that it hides no failure.
func (b *bench) tlsBurst(ctx context.Context) error {
	apiServer := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(object{"status": object{
			"authenticated": true, "audiences": []string{"userdata-server"}, "user": object{"username": "system:serviceaccount:bench:autoscaler"},
		}})
	}))
	defer apiServer.Close()
	w := workloadOf("nodeadm")
	certificate, key := selfSignedRSA()
	profile := workload{"options": w.only("clusterName", "clusterEndpoint", "clusterCIDR", "caBundle", "kubeletConfig", "customUserData")}
	dir, err := b.writeFiles("tls", map[string][]byte{
		"tls.crt": certificate, "tls.key": key, "token": []byte("header.claims.signature"),
		"kube-ca.crt":           pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: apiServer.Certificate().Raw}),
		"clients.yaml":          []byte("clients: [{name: autoscaler, serviceAccount: bench/autoscaler, profiles: [cluster]}]"),
		"profiles/cluster.yaml": profile.indented(),
	})
	if err != nil {
		return err
	}
	config := b.ours("--tls-cert="+dir+"/tls.crt", "--tls-key="+dir+"/tls.key", "--clients="+dir+"/clients.yaml", "--profiles="+dir+"/profiles",
		"--kube-server="+apiServer.URL, "--kube-ca-file="+dir+"/kube-ca.crt", "--kube-token-file="+dir+"/token")
	request := w.only("labels", "taints").with("profiles", []string{"cluster"})

	printHeader("Round", "Answers", "Median time to an answer", "Time to the last", "Server's CPU time", "Peak memory")
	for round := range min(b.rounds, tlsRounds) {
		if err := b.tlsBurstOnce(ctx, round+1, config, dir, request); err != nil {
			return err
		}
	}
	b.printVerdicts()
	return nil
}

func (b *bench) tlsBurstOnce(ctx context.Context, round int, config server.Config, dir string, request workload) error {
	s, err := server.Start(config)
	if err != nil {
		return err
	}
	defer s.Stop()
	burst := exec.CommandContext(ctx, filepath.Join(b.bin, "bench", "burst"),
		"-url=https://"+s.Address, "-ca="+dir+"/tls.crt", "-token="+dir+"/token", fmt.Sprint("-calls=", burstSize))
	burst.Stdin = bytes.NewReader(request.compact())
	out, err := burst.CombinedOutput()
	var calls []struct {
		Nanoseconds time.Duration
		Error       string
	}
	if err := errors.Join(err, json.Unmarshal(out, &calls)); err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	all := make(answers, len(calls))
	for i, call := range calls {
		all[i] = answer{status: http.StatusOK, took: call.Nanoseconds}
		if call.Error != "" { // its start names the port
			all[i] = answer{took: call.Nanoseconds, err: errors.New(call.Error[strings.LastIndex(call.Error, ": ")+2:])}
		}
	}
	cpu, cpuErr := s.CPUTime()
	peak, err := s.PeakMemory()
	printRow(round, all, all.latency(0.5), all.latency(1), cpu, peak)
	b.require(all.all(answer.succeeded), "round %d: every call succeeds at its first try", round)
	b.judgeMemory(fmt.Sprint("round ", round), peak, stressMemory)
	return errors.Join(cpuErr, err)
}

// selfSignedRSA returns the PEM of a certificate for loopback, with the kind of key that Helm and cert-manager make.
func selfSignedRSA() (certificate, key []byte) {
	private := must(rsa.GenerateKey(rand.Reader, 2048))
	template := &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().Add(time.Hour)}
	der := must(x509.CreateCertificate(rand.Reader, template, template, &private.PublicKey, private))
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(private))})
}
