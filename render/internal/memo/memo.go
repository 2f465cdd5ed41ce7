// Package memo remembers costly parses by their content, within a memory bound.
package memo

import (
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

const (
	// capacity is the estimated memory of all entries.
	capacity = 4 << 20
	// largestEntry keeps one huge request from emptying the cache.
	largestEntry = capacity / 4
	// An entry is estimated at entryOverhead plus bytesPerInput for each byte of its key.
	entryOverhead = 4096
	bytesPerInput = 6
)

// Key must hold everything that the result depends on.
type Key struct {
	// Kind names the computation and its small inputs.
	Kind string
	Text string
}

func (k Key) cost() int { return entryOverhead + bytesPerInput*(len(k.Kind)+len(k.Text)) }

// Cache drops the least recently used results. It is safe for concurrent use.
type Cache struct {
	mu      sync.Mutex
	entries *simplelru.LRU[Key, entry]
	used    int
}

type entry struct {
	value any
	cost  int
}

// Sized is a result that can be far larger than its key, such as unpacked gzip.
type Sized interface{ Size() int }

// New returns an empty cache.
func New() *Cache {
	entries, _ := simplelru.NewLRU[Key, entry](math.MaxInt, nil) // fails only for a size below 1
	return &Cache{entries: entries}
}

// Get returns the remembered result for key, or computes it. Results are shared
// between requests and must never be changed.
func Get[T any](c *Cache, key Key, compute func() T) T {
	c.mu.Lock()
	found, ok := c.entries.Get(key)
	c.mu.Unlock()
	if value, isT := found.value.(T); ok && isT {
		return value
	}
	value := compute()
	c.put(key, value)
	return value
}

func (c *Cache) put(key Key, value any) {
	cost := key.cost()
	if sized, ok := value.(Sized); ok {
		cost += sized.Size()
	}
	if cost > largestEntry {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries.Contains(key) {
		return
	}
	c.entries.Add(key, entry{value, cost})
	for c.used += cost; c.used > capacity; {
		_, oldest, _ := c.entries.RemoveOldest()
		c.used -= oldest.cost
	}
}
