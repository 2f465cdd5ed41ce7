package b64

import (
	"bytes"
	"encoding/base64"
	"strings"
	"testing"
)

// The vector code works in blocks, so every length and every place of a stray byte is tried.
func TestAgreesWithTheStandardLibrary(t *testing.T) {
	var data []byte
	for length := range 300 {
		sameEncoding(t, data)
		data = append(data, byte(length*37))
	}
	text := Encode(data[:100])
	for at := range len(text) {
		for stray := range 256 {
			sameDecoding(t, text[:at]+string([]byte{byte(stray)})+text[at:])
		}
	}
}

func FuzzAgreesWithTheStandardLibrary(f *testing.F) {
	f.Add(strings.Repeat("QUJD", 40) + "\r\n QQ==\n")
	f.Fuzz(func(t *testing.T, text string) {
		sameEncoding(t, []byte(text))
		sameDecoding(t, text)
	})
}

func sameEncoding(t *testing.T, data []byte) {
	want := base64.StdEncoding.EncodeToString(data)
	// The bytes after the encoding may belong to someone else.
	buffer := bytes.Repeat([]byte("."), len(want)+65)
	if got := Append(buffer[:1], data); string(got) != "."+want || Encode(data) != want || string(buffer[len(got):]) != strings.Repeat(".", 64) {
		t.Fatalf("%x became %q, and the buffer %q", data, got, buffer)
	}
	if back, ok := Decode(want); !ok || !bytes.Equal(back, data) {
		t.Fatalf("%q decodes to %x", want, back)
	}
}

func sameDecoding(t *testing.T, text string) {
	bare := text
	if strings.ContainsAny(text, " \t") {
		bare = strings.Join(strings.Fields(text), "")
	}
	want, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(bare, "=\r\n"))
	if got, ok := Decode(text); ok != (err == nil) || ok && !bytes.Equal(got, want) {
		t.Fatalf("%q: got %x and %t, want %x and %v", text, got, ok, want, err)
	}
}
