package handlers_test

import (
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

var bootPath = regexp.MustCompile(`https://boot.example.com(/v1/boot/[\w-]+)`)

func pointerQuery(ttl time.Duration) string {
	return "?delivery=pointer&expiresAt=" + time.Now().Add(ttl).UTC().Format(time.RFC3339)
}

func TestPointers(t *testing.T) {
	for _, family := range []string{"eks", "ignition"} {
		synctest.Test(t, func(t *testing.T) {
			issuer, replica := newFixture(t, clientsFile), newFixture(t, clientsFile)
			replica.token = ""
			request := withSecret("{id: ok/a}") + "\npreBootstrap: [" + strings.Repeat("a", 20000) + "]\nkubeletConfig: {maxPods: 9}\n"
			pointer := issuer.post(family+pointerQuery(time.Minute), request+"taints: ['a:NoSchedule', 'b:NoSchedule']")
			expect(t, pointer, 200)
			if again := newFixture(t, clientsFile).post(family+pointerQuery(time.Minute), "taints: ['b:NoSchedule', 'a:NoSchedule']\n"+request); again.Body.String() != pointer.Body.String() {
				t.Errorf("the same request and expiry gave\n%s\nand\n%s", pointer.Body, again.Body)
			}
			path := bootPath.FindStringSubmatch(pointer.Body.String())[1]

			inline := issuer.post(family+"?maxSize=0", request+"taints: ['a:NoSchedule', 'b:NoSchedule']").Body.String()
			expect(t, replica.get(path), 200, inline, canary)
			expect(t, replica.get(path+"A"), 403, "altered")
			hasAll(t, replica.logs.String(), `"client":"autoscaler"`, `"outcome":"served","route":"boot"`)

			for _, changed := range []string{"ok/*", `"demo", `, "name: autoscaler"} {
				replica.setClients(strings.Replace(clientsFile, changed, map[string]string{"ok/*": "other", "name: autoscaler": "name: other"}[changed], 1))
				expect(t, replica.get(path), 403)
			}
			replica.setClients(clientsFile)
			time.Sleep(time.Minute)
			expect(t, replica.get(path), 403, "expired")
			hasAll(t, replica.logs.String(), `"cause":"the pointer has expired`, `"cause":"the pointer was altered`)

			token := strings.TrimPrefix(path, "/v1/boot/")
			if strings.Contains(issuer.logs.String()+replica.logs.String()+replica.get("/metrics").Body.String(), token[:20]) {
				t.Error("the token is in a log or a metric")
			}
		})
	}
}

func TestPointersThatAreRefused(t *testing.T) {
	f := newFixture(t, "")
	expect(t, f.post("eks?delivery=pointer", "profiles: [demo]"), 400, "expiresAt")
	expect(t, f.post("eks"+pointerQuery(-time.Minute), "clusterName: a"), 422, "expiresAt", "caBundle")
	expect(t, f.post("eks"+pointerQuery(2*time.Hour), "profiles: [demo]"), 422, "--pointer-max-ttl")
	expect(t, f.post("nodeadm"+pointerQuery(time.Minute), "profiles: [demo]"), 422, "nodeadm")
	expect(t, f.post("eks"+pointerQuery(time.Minute), "profiles: [demo]\nfiles: [{path: /a, content: !!binary /w==}]"), 422, "binary")
}

func TestAPointerFromADryRunServesNoSecret(t *testing.T) {
	f := newFixture(t, clientsFile)
	path := bootPath.FindStringSubmatch(f.post("eks"+pointerQuery(time.Minute)+"&dryRun=true", withSecret("{id: ok/a}")).Body.String())[1]
	expect(t, f.get(path), 200, "SECRET-PLACEHOLDER:ok/a")
}
