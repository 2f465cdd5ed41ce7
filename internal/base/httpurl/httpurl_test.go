package httpurl

import "testing"

func TestURLs(t *testing.T) {
	for _, c := range []struct {
		text          string
		parses, plain bool
	}{
		{"https://api.example.com", true, true},
		{"http://[fd00::1]:8080/v2/hub", true, true},
		{"https://user:password@example.com", true, false},
		{"https://example.com/a,b", true, false},
		{"https://example.com?a=b", true, false},
		{"https://example.com:0", false, false},
		{"https://example.com:65536", false, false},
		{"https://:443", false, false},
		{"s3://bucket/key", false, false},
		{"example.com:3128", false, false},
	} {
		if parses, plain := Parse(c.text) != nil, IsPlain(c.text); parses != c.parses || plain != c.plain {
			t.Errorf("%s: parses %t and plain %t, want %t and %t", c.text, parses, plain, c.parses, c.plain)
		}
	}
}
