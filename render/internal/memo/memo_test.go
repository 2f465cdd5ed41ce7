package memo

import (
	"strconv"
	"testing"
)

type sized int

func (s sized) Size() int { return int(s) }

func TestKeepsWhatIsUsedWithinItsBound(t *testing.T) {
	cache, computed := New(), map[string]int{}
	get := func(text string, size sized) {
		Get(cache, Key{Text: text}, func() sized { computed[text]++; return size })
	}
	for i := range 1000 {
		get("hot", 0)
		get("huge", largestEntry)
		get(strconv.Itoa(i), 100_000)
		if cache.used > capacity {
			t.Fatalf("holds %d bytes", cache.used)
		}
	}
	get("0", 0)
	if computed["hot"] != 1 || computed["huge"] != 1000 || computed["0"] != 2 {
		t.Errorf("computed the hot entry %d times, the huge one %d, and the oldest %d", computed["hot"], computed["huge"], computed["0"])
	}
}
