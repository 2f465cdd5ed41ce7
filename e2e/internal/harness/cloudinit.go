package harness

import (
	_ "embed"
	"encoding/json"
	"testing"
)

//go:embed cloudinit_parse.py
var cloudInitParser string

// CloudInit is what cloud-init finds in userdata. A broken MIME boundary gives
// no parts and no error, so assert on the parts.
type CloudInit struct {
	Parts    []Part
	Includes []string // URLs that cloud-init would have fetched
}

// Part is one part of userdata, as cloud-init hands it to a handler.
type Part struct {
	Type          string // after sniffing, and without parameters
	Filename      string // part-001 and so on, if the part names none
	CleanFilename string // the name on disk, by which scripts are sorted
	Headers       map[string]string
	Body          []byte // after transfer decoding and decompression
	Script        []byte // the file that is executed, for boothooks and scripts
}

// ParseCloudInit reads userdata with cloud-init's own parser.
func ParseCloudInit(t testing.TB, userdata []byte) CloudInit {
	t.Helper()
	output := Exec(t, Command{
		Args:  []string{"/usr/bin/python3", "-c", cloudInitParser},
		Env:   []string{"PYTHONPATH=" + ToolsPath(t, "debian/usr/lib/python3/dist-packages")},
		Stdin: string(userdata),
	}).Must(t)
	var parsed CloudInit
	check(t, json.Unmarshal([]byte(output), &parsed))
	return parsed
}
