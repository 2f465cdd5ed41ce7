package secrets

import (
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/userdataserver/userdata-server/e2e/internal/harness"
	"github.com/userdataserver/userdata-server/internal/base/testpki"
)

// canary is in every secret, and in the proxy's password and the web identity token.
const canary = "canary-7f3a9c"

const (
	textValue = "  " + canary + ` it's "$(false)" \n %s é 日本語` + "\r\n\n"
	jsonValue = `{"password": "` + canary + ` \"é\"\n", "empty": "", "port": 5432, "off": false, "none": null,` +
		` "a.b c": "` + canary + `", "nested": {"list":[1,"` + canary + `"]}}`
	oldValue, newValue = canary + " old", canary + " new"
	farValue           = canary + " far away"

	newVersionID = "00000000-0000-4000-8000-000000000002"
	oldVersionID = "00000000-0000-4000-8000-000000000001"
	farRegion    = "us-gov-west-1"
)

var binaryValue = canary + everyByte() + "\x00\n"

func everyByte() string {
	all := make([]byte, 256)
	for i := range all {
		all[i] = byte(i)
	}
	return string(all)
}

// cloud is an AWS with a private CA.
type cloud struct {
	ca *testpki.CA
	*harness.Moto
	textARN string
}

func startCloud(t *testing.T) *cloud {
	t.Helper()
	c := &cloud{ca: testpki.NewCA(t)}
	c.Moto = harness.StartMoto(t, c.ca)
	c.textARN = c.CreateSecret("test/text", textValue)
	c.CreateSecret("test/json", jsonValue)
	c.CreateBinarySecret("test/binary", []byte(binaryValue))
	return c
}

// lookup is a reference, and the bytes that it must give.
type lookup struct {
	ref  object
	want string
}

// addLookups stores more secrets, and returns a reference of every kind.
func (c *cloud) addLookups() map[string]lookup {
	c.AWS("secretsmanager", "create-secret", "--name=test/rotated", "--secret-string", oldValue, "--client-request-token", oldVersionID)
	c.AWS("secretsmanager", "put-secret-value", "--secret-id=test/rotated", "--secret-string", newValue, "--client-request-token", newVersionID)
	// The same name is in both regions, so asking the wrong one gives the wrong value.
	farARN := strings.TrimSpace(c.AWS("secretsmanager", "create-secret", "--name=test/text", "--secret-string", farValue,
		"--region", farRegion, "--query=ARN", "--output=text"))
	return map[string]lookup{
		"string":          {object{"id": "test/text"}, textValue},
		"binary":          {object{"id": "test/binary"}, binaryValue},
		"json-string":     {object{"id": "test/json", "jsonKey": "password"}, canary + " \"é\"\n"},
		"json-number":     {object{"id": "test/json", "jsonKey": "port"}, "5432"},
		"json-false":      {object{"id": "test/json", "jsonKey": "off"}, "false"},
		"json-object":     {object{"id": "test/json", "jsonKey": "nested"}, `{"list":[1,"` + canary + `"]}`},
		"json-odd-key":    {object{"id": "test/json", "jsonKey": "a.b c"}, canary},
		"current-version": {object{"id": "test/rotated"}, newValue},
		"version-stage":   {object{"id": "test/rotated", "versionStage": "AWSPREVIOUS"}, oldValue},
		"version-id":      {object{"id": "test/rotated", "versionId": oldVersionID}, oldValue},
		"arn":             {object{"id": c.textARN}, textValue},
		"other-partition": {object{"id": farARN}, farValue},
		"other-region":    {object{"id": "test/text", "region": farRegion}, farValue},
	}
}

func startProxy(t *testing.T) *harness.Tinyproxy {
	t.Helper()
	return harness.StartTinyproxy(t, url.UserPassword("user", canary))
}

// targets returns each host:port that the proxy was asked for, in order of first use.
func targets(proxy *harness.Tinyproxy) []string {
	var distinct []string
	for _, target := range proxy.Connects() {
		if !slices.Contains(distinct, target) {
			distinct = append(distinct, target)
		}
	}
	return distinct
}

func hostOf(endpoint string) string { return strings.TrimPrefix(endpoint, "https://") }

// settings are the flags and variables of serve or render, and the files that they name.
type settings struct{ args, env, files []string }

func (s settings) withEnv(env ...string) settings {
	s.env = slices.Concat(s.env, env)
	return s
}

// webIdentity sets up credentials as IRSA does, in place of the sandbox's keys.
func webIdentity(t *testing.T, ca *testpki.CA, secretsManager, sts string) settings {
	t.Helper()
	services := ":secretsmanager=" + secretsManager + ",sts=" + sts
	tokenFile := harness.TempFile(t, "token", canary+".web.identity")
	return settings{
		files: []string{ca.CertFile, tokenFile},
		args:  []string{"--aws-ca-bundle", ca.CertFile, "--aws-service-endpoints", harness.Region + services + ";" + farRegion + services},
		env: []string{
			"AWS_ACCESS_KEY_ID=", "AWS_SECRET_ACCESS_KEY=",
			"AWS_ROLE_ARN=arn:aws:iam::123456789012:role/userdata-server",
			"AWS_WEB_IDENTITY_TOKEN_FILE=" + tokenFile,
		},
	}
}
