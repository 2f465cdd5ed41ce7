package secrets

import (
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/userdataserver/userdata-server/render/node"
)

const isoARN = "arn:aws-iso:secretsmanager:us-iso-east-1:111111111111:secret:a-AbCdEf"

func expectValue(t *testing.T, store *Store, ref node.SecretRef, want string) {
	t.Helper()
	if got, err := store.Get(t.Context(), ref); got != want || err != nil {
		t.Errorf("Get(%+v) = %q, %v; want %q", ref, got, err, want)
	}
}

func (f *fakeAWS) expectCalls(t *testing.T, want ...call) {
	t.Helper()
	if diff := cmp.Diff(want, f.calls.all()); diff != "" {
		t.Errorf("calls (-want +got):\n%s", diff)
	}
}

func TestVersionsAndRegions(t *testing.T) {
	f := newFakeAWS(t)
	store := newStore(t, f.config)
	for _, ref := range []node.SecretRef{
		{ID: isoARN},
		{ID: "a", Region: "snow"},
		{ID: "a", VersionStage: "AWSPREVIOUS", VersionID: "v1"},
	} {
		expectValue(t, store, ref, canary)
	}
	f.expectCalls(t,
		call{SecretID: isoARN, Key: "STATICKEY", Region: "us-iso-east-1"},
		call{SecretID: "a", Key: "STATICKEY", Region: "snow"},
		call{SecretID: "a", VersionStage: "AWSPREVIOUS", VersionID: "v1", Key: "STATICKEY", Region: "eu-west-1"},
	)
}

func TestBinarySecret(t *testing.T) {
	f := newFakeAWS(t)
	f.secret = reply(http.StatusOK, `{"SecretBinary": "AP8K"}`)
	expectValue(t, newStore(t, f.config), plainRef, "\x00\xff\n")
}

func TestConcurrentCallersShareOneCall(t *testing.T) {
	f := newFakeAWS(t)
	f.secret = reply(http.StatusOK, `{"SecretString": "{\"x\": \"x\", \"y\": \"y\"}"}`)
	store := newStore(t, f.config)
	var callers sync.WaitGroup
	for i := range 1000 {
		key := []string{"x", "y"}[i%2]
		callers.Go(func() { expectValue(t, store, node.SecretRef{ID: "a", JSONKey: key}, key) })
	}
	callers.Wait()
	f.expectCalls(t, call{SecretID: "a", Key: "STATICKEY", Region: "eu-west-1"})
}

func TestWebIdentityThroughAProxyWithAPrivateCA(t *testing.T) {
	for _, variable := range []string{"HTTPS_PROXY", "https_proxy"} {
		t.Run(variable, func(t *testing.T) {
			f := newFakeAWS(t)
			useWebIdentity(t)
			var hosts record[string]
			f.behindProxy(t, variable, serve(t, f.tunnel(&hosts)))
			// The endpoint list wins over all of these.
			t.Setenv("AWS_ENDPOINT_URL_STS", "http://"+nowhere)
			t.Setenv("AWS_ENDPOINT_URL_SECRETS_MANAGER", "http://"+nowhere)
			t.Setenv("AWS_USE_FIPS_ENDPOINT", "true")

			expectValue(t, newStore(t, f.config), plainRef, canary)
			f.expectCalls(t, call{SecretID: "a", Key: "ROLEKEY", Region: "eu-west-1"})
			if diff := cmp.Diff([]string{"sts.test:443", "secrets.test:443"}, hosts.all()); diff != "" {
				t.Errorf("tunnels (-want +got):\n%s", diff)
			}
		})
	}
}

func TestSDKVariablesWorkWithoutFlags(t *testing.T) {
	f := newFakeAWS(t)
	useWebIdentity(t)
	t.Setenv("AWS_CA_BUNDLE", f.ca.CertFile)
	t.Setenv("AWS_ENDPOINT_URL", f.url)
	expectValue(t, newStore(t, Config{}), plainRef, canary)

	t.Setenv("AWS_ENDPOINT_URL", "http://"+nowhere)
	t.Setenv("AWS_ENDPOINT_URL_STS", f.url)
	t.Setenv("AWS_ENDPOINT_URL_SECRETS_MANAGER", f.url)
	expectValue(t, newStore(t, Config{}), plainRef, canary)
}

func TestProfileAssumesItsRoleAtTheListedEndpoint(t *testing.T) {
	f := newFakeAWS(t)
	f.sts = reply(http.StatusOK, strings.ReplaceAll(roleCredentials, "WithWebIdentity", ""))
	t.Setenv("AWS_ACCESS_KEY_ID", "")
	t.Setenv("AWS_CONFIG_FILE", tempFile(t, `[default]
role_arn = arn:aws:iam::111111111111:role/userdata
source_profile = user
[profile user]
aws_access_key_id = USERKEY
aws_secret_access_key = s
`))
	expectValue(t, newStore(t, f.config), plainRef, canary)
	f.expectCalls(t, call{SecretID: "a", Key: "ROLEKEY", Region: "eu-west-1"})
}

func TestPodIdentity(t *testing.T) {
	f := newFakeAWS(t)
	t.Setenv("AWS_ACCESS_KEY_ID", "")
	t.Setenv("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE", tempFile(t, "PODKEY"))
	t.Setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", "http://"+serve(t, func(w http.ResponseWriter, r *http.Request) {
		reply(http.StatusOK, `{"AccessKeyId": "`+r.Header.Get("Authorization")+`", "SecretAccessKey": "s"}`)(w, r)
	}))
	expectValue(t, newStore(t, f.config), plainRef, canary)
	f.expectCalls(t, call{SecretID: "a", Key: "PODKEY", Region: "eu-west-1"})
}

func TestFailedConfigurationIsLoadedAgain(t *testing.T) {
	f := newFakeAWS(t)
	config := tempFile(t, "")
	t.Setenv("AWS_CONFIG_FILE", config)
	t.Setenv("AWS_PROFILE", "late")
	store := newStore(t, f.config)
	expectError(t, store, plainRef, CauseCredentials, "late")
	if err := os.WriteFile(config, []byte("[profile late]\nregion = eu-west-1\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	expectValue(t, store, plainRef, canary)
}

func TestWithoutARegionOnlyARNsWork(t *testing.T) {
	f := newFakeAWS(t)
	t.Setenv("AWS_REGION", "")
	store := newStore(t, f.config)
	expectValue(t, store, node.SecretRef{ID: isoARN}, canary)
	expectError(t, store, plainRef, CauseCredentials, "AWS_REGION")
}

func TestInvalidReferencesNeverReachAWS(t *testing.T) {
	f := newFakeAWS(t)
	t.Setenv("AWS_ENDPOINT_URL", f.url)
	store := newStore(t, f.config)
	for _, tt := range []struct {
		ref  node.SecretRef
		want string
	}{
		{node.SecretRef{}, "id must be"},
		{node.SecretRef{ID: "pasted " + canary}, "id must be"},
		{node.SecretRef{ID: strings.Repeat("a", 2049)}, "at most"},
		{node.SecretRef{ID: isoARN, Region: "eu-west-1"}, "differs"},
		{node.SecretRef{ID: "a", Region: "evil.test/"}, "region must"},
		{node.SecretRef{ID: "a", Region: "s3-us-west-2"}, "region must"},
		{node.SecretRef{ID: "arn:aws:secretsmanager:s3:111111111111:secret:a"}, "region must"},
		{node.SecretRef{ID: "a", VersionID: strings.Repeat("a", 65)}, "at most"},
		{node.SecretRef{ID: "a", Endpoint: f.url}, "for the node"},
		{node.SecretRef{ID: "a", FetchOn: node.FetchOnNode}, "for the node"},
	} {
		expectError(t, store, tt.ref, CauseInvalid, tt.want)
	}
	f.expectCalls(t)
}

func TestRegionsOfEveryPartitionAreAccepted(t *testing.T) {
	for _, region := range []string{"ap-southeast-7", "cn-northwest-1", "us-gov-west-1", "us-isob-east-1", "eu-isoe-west-1", "eusc-de-east-1"} {
		if got, err := new(sdk).regionOf(node.SecretRef{ID: "a", Region: region}); got != region {
			t.Errorf("%s: %v", region, err)
		}
	}
}
