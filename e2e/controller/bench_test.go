package controller

import (
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/userdataserver/userdata-server/e2e/internal/expect"
	"github.com/userdataserver/userdata-server/e2e/internal/harness"
	"github.com/userdataserver/userdata-server/e2e/internal/management"
	"github.com/userdataserver/userdata-server/e2e/internal/pods"
)

const (
	configCount = 1000
	senders     = 32

	machineJSON = `{"apiVersion": "cluster.x-k8s.io/v1beta2", "kind": "Machine", "metadata": {"name": "m%[1]d"}, "spec": {
		"clusterName": "demo", "version": "v1.34.3",
		"bootstrap": {"configRef": {"apiGroup": "bootstrap.cluster.x-k8s.io", "kind": "UserdataConfig", "name": "m%[1]d"}},
		"infrastructureRef": {"apiGroup": "infrastructure.cluster.x-k8s.io", "kind": "StandInMachine", "name": "m%[1]d"}}}`
	configJSON = `{"apiVersion": "bootstrap.cluster.x-k8s.io/v1alpha1", "kind": "UserdataConfig", "metadata": {"name": "m%[1]d",
		"ownerReferences": [{"apiVersion": "cluster.x-k8s.io/v1beta2", "kind": "Machine", "name": "m%[1]d", "uid": %[2]q, "controller": true}]},
		"spec": {"request": {"family": %[3]q, "profiles": ["corp"], "labels": {"machine": "m%[1]d"}, "taints": ["spot:NoSchedule"]}}}`
)

// BenchmarkThousandConfigs times from the first config's creation to the last
// Secret. Cluster API's own controller isn't run: the configs come with their owners.
// kubeadm needs a token for each Machine, and nodeadm needs none.
func BenchmarkThousandConfigs(b *testing.B) {
	for _, family := range []string{"nodeadm", "kubeadm"} {
		b.Run(family, func(b *testing.B) { benchmarkConfigs(b, family) })
	}
}

func benchmarkConfigs(b *testing.B, family string) {
	c := management.Install(b, harness.StartControlPlane(b), `
clients: [{name: tenant, serviceAccount: default/userdata, profiles: [corp]}]
profiles: {corp: {options: {labels: {team: platform}, preBootstrap: [echo hello]}}}`)
	c.InstallClusterAPI()
	c.Kubectl("create", "serviceaccount", "userdata")
	c.Create(c.ClusterManifests("default", endpoint))
	c.Kubectl("patch", "cluster", "demo", "--subresource=status", "--type=merge", "--patch=status: {initialization: {controlPlaneInitialized: true}}")
	uids := createAll(b, c, "cluster.x-k8s.io/v1beta2/namespaces/default/machines", func(i int) string { return fmt.Sprintf(machineJSON, i) })
	c.StartServer()
	controller := c.StartController()
	controller.WaitForLog("Starting workers")

	b.ResetTimer()
	start := time.Now()
	createAll(b, c, "bootstrap.cluster.x-k8s.io/v1alpha1/namespaces/default/userdataconfigs", func(i int) string {
		return fmt.Sprintf(configJSON, i, uids[i], family)
	})
	controller.WaitFor("every Secret", func() bool { return strings.Count(controller.Log(), "wrote the data Secret") >= configCount })
	b.StopTimer()
	b.ReportMetric(time.Since(start).Seconds(), "s")
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(peakMiB(b, pods.ControllerPath), "peak-MiB")
	cpu := series(b, "process_cpu_seconds_total")[0]
	b.ReportMetric(parseNumber(b, strings.Fields(cpu)[1]), "controller-CPU-s")

	secrets := c.Kubectl("get", "secrets", "--field-selector=type=cluster.x-k8s.io/secret", "--output=name")
	expect.Equal(b, "Secrets", len(strings.Fields(secrets)), configCount)
}

// createAll posts configCount objects, and returns their UIDs. kubectl would send one at a time.
func createAll(b *testing.B, c *management.Cluster, path string, object func(i int) string) []string {
	b.Helper()
	admin := c.CA.Client(b, "admin", "system:masters")
	client := &http.Client{Transport: &http.Transport{
		TLSClientConfig: &tls.Config{RootCAs: c.CA.Pool(), Certificates: []tls.Certificate{admin.TLS}}, MaxIdleConnsPerHost: senders,
	}}
	uids := make([]string, configCount)
	var group errgroup.Group
	group.SetLimit(senders)
	for i := range uids {
		group.Go(func() error {
			response, err := client.Post(c.URL+"/apis/"+path, "application/json", strings.NewReader(object(i)))
			if err != nil {
				return err
			}
			defer response.Body.Close()
			body, err := io.ReadAll(response.Body)
			if err != nil || response.StatusCode != http.StatusCreated {
				return fmt.Errorf("%s: %s", response.Status, body)
			}
			var created struct{ Metadata metadata }
			err = json.Unmarshal(body, &created)
			uids[i] = created.Metadata.UID
			return err
		})
	}
	expect.NoError(b, group.Wait())
	return uids
}

// peakMiB returns the most memory that a running program has had resident.
func peakMiB(b *testing.B, program string) float64 {
	b.Helper()
	processes, err := filepath.Glob("/proc/[0-9]*")
	expect.NoError(b, err)
	for _, process := range processes {
		// An error means that the process has ended.
		if commandLine, _ := os.ReadFile(process + "/cmdline"); strings.HasPrefix(string(commandLine), program+"\x00") {
			status, err := os.ReadFile(process + "/status")
			expect.NoError(b, err)
			return parseNumber(b, string(regexp.MustCompile(`VmHWM:\s+(\d+) kB`).FindSubmatch(status)[1])) / 1024
		}
	}
	b.Fatalf("%s isn't running", program)
	return 0
}

func parseNumber(b *testing.B, text string) float64 {
	b.Helper()
	number, err := strconv.ParseFloat(text, 64)
	expect.NoError(b, err)
	return number
}
