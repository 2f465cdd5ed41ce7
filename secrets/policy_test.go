package secrets_test

import (
	"strings"
	"testing"

	"github.com/userdataserver/userdata-server/render/node"
	"github.com/userdataserver/userdata-server/secrets"
)

const (
	ours   = "arn:aws:secretsmanager:eu-west-1:111111111111:secret:"
	theirs = "arn:aws:secretsmanager:eu-west-1:999999999999:secret:"
)

func TestAllowed(t *testing.T) {
	for _, tt := range []struct {
		name, pattern, id, region string
		want                      bool
	}{
		{"exact name", "prod/a", "prod/a", "", true},
		{"longer name", "prod/a", "prod/ab", "", false},
		{"letter case", "prod/*", "Prod/a", "", false},
		{"star spans slashes", "prod/*", "prod/a/b", "", true},
		{"name managed by AWS", "rds!*", "rds!db-1", "", true},
		{"empty id", "*", "", "", false},
		{"name pattern and an ARN", "*", ours + "a", "", false},
		{"name pattern and an upper-case ARN", "*", strings.ToUpper(ours) + "a", "", false},
		{"name pattern and a padded ARN", "*", " " + ours + "a", "", false},
		{"name pattern and an escaped ARN", "*", strings.ReplaceAll(ours, ":", "%3A") + "a", "", false},
		{"name pattern and a region", "*", "a", "eu-west-1", false},
		{"ARN pattern and a bare name", "arn:*:secretsmanager:*:*:secret:*", "a", "", false},
		{"full ARN", ours + "prod/*", ours + "prod/a-AbCdEf", "", true},
		{"partial ARN", ours + "prod/a", ours + "prod/a", "", true},
		{"no suffix is guessed", ours + "prod/a", ours + "prod/a-backup", "", false},
		{"other account", ours + "*", theirs + "a", "", false},
		{"other partition", ours + "*", strings.Replace(ours, "aws", "aws-cn", 1) + "a", "", false},
		{"other region", ours + "*", strings.Replace(ours, "west", "north", 1) + "a", "", false},
		{"star stays in its field", "arn:aws:secretsmanager:*:111111111111:secret:a", theirs + "x:111111111111:secret:a", "", false},
		{"ARN without an account", "arn:aws:secretsmanager:*::secret:*", "arn:aws:secretsmanager:eu-west-1::secret:a", "", false},
		{"ARN and its own region", ours + "*", ours + "a", "eu-west-1", true},
		{"ARN and another region", ours + "*", ours + "a", "us-east-1", false},
		{"name and region, own account", "arn:aws:secretsmanager:eu-*::secret:prod/*", "prod/a", "eu-west-1", true},
		{"name and region, any account", "arn:aws-us-gov:secretsmanager:*:*:secret:*", "a", "us-gov-west-1", true},
		{"name and region, numbered account", theirs + "*", "a", "eu-west-1", false},
		{"name and other region", "arn:aws:secretsmanager:eu-*::secret:*", "a", "us-east-1", false},
		{"name and region of another partition", "arn:aws-cn:secretsmanager:*:*:secret:*", "a", "us-east-1", false},
		{"own account pattern and an ARN", "arn:aws:secretsmanager:*::secret:*", theirs + "a", "", false},
	} {
		t.Run(tt.name, func(t *testing.T) {
			if err := secrets.CheckPattern(tt.pattern); err != nil {
				t.Fatalf("CheckPattern(%q): %v", tt.pattern, err)
			}
			patterns, ref := []string{"unrelated", tt.pattern}, node.SecretRef{ID: tt.id, Region: tt.region}
			if got := secrets.Allowed(patterns, ref); got != tt.want {
				t.Errorf("Allowed(%q, %+v) = %t", tt.pattern, ref, got)
			}
			if n := testing.AllocsPerRun(10, func() { secrets.Allowed(patterns, ref) }); n != 0 {
				t.Errorf("made %v allocations", n)
			}
		})
	}
}

func TestMalformedPatternsAreRefusedAndMatchNothing(t *testing.T) {
	for _, pattern := range []string{
		"", "a b", "a-??????", "arn:*", "*:secret:*", "arn:aws:secretsmanager:*", ours, ours + "a:b",
		"arn:aws:ssm:*:*:secret:*", "arn:aws:secretsmanager::*:secret:*", "arn:aws:secretsmanager:*:1111:secret:*",
	} {
		if secrets.CheckPattern(pattern) == nil {
			t.Errorf("CheckPattern(%q) found nothing wrong", pattern)
		}
		if secrets.Allowed([]string{pattern}, node.SecretRef{ID: ours + "a"}) {
			t.Errorf("%q matches", pattern)
		}
	}
}
