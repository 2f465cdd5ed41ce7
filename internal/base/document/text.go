package document

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
)

var utf8BOM = []byte("\xef\xbb\xbf")

// UTF8 undoes what editors and PowerShell do to a text file: it drops a byte
// order mark and converts UTF-16. Anything else is returned as it is.
func UTF8(data []byte) []byte {
	if order, ok := utf16Order(data); ok {
		if converted, err := unicode.UTF16(order, unicode.UseBOM).NewDecoder().Bytes(data); err == nil {
			data = converted
		}
	}
	return bytes.TrimPrefix(data, utf8BOM)
}

// utf16Order recognises UTF-16 by its mark, or by two ASCII characters at the start.
func utf16Order(data []byte) (unicode.Endianness, bool) {
	if len(data) < 4 || len(data)%2 != 0 {
		return unicode.LittleEndian, false
	}
	switch {
	case data[0] == 0xff && data[1] == 0xfe, data[0] != 0 && data[1] == 0 && data[2] != 0 && data[3] == 0:
		return unicode.LittleEndian, true
	case data[0] == 0xfe && data[1] == 0xff, data[0] == 0 && data[1] != 0 && data[2] == 0 && data[3] != 0:
		return unicode.BigEndian, true
	}
	return unicode.LittleEndian, false
}

var commentLine = regexp.MustCompile(`(?m)^\s*(//|/\*)`)

// PasteHint names what copying from a page or a chat may have left in text that
// can't be read. It returns "" or a clause that starts with "; ".
func PasteHint(text string) string {
	switch {
	case strings.HasPrefix(strings.TrimSpace(text), "```"):
		return "; remove the ``` lines around it"
	case strings.Contains(text, "\u00a0"):
		return "; it has a no-break space (U+00A0), so type the spaces again"
	case commentLine.MatchString(text):
		return "; only YAML and TOML have comments, and they start with #"
	default:
		return ""
	}
}

// checkEncoding finds the first byte that isn't UTF-8, as in a Latin-1 file.
func checkEncoding(data []byte) error {
	if utf8.Valid(data) {
		return nil
	}
	offset := 0
	for {
		r, size := utf8.DecodeRune(data[offset:])
		if r == utf8.RuneError && size == 1 {
			break
		}
		offset += size
	}
	return syntaxErrorAtOffset(data, offset, "the text is not UTF-8; save it as UTF-8")
}

// Bool reads every spelling of a boolean that a request, a query or a setting
// may have: those of strconv.ParseBool, and yes, no, on and off in any case.
func Bool(text string) (value, ok bool) {
	switch text = strings.ToLower(text); text {
	case "yes", "on":
		return true, true
	case "no", "off":
		return false, true
	}
	value, err := strconv.ParseBool(text)
	return value, err == nil
}
