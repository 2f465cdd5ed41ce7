// Package httpurl is the one check of the http and https URLs in requests, flags and config.
package httpurl

import (
	"net/url"
	"strconv"
	"strings"
)

// Parse returns nil unless text is an http or https URL with a host and a usable port.
func Parse(text string) *url.URL {
	parsed, err := url.Parse(text)
	if err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Hostname() == "" {
		return nil
	}
	if port := parsed.Port(); port != "" {
		if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 {
			return nil
		}
	}
	return parsed
}

// IsPlain reports whether text is such a URL with only a host and a path, in
// characters that mean nothing to a shell or to the sed commands in bootstrap.sh.
func IsPlain(text string) bool {
	return !strings.ContainsFunc(text, isSpecial) && Parse(text) != nil
}

func isSpecial(c rune) bool {
	alphanumeric := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
	return !alphanumeric && !strings.ContainsRune("-_.~:/[]", c)
}
