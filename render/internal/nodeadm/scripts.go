package nodeadm

import (
	"iter"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/userdataserver/userdata-server/render/internal/containerd"
	"github.com/userdataserver/userdata-server/render/internal/report"
	"github.com/userdataserver/userdata-server/render/internal/script"
	"github.com/userdataserver/userdata-server/render/internal/shell"
	"github.com/userdataserver/userdata-server/render/node"
)

func commandsOf(scripts []*script.Script) iter.Seq2[*shell.Command, report.Place] {
	return func(yield func(*shell.Command, report.Place) bool) {
		for _, s := range scripts {
			for i := range s.Commands {
				if !yield(&s.Commands[i], s.At(s.Commands[i].Line)) {
					return
				}
			}
		}
	}
}

// earlyRules are for scripts that run before the join.
var earlyRules = []script.Rule{
	{
		Matches: script.Calls("nodeadm", "init"), Code: node.CodeCallsBootstrap,
		Message: "the image runs nodeadm init itself, and a second run can undo the first; remove the call",
	},
	{
		Matches: startsKubelet, Code: node.CodeMigration,
		Message: "this starts kubelet before nodeadm has set up the disks and before later scripts have run; remove it, as nodeadm starts kubelet",
	},
}

func startsKubelet(c *shell.Command) bool {
	verb, units := script.Systemctl(c)
	return slices.Contains(units, "kubelet") && (verb == "start" || verb == "restart" || verb == "enable" && slices.Contains(c.Args, "--now"))
}

func (c *checker) checkScripts(config *containerd.Config) {
	script.Warn(c.Report, c.early, earlyRules)
	script.Warn(c.Report, c.scripts, al2Rules)
	c.checkAL2Arguments()
	c.checkProxyInScripts()
	c.checkMounts(config)
	c.checkReboots()
}

// names reports whether a script before the join has a path among its arguments.
func (c *checker) names(file string) bool {
	for command := range commandsOf(c.early) {
		if slices.Contains(command.Args, file) {
			return true
		}
	}
	return false
}

// copies reports whether a script before the join copies or moves what is in a folder.
func (c *checker) copies(dir string) bool {
	for command := range commandsOf(c.early) {
		if slices.Contains([]string{"cp", "mv", "rsync", "tar"}, command.Name()) &&
			slices.ContainsFunc(command.Args[1:], func(arg string) bool { return isWithin(dir, strings.TrimSuffix(arg, "*")) }) {
			return true
		}
	}
	return false
}

// isWithin reports whether dir is parent, or inside it.
func isWithin(dir, parent string) bool {
	return strings.HasPrefix(dir+"/", path.Clean(parent)+"/")
}

// checkMounts warns of a script that hides or deletes what the node needs from the image or from nodeadm.
func (c *checker) checkMounts(config *containerd.Config) {
	needsPause, needsKubeconfig := c.needsCachedPause(config), !c.copies("/var/lib/kubelet") && len(c.dropIns) == 0
	for command, at := range commandsOf(c.early) {
		for _, dir := range emptiedFolders(command) {
			if needsPause && isWithin("/var/lib/containerd", dir) {
				needsPause = false
				c.Warnf(at, node.CodeLimitation, "this hides or deletes /var/lib/containerd, which has the only copy of the pause image, and no pod starts without it; "+
					"copy the folder to the disk first with cp -a, or use instanceStorePolicy")
			}
			if needsKubeconfig && isWithin("/var/lib/kubelet", dir) {
				needsKubeconfig = false
				c.Warnf(at, node.CodeLimitation, "this hides or deletes /var/lib/kubelet, where nodeadm has already put kubelet's kubeconfig; "+
					"copy the folder to the disk first with cp -a, or use instanceStorePolicy")
			}
		}
	}
}

// emptiedFolders returns those that a command removes, mounts over or adds to /etc/fstab.
func emptiedFolders(command *shell.Command) []string {
	var dirs []string
	switch command.Name() {
	case "mount":
		if !slices.ContainsFunc(command.Args, func(arg string) bool { return strings.Contains(arg, "remount") || strings.HasPrefix(arg, "--make-") }) {
			// The first path is the source, and may be unknown.
			for _, arg := range command.Args[min(2, len(command.Args)):] {
				if path.IsAbs(arg) {
					dirs = []string{arg}
				}
			}
		}
	case "rm":
		for _, arg := range command.Args[1:] {
			dirs = append(dirs, strings.TrimSuffix(arg, "*"))
		}
	}
	for _, write := range command.Writes() {
		for line := range strings.Lines(write.Content) {
			if fields := strings.Fields(line); write.Path == "/etc/fstab" && len(fields) > 1 {
				dirs = append(dirs, fields[1])
			}
		}
	}
	return dirs
}

var proxyAssignment = regexp.MustCompile(`(?i)\bhttps_proxy=[^\s"']|\bhttps_proxy=["'][^\s"']`)

// checkProxyInScripts warns of a proxy that is set for the whole system, but only by cloud-init.
func (c *checker) checkProxyInScripts() {
	inNodeConfig := lastSetting(c.configs, "instance", "environment", "default", "HTTPS_PROXY").Value +
		lastSetting(c.configs, "instance", "environment", "default", "https_proxy").Value
	if c.Host.Proxy != nil || inNodeConfig != "" || !c.callsEC2() {
		return
	}
	for _, change := range c.changes {
		isForNodeadm := change.Path == "/etc/environment" ||
			strings.HasPrefix(change.Path, "/etc/systemd/system.conf") || strings.HasPrefix(change.Path, "/etc/systemd/system/nodeadm")
		if isForNodeadm && proxyAssignment.MatchString(change.Content) {
			c.Warnf(change.At, node.CodeLimitation, "nodeadm calls EC2 before cloud-init runs anything, so that call goes without this proxy; use the proxy option")
			return
		}
	}
}
