package quote

import (
	"encoding/base64"

	"github.com/userdataserver/userdata-server/internal/base/b64"
)

var urlBytes = AlphanumericAnd("-_.~/:=,")

// AppendDataURL writes any bytes as a data URL that needs no escaping in JSON.
// It uses base64 where that is shorter, unless the data must stay readable.
func AppendDataURL(out []byte, data string, readable bool) []byte {
	escapes := 0
	for i := range len(data) {
		if !urlBytes[data[i]] {
			escapes++
		}
	}
	if !readable && len(data)+2*escapes > len(";base64")+base64.StdEncoding.EncodedLen(len(data)) {
		return b64.Append(append(out, "data:;base64,"...), []byte(data))
	}
	const hex = "0123456789ABCDEF"
	out = append(out, "data:,"...)
	start := 0
	for i := range len(data) {
		if c := data[i]; !urlBytes[c] {
			out = append(append(out, data[start:i]...), '%', hex[c>>4], hex[c&0xf])
			start = i + 1
		}
	}
	return append(out, data[start:]...)
}
