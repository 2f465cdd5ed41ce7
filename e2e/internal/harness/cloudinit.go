package harness

import (
	_ "embed"
	"encoding/json"
	"path/filepath"
	"slices"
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

// scriptStages are the kinds of script and their directories, in running order.
var scriptStages = []struct{ contentType, dir string }{
	{"text/x-shellscript-per-once", "/var/lib/cloud/scripts/per-once"},
	{"text/x-shellscript-per-boot", "/var/lib/cloud/scripts/per-boot"},
	{"text/x-shellscript-per-instance", "/var/lib/cloud/scripts/per-instance"},
	{"text/x-shellscript", "/var/lib/cloud/instance/scripts"},
}

// PartRun is the outcome of one boothook or script.
type PartRun struct {
	Filename string
	Result
}

// RunCloudInit runs boothooks in part order, and then scripts by file name. As
// on a node, a failure doesn't stop the rest. Other parts, cloud-config among
// them, are left alone: they would need cloud-init's boot stages.
func (r *Root) RunCloudInit(parsed CloudInit) []PartRun {
	r.t.Helper()
	var runs []PartRun
	for _, part := range parsed.Parts {
		if part.Type == "text/cloud-boothook" {
			path := r.writePart("/var/lib/cloud/instance/boothooks", part)
			command := Command{Args: []string{path}, Env: []string{"INSTANCE_ID=i-0123456789abcdef0"}}
			runs = append(runs, PartRun{part.CleanFilename, r.Exec(command)})
		}
	}
	for _, stage := range scriptStages {
		var paths []string
		for _, part := range parsed.Parts {
			if part.Type == stage.contentType {
				paths = append(paths, r.writePart(stage.dir, part))
			}
		}
		slices.Sort(paths)
		// Of parts with the same name, only the last is left on disk.
		for _, path := range slices.Compact(paths) {
			runs = append(runs, PartRun{filepath.Base(path), r.Run(path)})
		}
	}
	return runs
}

func (r *Root) writePart(dir string, part Part) string {
	r.t.Helper()
	path := filepath.Join(dir, part.CleanFilename)
	r.WriteFile(path, string(part.Script), 0o700)
	return path
}
