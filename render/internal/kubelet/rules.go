package kubelet

import (
	"slices"
	"strings"
	"time"

	"github.com/userdataserver/userdata-server/internal/base/tree"
	"github.com/userdataserver/userdata-server/render/internal/report"
	"github.com/userdataserver/userdata-server/render/node"
)

// kubeletDefaults are kubelet's own defaults, as far as the rules depend on them.
var kubeletDefaults = tree.Map{
	"imageGCHighThresholdPercent": int64(85),
	"imageGCLowThresholdPercent":  int64(80),
	"imageMinimumGCAge":           "2m",
}

// Check reports the effective settings that would keep kubelet from starting.
func (s *Settings) Check() {
	for field, value := range s.Effective {
		s.checkField(field, value)
	}
	s.checkGates()
	s.checkGatedFields()
	s.checkEviction()
	s.checkImages()
	s.checkShutdown()
	s.checkReservations()
}

// value returns what kubelet sees for a field: the effective value or a default.
func value[T any](s *Settings, field string) T {
	for _, values := range [...]tree.Map{s.Effective, s.assumed, s.platform.Defaults, kubeletDefaults} {
		if found, ok := values[field].(T); ok {
			return found
		}
	}
	return *new(T)
}

func (s *Settings) duration(field string) time.Duration {
	duration, _ := time.ParseDuration(value[string](s, field))
	return duration
}

// conflict reports a rule across fields, at the first of them that was given.
func (s *Settings) conflict(message report.Known, fields ...string) {
	given := max(0, slices.IndexFunc(fields, func(field string) bool { return s.Effective[field] != nil }))
	s.report.Errorf(s.At(fields[given]), node.CodeConflict, "kubelet refuses this: %s", message)
}

func (s *Settings) checkEviction() {
	for signal, threshold := range value[tree.Map](s, "evictionSoft") {
		disabled := threshold == "0%" || threshold == "100%"
		if !disabled && tree.Get(s.Effective, "evictionSoftGracePeriod", signal) == nil {
			s.report.Errorf(s.At("evictionSoft", signal), node.CodeRequired,
				"kubelet refuses a soft threshold without a grace period; add %s to evictionSoftGracePeriod", signal)
		}
	}
}

func (s *Settings) checkImages() {
	const high, low = "imageGCHighThresholdPercent", "imageGCLowThresholdPercent"
	if value[int64](s, low) >= value[int64](s, high) {
		s.conflict(low+" (80 unless set) must be below "+high+" (85 unless set); set both", high, low)
	}
	if maximum := s.duration("imageMaximumGCAge"); maximum > 0 && maximum <= s.duration("imageMinimumGCAge") {
		s.conflict("imageMaximumGCAge must be above imageMinimumGCAge (2m unless set)", "imageMaximumGCAge")
	}
	if value[int64](s, "maxParallelImagePulls") > 1 && value[bool](s, "serializeImagePulls") {
		s.conflict("maxParallelImagePulls above 1 needs serializeImagePulls: false", "maxParallelImagePulls")
	}
}

func (s *Settings) checkShutdown() {
	const total, critical, byPriority = "shutdownGracePeriod", "shutdownGracePeriodCriticalPods", "shutdownGracePeriodByPodPriority"
	var defaults report.Known
	if period, ok := s.platform.Defaults[critical].(string); ok {
		defaults = report.Known("; this family sets both, the critical period to " + period)
	}
	if s.duration(critical) > s.duration(total) {
		s.conflict(critical+" must be at most "+total+"; set both"+defaults, critical, total)
	}
	if len(value[[]any](s, byPriority)) > 0 && (s.duration(total) > 0 || s.duration(critical) > 0) {
		s.conflict(byPriority+" needs "+total+" and "+critical+" to be 0s"+defaults, byPriority)
	}
}

func (s *Settings) checkReservations() {
	reservesCPUs := value[string](s, "reservedSystemCPUs") != ""
	if reservesCPUs && value[string](s, "systemReservedCgroup")+value[string](s, "kubeReservedCgroup") != "" {
		s.conflict("reservedSystemCPUs can't be used with systemReservedCgroup or kubeReservedCgroup", "reservedSystemCPUs")
	}
	if value[string](s, "cpuManagerPolicy") == "static" && !reservesCPUs && !s.reservesCPU("kubeReserved") && !s.reservesCPU("systemReserved") {
		s.conflict("the static CPU policy needs reserved CPU; set kubeReserved.cpu, systemReserved.cpu or reservedSystemCPUs", "cpuManagerPolicy")
	}
	if len(value[tree.Map](s, "cpuManagerPolicyOptions")) > 0 && value[string](s, "cpuManagerPolicy") != "static" {
		s.conflict("cpuManagerPolicyOptions needs cpuManagerPolicy: static", "cpuManagerPolicyOptions")
	}
	if value[string](s, "memoryManagerPolicy") == "Static" && len(value[[]any](s, "reservedMemory")) == 0 && !s.HasFlag("reserved-memory") {
		s.conflict("the Static memory policy needs reservedMemory", "memoryManagerPolicy")
	}
	if value[string](s, "systemCgroups") != "" && value[string](s, "cgroupRoot") == "" {
		s.conflict("systemCgroups needs cgroupRoot", "systemCgroups")
	}
	enforced := tree.Strings(s.Effective["enforceNodeAllocatable"])
	for _, what := range enforced {
		owner, _, isReservation := strings.Cut(what, "-reserved")
		switch {
		case what == "none" && len(enforced) > 1:
			s.conflict("none must be the only item", "enforceNodeAllocatable")
		case isReservation && value[string](s, owner+"ReservedCgroup") == "":
			s.conflict("enforcing a reservation needs its systemReservedCgroup or kubeReservedCgroup", "enforceNodeAllocatable")
		}
	}
}

func (s *Settings) reservesCPU(field string) bool {
	cpu, given := tree.Get(s.Effective, field, "cpu").(string)
	if !given && !s.setByFlag(field) { // a flag discards the image's own map
		cpu = tree.As[string](s.platform.Defaults, field, "cpu")
	}
	return sign(cpu) > 0
}

// Assume adds to the platform's defaults, for those that depend on other settings.
func (s *Settings) Assume(defaults tree.Map) { s.assumed = defaults }
