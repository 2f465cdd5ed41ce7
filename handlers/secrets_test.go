package handlers_test

import (
	"encoding/json"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
)

func withSecret(ref string) string {
	return "profiles: [demo]\nfiles: [{path: /a, content: {secretRef: " + ref + "}}]"
}

func TestWhoMayHaveWhat(t *testing.T) {
	for name, c := range map[string]struct {
		clients, token, query, body string
		status, calls               int
		audit                       string
	}{
		"no token":               {clientsFile, "", "", "profiles: [demo]", 401, 0, ""},
		"a wrong token":          {clientsFile, "nope", "", "profiles: [demo]", 401, 0, ""},
		"allowed":                {clientsFile, "autoscaler-token", "", withSecret("{id: ok/a}"), 200, 1, `"client":"autoscaler","remote":"192.0.2.1:1234","secrets":["ok/a"],"outcome":"served"`},
		"not allowed":            {clientsFile, "guest-token", "", withSecret("{id: ok/a}"), 403, 0, `"outcome":"denied"`},
		"one of two not allowed": {clientsFile, "autoscaler-token", "", withSecret("{id: ok/a}") + "\ncaBundle: {secretRef: {id: other}}", 403, 0, `["other","ok/a"]`},
		"another region":         {clientsFile, "autoscaler-token", "", withSecret("{id: ok/a, region: eu-west-1}"), 403, 0, "denied"},
		"an ARN":                 {clientsFile, "autoscaler-token", "", withSecret("{id: 'arn:aws:secretsmanager:eu-west-1:111111111111:secret:ok/a'}"), 403, 0, "denied"},
		"a URL for the server":   {clientsFile, "autoscaler-token", "", withSecret("{id: ok/a, endpoint: 'http://127.0.0.1:9'}"), 422, 0, ""},
		"missing":                {clientsFile, "autoscaler-token", "", withSecret("{id: ok/gone}"), 422, 1, `"outcome":"failed"`},
		"AWS is down":            {clientsFile, "autoscaler-token", "", withSecret("{id: ok/down}"), 503, 1, "failed"},
		"empty":                  {clientsFile, "autoscaler-token", "", "profiles: [demo]\ncustomUserData: {secretRef: {id: ok/empty}}", 422, 1, "failed"},
		"no certificate in it":   {clientsFile, "autoscaler-token", "", "profiles: [demo]\ncaBundle: {secretRef: {id: ok/a}}", 422, 1, "failed"},
		"cached, not allowed":    {clientsFile, "guest-token", "", withSecret("{id: ok/cached}"), 403, 0, "denied"},
		"a dry run":              {clientsFile, "autoscaler-token", "?dryRun=true&strict=true", withSecret("{id: ok/a}"), 200, 0, "dry-run"},
		"a dry run not allowed":  {clientsFile, "guest-token", "?dryRun=true", withSecret("{id: ok/a}"), 403, 0, "denied"},
		"fetched on the node":    {clientsFile, "guest-token", "", withSecret("{id: any, fetchOn: node}"), 200, 0, ""},
		"no clients file":        {"", "", "", withSecret("{id: ok/a}"), 403, 0, "denied"},
		"no clients, a dry run":  {"", "", "?dryRun=true", withSecret("{id: ok/a}"), 200, 0, "dry-run"},
		"a profile not allowed":  {clientsFile, "guest-token", "", "profiles: [demo, cilium]", 403, 0, ""},
		"one that selects":       {clientsFile, "guest-token", "", "profiles: [demo]\nlabels: {cni: cilium}", 403, 0, ""},
		"allowed but unknown":    {clientsFile, "autoscaler-token", "", "profiles: [missing]", 422, 0, ""},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, c.clients)
			f.token = c.token
			answer := f.post("eks"+c.query, c.body)
			expect(t, answer, c.status)
			if calls := f.secrets.calls.Load(); calls != int64(c.calls) {
				t.Errorf("%d calls for secrets, want %d", calls, c.calls)
			}
			if served := strings.Contains(answer.Body.String(), canary); served != (name == "allowed") {
				t.Errorf("the answer holds the secret: %t", served)
			}
			if lines := strings.Count(f.logs.String(), `"msg":"audit"`); (lines == 1) != (c.audit != "") {
				t.Errorf("%d audit lines:\n%s", lines, &f.logs)
			}
			hasAll(t, f.logs.String(), c.audit)
			if elsewhere := f.logs.String() + f.get("/metrics").Body.String(); strings.Contains(elsewhere, canary) || strings.Contains(elsewhere, "-token") {
				t.Errorf("a secret or a token is in a log or a metric:\n%s", elsewhere)
			}
		})
	}
}

func TestOnlySecretsThatAreNotCachedAreFetched(t *testing.T) {
	f := newFixture(t, clientsFile)
	answer := f.post("eks", "profiles: [demo]\nfiles: [{path: /a, content: {secretRef: {id: ok/cached}}}, {path: /b, content: {secretRef: {id: ok/b}}}]")
	if expect(t, answer, 200); strings.Count(answer.Body.String(), canary) != 2 || f.secrets.calls.Load() != 1 {
		t.Errorf("%d calls gave:\n%s", f.secrets.calls.Load(), answer.Body)
	}
}

func TestTheAuditLineIsJSONWhateverTheClientsName(t *testing.T) {
	f := newFixture(t, clientsFile)
	f.setClients(strings.Replace(clientsFile, "name: autoscaler", `name: 'a"b\'`, 1))
	expect(t, f.post("eks", withSecret("{id: ok/a}")+"\ncaBundle: {secretRef: {id: other}}"), 403)
	type line struct {
		Level, Msg, Client, Remote, Outcome, Route, Family string
		Secrets                                            []string
		Status                                             int
	}
	var got struct {
		Time time.Time
		line
	}
	text, _, _ := strings.Cut(f.logs.String(), "\n")
	err := json.Unmarshal([]byte(text), &got)
	want := line{"INFO", "audit", `a"b\`, "192.0.2.1:1234", "denied", "userdata", "eks", []string{"other", "ok/a"}, 403}
	if diff := cmp.Diff(want, got.line); err != nil || diff != "" || got.Time.IsZero() {
		t.Errorf("%v in %s\n%s", err, text, diff)
	}
}

func TestAMissingSecretHidesNoOtherError(t *testing.T) {
	f := newFixture(t, clientsFile)
	expect(t, f.post("eks", withSecret("{id: ok/gone}")+"\nlabels: {password=hunter2: }"), 422, "not found", "labels[password=hunter2]")
	if hasAll(t, f.logs.String(), "invalid labels"); strings.Contains(f.logs.String(), "hunter2") {
		t.Errorf("a label's key is in the log:\n%s", &f.logs)
	}
}

func TestASecretThatNeverComesIsA503InTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		expect(t, newFixture(t, clientsFile).post("eks", withSecret("{id: ok/never}")), 503)
		if waited := time.Since(start); waited >= 5*time.Second {
			t.Errorf("answered after %v", waited)
		}
	})
}

func TestARefusalDoesNotTellWhatExists(t *testing.T) {
	f := newFixture(t, clientsFile)
	f.token = "guest-token"
	exists, absent := f.post("eks", "profiles: [cilium]").Body.String(), f.post("eks", "profiles: [absent]").Body.String()
	if strings.ReplaceAll(exists, "cilium", "absent") != absent {
		t.Errorf("%s\n%s", exists, absent)
	}
}

func TestNoSecretLeavesWithoutItsAuditLine(t *testing.T) {
	f := newFixture(t, clientsFile)
	f.auditErr = io.ErrClosedPipe
	answer := f.post("eks", withSecret("{id: ok/a}"))
	if expect(t, answer, 503, "audit log"); strings.Contains(answer.Body.String(), canary) {
		t.Error("the secret was served")
	}
	expect(t, f.post("eks", withSecret("{id: other}")), 403)
	expect(t, f.post("eks", "profiles: [demo]"), 200)
}

func TestASecretReachesNoLaterRequest(t *testing.T) {
	f := newFixture(t, clientsFile)
	const request = `{"profiles": ["demo"], "files": [{"path": "/a", "content": {"secretRef": {"id": "ok/a"}}}]}`
	for range 3 {
		expect(t, f.post("eks", request), 200, canary)
		expect(t, f.post("eks?dryRun=true", request), 200, "SECRET-PLACEHOLDER")
	}
	f.token = "guest-token"
	expect(t, f.post("eks", request), 403)
}
