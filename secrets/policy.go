package secrets

import (
	"errors"
	"strings"

	"github.com/userdataserver/userdata-server/internal/glob"
	"github.com/userdataserver/userdata-server/render/node"
)

// Allowed reports whether one of patterns covers ref. It doesn't allocate.
//
// A name pattern covers only a name given without a region. Any other reference
// needs an ARN pattern, which is matched field by field, so that a * can't carry
// over into a secret's name. A name with a region lies in the server's own
// account, whose number isn't known here: the pattern's account must be empty or *.
//
// The name in an ARN is matched as written, with AWS's random suffix if it has one.
func Allowed(patterns []string, ref node.SecretRef) bool {
	secret, fault := addressOf(ref)
	if fault != "" {
		return false
	}
	for _, pattern := range patterns {
		if covers(pattern, secret) {
			return true
		}
	}
	return false
}

func covers(pattern string, secret address) bool {
	if secret.region == "" {
		return glob.Match(pattern, secret.name) // never an ARN pattern: names have no colon
	}
	grant, ok := splitARN(pattern)
	return ok &&
		glob.Match(grant.partition, secret.partition) &&
		glob.Match(grant.region, secret.region) &&
		glob.Match(grant.account, secret.account) &&
		glob.Match(grant.name, secret.name)
}

// CheckPattern refuses a pattern that is malformed, and so would match nothing.
func CheckPattern(pattern string) error {
	name := pattern
	if strings.Contains(pattern, ":") {
		grant, ok := splitARN(pattern)
		switch {
		case !ok:
			return errors.New("an ARN pattern needs every field: arn:PARTITION:secretsmanager:REGION:ACCOUNT:secret:NAME; a * stays within its field")
		case !isLabel(fillStars(grant.partition)) || !isLabel(fillStars(grant.region)):
			return errors.New("the partition and the region must be lower-case letters, digits, - and *")
		case grant.account != "" && grant.account != "*" && !isAccount(grant.account):
			return errors.New("the account must be 12 digits, * for any, or empty for a name with a region")
		}
		name = grant.name
	}
	if !isName(fillStars(name)) {
		return errors.New("the name must be letters, digits and /_+=.@!-, with * as the only wildcard")
	}
	return nil
}

// fillStars turns a pattern into a text that it matches.
func fillStars(pattern string) string { return strings.ReplaceAll(pattern, "*", "a") }
