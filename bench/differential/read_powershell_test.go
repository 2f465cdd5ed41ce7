package differential

import (
	"encoding/base64"
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// psString matches a here-string, a single-quoted string, or one decoded from base64.
const psString = `@'\n(?s:.*?)\n'@|'(?:[^']|'')*'|\(\[Text\.Encoding\]::UTF8\.GetString\(\[Convert\]::FromBase64String\('[^']*'\)\)\)`

var (
	// EC2Launch finds the block with a pattern like this one, not as XML.
	psBlock = regexp.MustCompile(`(?is)<powershell>(.*?)</powershell>`)
	// psCall matches from the call of the bootstrap script to the end of the block.
	psCall = regexp.MustCompile(`(?:& "` + psBootstrap + `"|\[string\]\$EKSBootstrapScriptFile = "` + psBootstrap + `"\n& \$EKSBootstrapScriptFile)` +
		`((?: -\w+ (?:` + psString + `))*)(?: \d>&1)*\n(?:if \(-not \$\?\) \{ exit 1 \}\n)?\z`)
	psParameter = regexp.MustCompile(` -(\w+) (` + psString + `)`)
	// psStep matches our way of running custom data: as a script of its own.
	psStep = regexp.MustCompile(`\Afunction Invoke-Step\(.*\{\n(?:  .*\n)+\}\ntry \{\n  Invoke-Step customUserData (` + psString + `)\n\} catch \{.*\}\z`)

	psBootstrap = regexp.QuoteMeta(`$env:ProgramFiles\Amazon\EKS\Start-EKSBootstrap.ps1`)
)

var errNoBootstrap = errors.New("the block that EC2Launch runs doesn't end with a call of Start-EKSBootstrap.ps1")

func (s settings) readWindows(userdata string) error {
	block := psBlock.FindStringSubmatch(userdata)
	if block == nil || !psCall.MatchString(block[1]) {
		return errNoBootstrap
	}
	if outside := strings.TrimSpace(strings.Replace(userdata, block[0], "", 1)); outside != "" {
		s["outside"] = outside
	}
	call := psCall.FindStringSubmatch(block[1])
	if err := s.readCustomPowerShell(strings.TrimSpace(strings.TrimSuffix(block[1], call[0]))); err != nil {
		return err
	}
	paths := map[string]string{
		"EKSClusterName": "cluster/name", "APIServerEndpoint": "cluster/apiServerEndpoint",
		"Base64ClusterCA": "cluster/certificateAuthority", "ServiceCIDR": "cluster/cidr",
	}
	for _, parameter := range psParameter.FindAllStringSubmatch(call[1], -1) {
		value, err := psValue(parameter[2])
		switch name := parameter[1]; {
		case err != nil:
		case name == "KubeletExtraArgs":
			err = s.applyFlags(value)
		case name == "DNSClusterIP":
			s.setDNS(value)
		case paths[name] != "":
			s[paths[name]] = value
		default:
			err = fmt.Errorf("unknown parameter -%s", name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s settings) readCustomPowerShell(code string) (err error) {
	if step := psStep.FindStringSubmatch(code); step != nil {
		code, err = psValue(step[1])
	}
	if code = strings.TrimSpace(code); code != "" {
		s[scriptPath(0)] = code
	}
	return err
}

// psValue evaluates what psString matched.
func psValue(expression string) (string, error) {
	switch expression[0] {
	case '@':
		return expression[len("@'\n") : len(expression)-len("\n'@")], nil
	case '\'':
		return strings.ReplaceAll(expression[1:len(expression)-1], "''", "'"), nil
	default:
		text, err := base64.StdEncoding.DecodeString(strings.Split(expression, "'")[1])
		return string(text), err
	}
}
