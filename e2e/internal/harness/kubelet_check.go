package harness

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// KubeletOutcome is what kubelet makes of its flags and config.
type KubeletOutcome string

// The outcomes of a check.
const (
	KubeletAccepted KubeletOutcome = "accepted"
	KubeletLenient  KubeletOutcome = "leniently decoded" // it ignored an unknown or repeated field
	KubeletRefused  KubeletOutcome = "refused"
)

// KubeletVerdict is an outcome, and kubelet's reason unless it is KubeletAccepted.
type KubeletVerdict struct {
	Outcome KubeletOutcome
	Message string
	Log     string // all that kubelet wrote
}

func (v KubeletVerdict) String() string { return string(v.Outcome) + " " + v.Message }

// KubeletConfigHeader opens a config file in YAML.
const KubeletConfigHeader = "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n"

// KubeletCheck runs the real kubelet up to where it connects to the runtime.
// config is a whole KubeletConfiguration, or empty.
//
// kubelet reads some settings only after that, such as eviction thresholds and
// reservations: use KubeletCheckLive for those.
func KubeletCheck(t testing.TB, flags []string, config string) KubeletVerdict {
	t.Helper()
	root := NewRoot(t)
	kubelet := root.startGuardedKubelet(root.standaloneKubelet(flags, config))
	kubelet.Wait()
	return judgeKubelet(kubelet.Log(), "validate service connection")
}

// KubeletCheckLive is KubeletCheck with a runtime, and so goes through all of
// kubelet's start. It is slower, and reservations must fit this machine.
func KubeletCheckLive(t testing.TB, flags []string, config string) KubeletVerdict {
	t.Helper()
	// kubelet logs this once its container manager, the last to refuse settings, runs.
	const started = "Starting Kubelet Plugin Manager"
	root := NewRoot(t)
	kubelet := root.StartKubelet(root.standaloneKubelet(flags, config))
	Eventually(t, "kubelet to start or end", func() bool {
		return !kubelet.Running() || strings.Contains(kubelet.Log(), started)
	})
	kubelet.Kill()
	return judgeKubelet(kubelet.Log(), started)
}

func (r *Root) standaloneKubelet(flags []string, config string) Command {
	r.t.Helper()
	const path = harnessDir + "/kubelet-config"
	r.WriteFile(path, cmp.Or(config, KubeletConfigHeader), 0o644)
	// Without an API server, kubelet can't use the webhooks that are on by default.
	standalone := []string{"kubelet", "--config=" + path, "--authentication-token-webhook=false", "--authorization-mode=AlwaysAllow"}
	return Command{Args: slices.Concat(standalone, flags)}
}

var fatalEntry = regexp.MustCompile(`(?s)"(command failed|Failed to start ContainerManager)" err=.*`)

// refusal returns the log from the error that ended kubelet, or else all of it.
func refusal(log string) string {
	return strings.TrimSpace(cmp.Or(fatalEntry.FindString(log), log))
}

func judgeKubelet(log, signOfSuccess string) KubeletVerdict {
	if !strings.Contains(log, signOfSuccess) {
		return KubeletVerdict{KubeletRefused, refusal(log), log}
	}
	for line := range strings.Lines(log) {
		if strings.Contains(line, "lenient decoding") {
			return KubeletVerdict{KubeletLenient, line, log}
		}
	}
	return KubeletVerdict{Outcome: KubeletAccepted, Log: log}
}
