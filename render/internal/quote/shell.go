package quote

import (
	"encoding/base64"
	"strings"
)

var bareWord = AlphanumericAnd("_-./:=+,@")

// Shell returns text as one word for bash. Text must hold no NUL.
func Shell(text string) string {
	if text != "" && bareWord.Covers(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// ShellPrint returns a bash command that writes any bytes to standard output.
// Plain text stays readable.
func ShellPrint(data string) string {
	if IsPlainText(data) {
		return "printf %s " + Shell(data)
	}
	return "base64 -d <<<" + base64.StdEncoding.EncodeToString([]byte(data))
}
