package secrets

import (
	"cmp"
	"strings"

	"github.com/userdataserver/userdata-server/render/node"
)

// The limits of the Secrets Manager API.
const (
	maxIDLength        = 2048
	maxStageLength     = 256
	maxVersionIDLength = 64
)

// address is where a secret lives, or a pattern for that. An empty account or
// region is the server's own.
type address struct {
	partition, region, account, name string
}

// splitARN reads arn:PARTITION:secretsmanager:REGION:ACCOUNT:secret:NAME.
func splitARN(text string) (a address, ok bool) {
	var fields [6]string
	for i := range fields {
		if fields[i], text, ok = strings.Cut(text, ":"); !ok {
			return address{}, false
		}
	}
	return address{partition: fields[1], region: fields[3], account: fields[4], name: text},
		fields[0] == "arn" && fields[2] == "secretsmanager" && fields[5] == "secret"
}

// addressOf is the only reading of a reference, so that the secret that is
// authorized is the one that is fetched. fault is empty if ref is well formed.
func addressOf(ref node.SecretRef) (a address, fault string) {
	if len(ref.ID) > maxIDLength {
		return address{}, "id is longer than 2048 characters"
	}
	if isName(ref.ID) {
		return address{partition: partitionOf(ref.Region), region: ref.Region, name: ref.ID}, ""
	}
	a, ok := splitARN(ref.ID)
	switch {
	case !ok || !isName(a.name) || !isLabel(a.partition) || !isLabel(a.region) || !isAccount(a.account):
		return address{}, "id must be a name (letters, digits and /_+=.@!-) or arn:PARTITION:secretsmanager:REGION:ACCOUNT:secret:NAME"
	case cmp.Or(ref.Region, a.region) != a.region:
		return address{}, "region differs from the one in the ARN; leave it out"
	}
	return a, ""
}

var partitions = []struct{ regionPrefix, name string }{
	{"cn-", "aws-cn"},
	{"us-gov-", "aws-us-gov"},
	{"us-iso-", "aws-iso"},
	{"us-isob-", "aws-iso-b"},
	{"eu-isoe-", "aws-iso-e"},
	{"us-isof-", "aws-iso-f"},
	{"eusc-", "aws-eusc"},
}

func partitionOf(region string) string {
	for _, partition := range partitions {
		if strings.HasPrefix(region, partition.regionPrefix) {
			return partition.name
		}
	}
	return "aws"
}

// isName allows a ! because AWS puts one in the names of the secrets it manages.
func isName(text string) bool {
	return consistsOf(text, func(r rune) bool {
		return isLower(r) || isDigit(r) || 'A' <= r && r <= 'Z' || strings.ContainsRune("/_+=.@!-", r)
	})
}

func isLabel(text string) bool {
	return consistsOf(text, func(r rune) bool { return isLower(r) || isDigit(r) || r == '-' })
}

func isAccount(text string) bool { return len(text) == 12 && consistsOf(text, isDigit) }

func isLower(r rune) bool { return 'a' <= r && r <= 'z' }
func isDigit(r rune) bool { return '0' <= r && r <= '9' }

func consistsOf(text string, allowed func(rune) bool) bool {
	return text != "" && strings.TrimLeftFunc(text, allowed) == ""
}
