package kubelet

import (
	"crypto/tls"
	"math"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/userdataserver/userdata-server/render/internal/report"
	"github.com/userdataserver/userdata-server/render/internal/schema"
)

// A rule returns what is wrong with a value of the right type, or "". Its words
// never include the value, which may come from a secret.
type rule func(value any) report.Known

var notNegative = between(0, math.MaxInt32)

func between(low, high int64) rule {
	fault := report.Known("must be at least " + strconv.FormatInt(low, 10))
	if high < math.MaxInt32 {
		fault += report.Known(" and at most " + strconv.FormatInt(high, 10))
	}
	return func(value any) report.Known {
		if number, _ := value.(int64); number < low || number > high {
			return fault
		}
		return ""
	}
}

// textRule makes a rule from a test of a string.
func textRule(fault report.Known, valid func(text string) bool) rule {
	return func(value any) report.Known {
		if text, _ := value.(string); !valid(text) {
			return fault
		}
		return ""
	}
}

func oneOf(choices ...string) rule {
	return optional(textRule("must be "+report.OneOf(choices...), func(text string) bool { return slices.Contains(choices, text) }))
}

func optional(check rule) rule {
	return func(value any) report.Known {
		if value == "" {
			return ""
		}
		return check(value)
	}
}

func unless(valid bool, fault report.Known) report.Known {
	if valid {
		return ""
	}
	return fault
}

func never(value any) report.Known {
	return unless(value == false, "must be false, or kubelet refuses to start")
}

func fraction(value any) report.Known {
	number, _ := value.(float64)
	return unless(value == int64(1) || 0 < number && number < 1, "must be above 0 and at most 1")
}

func wholeIDRanges(value any) report.Known {
	const idRange = 65536
	number, _ := value.(int64)
	return unless(number >= idRange && number%idRange == 0, "must be a multiple of 65536")
}

func each(check rule) rule {
	return func(value any) report.Known {
		items, _ := value.([]any)
		for _, item := range items {
			if fault := check(item); fault != "" {
				return "has an item that " + fault
			}
		}
		return ""
	}
}

func atLeast(least time.Duration) rule {
	return textRule(report.Known("must be a duration with a unit, of at least "+least.String()), func(text string) bool {
		duration, err := time.ParseDuration(text)
		return err == nil && duration >= least
	})
}

var (
	zeroOrASecond = textRule("must be 0s, or at least 1s", func(text string) bool {
		duration, _ := time.ParseDuration(text)
		return duration == 0 || duration >= time.Second
	})
	ipAddress = textRule("must be an IP address", func(text string) bool {
		address, err := netip.ParseAddr(text)
		return err == nil && address.Zone() == ""
	})
	quantity = textRule(`must be a quantity that is not negative, such as "100m" or "1Gi"`, func(text string) bool {
		return sign(text) >= 0
	})
	threshold = textRule(`must be a percentage up to 100%, or a quantity above zero such as "100Mi"`, func(text string) bool {
		if percent, isPercent := percentage(text); isPercent {
			return 0 <= percent && percent <= 100
		}
		return sign(text) > 0
	})
	reclaim = textRule(`must be a percentage above zero, or a quantity such as "100Mi"`, func(text string) bool {
		if percent, isPercent := percentage(text); isPercent {
			return percent > 0
		}
		return sign(text) >= 0
	})
	cpuSet           = textRule(`must be a list of CPUs, such as "0-1,4"`, isCPUSet)
	namespacedSysctl = textRule("must be a sysctl that a pod has to itself: kernel.shm*, kernel.msg*, kernel.sem, fs.mqueue.* or net.*",
		regexp.MustCompile(`^(kernel[./](shm|msg|sem|domainname|hostname)|fs[./]mqueue[./]|net[./]|user[./])[\w./-]*\*?$`).MatchString)
	cipherSuite = textRule("must be a cipher suite's name in Go, such as TLS_AES_128_GCM_SHA256", func(text string) bool {
		return slices.ContainsFunc(append(tls.CipherSuites(), tls.InsecureCipherSuites()...), func(suite *tls.CipherSuite) bool {
			return suite.Name == text || strings.HasSuffix(text, "POLY1305") && suite.Name == text+"_SHA256"
		})
	})
)

func isCPUSet(text string) bool {
	return text == "" || !slices.ContainsFunc(strings.Split(text, ","), func(item string) bool {
		first, last, isRange := strings.Cut(item, "-")
		low, lowErr := strconv.ParseUint(first, 10, 16)
		high, highErr := strconv.ParseUint(last, 10, 16)
		return lowErr != nil || isRange && (highErr != nil || high < low)
	})
}

// sign returns a quantity's sign, and -1 for text that is no quantity.
func sign(text string) int {
	if amount, ok := schema.ParseQuantity(text); ok {
		return amount.Sign()
	}
	return -1
}

// percentage returns NaN, which fails every comparison, for a malformed one.
func percentage(text string) (percent float64, isPercent bool) {
	number, isPercent := strings.CutSuffix(text, "%")
	if !isPercent {
		return 0, false
	}
	percent, err := strconv.ParseFloat(number, 64)
	if err != nil {
		return math.NaN(), true
	}
	return percent, true
}
