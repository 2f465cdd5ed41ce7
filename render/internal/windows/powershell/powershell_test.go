package powershell

import (
	"fmt"
	"strings"
	"testing"
)

var scripts = map[string]string{
	"a 1; b | c\nd":                       "1:a 1:b 1:c 2:d",
	"# a\n<# b\nc #> d # e":               "3:d",
	"a 'b; c' \"d; `\"; e\" 'it''s; f'":   "1:a",
	"'a'\n$b\n[c]::d()":                   "",
	"$x = @'\na\n'@\nb":                   "4:b",
	"$x = @\"\r\na $(b)\r\n\"@\r\nc":      "2:b 4:c",
	"a `\n  b\nc":                         "1:a 3:c",
	`& "C:\a b\c.ps1" -d 3>&1`:            `1:C:\a b\c.ps1`,
	`. $a; .\b.ps1`:                       `1:$a 1:.\b.ps1`,
	"if (a) { b } else {c}":               "1:a 1:if 1:b 1:else 1:c",
	"[string]$x=a; $y += b; $z = 'c'":     "1:a 1:b",
	`a "$(b "c") d" e#f; g`:               "1:b 1:a 1:g",
	"$t = @{ 'a' = 'b' }; & ${env:c}\\d":  "1:$env:c\\d",
	"a ) b":                               "1:a 1:b",
	strings.Repeat("(", 1000) + "\na 'b":  "2:a",
	strings.Repeat(`"$(`, 1000) + "\n\"`": "",
}

func TestCommands(t *testing.T) {
	for script, want := range scripts {
		var got []string
		for _, command := range Commands(script) {
			if name := command.Name(); name != "" {
				got = append(got, fmt.Sprintf("%d:%s", command.Line, name))
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%.80q: got %.80q, want %q", script, got, want)
		}
	}
}

func FuzzCommands(f *testing.F) {
	for script := range scripts {
		f.Add(script)
	}
	f.Fuzz(func(t *testing.T, script string) {
		for _, command := range Commands(script) {
			if name := command.Name(); command.Line < 1 || command.Line > strings.Count(script, "\n")+1 {
				t.Errorf("%q is on line %d", name, command.Line)
			}
		}
	})
}
