package quote

import (
	"encoding/base64"
	"fmt"
	"strings"
)

var bareWord = AlphanumericAnd("_-./:=+,@")

// Shell returns text as one word for bash, in ASCII. Text must hold no NUL.
func Shell(text string) string {
	switch {
	case text != "" && bareWord.Covers(text):
		return text
	case IsPlainText(text):
		return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
	}
	word := []byte("$'")
	for _, c := range []byte(text) {
		if bareWord[c] {
			word = append(word, c)
		} else {
			word = fmt.Appendf(word, `\x%02x`, c)
		}
	}
	return string(word) + "'"
}

// ShellPrint returns a bash command that writes any bytes to standard output.
// Plain text stays readable.
func ShellPrint(data string) string {
	if IsPlainText(data) {
		return "printf %s " + Shell(data)
	}
	return "base64 -d <<<" + base64.StdEncoding.EncodeToString([]byte(data))
}
