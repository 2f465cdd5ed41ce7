package differential

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"maps"
	"math/big"
	"math/rand/v2"
	"slices"
	"time"

	v1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// optionSet is a generated request, with what its custom data sets that the
// differences need to know.
type optionSet struct {
	options
	family       string
	customTaints []corev1.Taint
	// customMaxPodsFlag says that a NodeConfig passes --max-pods.
	customMaxPodsFlag bool
	// customMapEntries and customNewerKeys hold Bottlerocket settings.
	customMapEntries, customNewerKeys settings
}

type generator struct {
	*rand.Rand
	optionSet
}

// generate returns the same options for the same seed and index.
func generate(family string, index int) *optionSet {
	g := newGenerator(family, index)
	g.generate()
	return &g.optionSet
}

func newGenerator(family string, index int) *generator {
	g := &generator{Rand: rand.New(rand.NewPCG(*seed, uint64(index)))}
	g.family, g.customMapEntries, g.customNewerKeys = family, settings{}, settings{}
	return g
}

func (g *generator) generate() {
	g.cluster()
	g.Labels, g.Taints = g.labels(12), g.taints(5)
	g.kubelet()
	if g.family != windows && g.oneIn(4) {
		g.InstanceStorePolicy = new(v1.InstanceStorePolicyRAID0)
	}
	if !g.oneIn(4) {
		g.CustomUserData = g.customData()
	}
}

func (g *generator) oneIn(n int) bool { return g.IntN(n) == 0 }

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

// number returns nil half of the time.
func (g *generator) number(lowest, highest int32) *int32 {
	if g.oneIn(2) {
		return nil
	}
	return new(lowest + g.Int32N(highest-lowest+1))
}

// name returns what Kubernetes takes as a label's name or value, from 1 to 63 characters.
func (g *generator) name() string {
	const ends = "abcxyzABCXYZ0189"
	name := make([]byte, pick(g, 1, 2, 5, 8, 13, 63))
	for i := range name {
		alphabet := ends + "-_."
		if i == 0 || i == len(name)-1 {
			alphabet = ends
		}
		name[i] = alphabet[g.IntN(len(alphabet))]
	}
	return string(name)
}

// key is often one of a few, so that the request and the custom data clash.
func (g *generator) key() string {
	if g.oneIn(2) {
		return pick(g, "team", "dedicated", "karpenter.sh/nodepool", "topology.kubernetes.io/zone", "true", "1.5")
	}
	return pick(g, "", "example.com/", "karpenter.k8s.aws/", "node.kubernetes.io/", "a.x-k8s.io/") + g.name()
}

// value is often one that YAML or TOML would take for something other than text.
func (g *generator) value() string {
	if g.oneIn(2) {
		return pick(g, "", "true", "no", "null", "007", "1e3", "1.10", "0x1F", "2024-01-01")
	}
	return g.name()
}

func (g *generator) labels(most int) map[string]string {
	labels := map[string]string{}
	for range g.IntN(most + 1) {
		labels[g.key()] = g.value()
	}
	return labels
}

func (g *generator) taints(most int) []corev1.Taint {
	taints := []corev1.Taint{}
	for range g.IntN(most + 1) {
		taint := corev1.Taint{Key: g.key(), Value: g.value(), Effect: pick(g, corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute)}
		if !slices.ContainsFunc(taints, func(other corev1.Taint) bool { return taint.MatchTaint(&other) }) {
			taints = append(taints, taint)
		}
	}
	return taints
}

func (g *generator) cluster() {
	g.ClusterName = g.name()
	g.ClusterEndpoint = fmt.Sprintf("https://%X.gr7.eu-west-1.eks.amazonaws.com%s", g.Uint64(), pick(g, "", "", ":443", ":6443"))
	g.CABundle = g.certificates()

	network, size := fmt.Sprintf("%s.%d.0.", pick(g, "10", "172"), 16+g.IntN(16)), pick(g, "0/16", "0/20", "0/24")
	if g.family != windows && g.oneIn(5) {
		network, size = fmt.Sprintf("fd%02x:%x::", g.IntN(256), 1+g.IntN(0xffff)), "/108"
	}
	if g.family == nodeadm || g.oneIn(2) {
		g.ClusterCIDR = network + size
	}
	for i := range pick(g, 0, 0, 1, 1, 1, 1, 2) {
		g.KubeletConfig.ClusterDNS = append(g.KubeletConfig.ClusterDNS, fmt.Sprint(network, 10*(i+1)+g.IntN(10)))
	}
}

// certificates returns the base64 of one or two CAs in PEM.
func (g *generator) certificates() string {
	var bundle []byte
	for range pick(g, 1, 1, 2) {
		key := ed25519.NewKeyFromSeed(fmt.Appendf(nil, "%032d", g.Uint64()))
		template := &x509.Certificate{
			SerialNumber: big.NewInt(1 + g.Int64N(1<<40)), IsCA: true, BasicConstraintsValid: true,
			NotBefore: time.Unix(0, 0), NotAfter: time.Date(2100, 1, 1, 0, 0, 0, 0, time.UTC),
		}
		der, err := x509.CreateCertificate(nil, template, template, key.Public(), key)
		if err != nil {
			panic(err)
		}
		bundle = append(bundle, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})...)
	}
	return base64.StdEncoding.EncodeToString(bundle)
}

// kubelet sets every field that Karpenter has, each some of the time.
func (g *generator) kubelet() {
	k := &g.KubeletConfig
	k.MaxPods, k.EvictionMaxPodGracePeriod = g.number(1, 737), g.number(0, 600)
	k.ImageGCHighThresholdPercent, k.ImageGCLowThresholdPercent = g.number(81, 100), g.number(0, 80)
	if g.family != bottlerocket {
		k.PodsPerCore = g.number(0, 16)
	}
	k.CPUCFSQuota = pick(g, nil, new(true), new(false))
	k.KubeReserved, k.SystemReserved = g.reservations(), g.reservations()
	k.EvictionHard, k.EvictionSoft = g.thresholds(), g.thresholds()
	for _, signal := range slices.Sorted(maps.Keys(k.EvictionSoft)) {
		if k.EvictionSoftGracePeriod == nil {
			k.EvictionSoftGracePeriod = map[string]metav1.Duration{}
		}
		k.EvictionSoftGracePeriod[signal] = metav1.Duration{Duration: time.Duration(1+g.IntN(5000)) * pick(g, time.Second, 500*time.Millisecond)}
	}
}

// some returns nil, or a value for at least one of the keys.
func (g *generator) some(keys []string, value func(key string) string) map[string]string {
	if g.oneIn(2) {
		return nil
	}
	entries := map[string]string{}
	for _, i := range g.Perm(len(keys))[:1+g.IntN(len(keys))] {
		entries[keys[i]] = value(keys[i])
	}
	return entries
}

func (g *generator) bytes() string {
	return fmt.Sprint(1+g.IntN(2000), pick(g, "Mi", "Gi", "M", "Ki", ""))
}

func (g *generator) reservations() map[string]string {
	return g.some([]string{"cpu", "memory", "ephemeral-storage"}, func(resource string) string {
		if resource == "cpu" {
			return pick(g, "1", "0.5", fmt.Sprint(1+g.IntN(2000), "m"))
		}
		return g.bytes()
	})
}

func (g *generator) thresholds() map[string]string {
	signals := []string{"memory.available", "nodefs.available", "nodefs.inodesFree", "imagefs.available", "imagefs.inodesFree", "pid.available"}
	return g.some(signals, func(string) string { return pick(g, g.bytes(), fmt.Sprint(1+g.IntN(30), "%"), "7.5%") })
}
