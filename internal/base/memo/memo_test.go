package memo

import (
	"strconv"
	"testing"
)

type sized int

func (s sized) Size() int { return int(s) }

func TestKeepsWhatIsUsedWithinItsBound(t *testing.T) {
	cache, computed := New(), map[string]int{}
	getTwice := func(text string, size sized) {
		for range 2 {
			Get(cache, "", text, func() sized { computed[text]++; return size })
		}
	}
	for i := range 1000 {
		getTwice("hot", 0)
		getTwice("huge", largestEntry)
		getTwice(strconv.Itoa(i), 100_000)
		if cache.used > capacity {
			t.Fatalf("holds %d bytes", cache.used)
		}
	}
	getTwice("0", 0)
	if computed["hot"] != 2 || computed["huge"] != 2000 || computed["0"] != 3 {
		t.Errorf("computed the hot entry %d times, the huge one %d, and the oldest %d", computed["hot"], computed["huge"], computed["0"])
	}
}

func TestKeepsNothingThatIsAskedForOnce(t *testing.T) {
	cache := New()
	for i := range 3 * recentMisses {
		Get(cache, "", strconv.Itoa(i), func() int { return i })
	}
	if cache.used > 0 || len(cache.missed) > recentMisses {
		t.Errorf("holds %d bytes and %d hashes", cache.used, len(cache.missed))
	}
}

// A draft looks up its parts while it is computed.
func TestNoMissHidesAnother(t *testing.T) {
	cache, computed := New(), 0
	for range 3 {
		for i := range 500 {
			Get(cache, "", strconv.Itoa(i), func() int { computed++; return i })
		}
	}
	if computed != 2*500 {
		t.Errorf("%d computations of 500 results", computed)
	}
}

func TestContentThatSharesAHashGetsItsOwnResult(t *testing.T) {
	for _, other := range []entry{{kind: "kind", content: "other"}, {kind: "other", content: "content"}} {
		cache := New()
		other.value = "wrong"
		cache.put(hashOf(cache.seed, "kind", "content"), &other)
		if got := Get(cache, "kind", []byte("content"), func() string { return "right" }); got != "right" {
			t.Errorf("got the result of %+v", other)
		}
	}
}

func TestTheCallerMayReuseItsContent(t *testing.T) {
	cache, content := New(), []byte("a")
	for range 2 {
		Get(cache, "", content, func() string { return "kept" })
	}
	content[0] = 'b'
	if got := Get(cache, "", "a", func() string { return "computed" }); got != "kept" {
		t.Errorf("the result was %s", got)
	}
}
