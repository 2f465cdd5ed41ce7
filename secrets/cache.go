package secrets

import (
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/userdataserver/userdata-server/render/node"
)

const (
	maxCacheEntries = 1024
	maxCacheBytes   = 16 << 20
)

// key is what decides the answer of AWS. The jsonKey is no part of it.
type key struct {
	id, region, versionStage, versionID string
}

func keyOf(ref node.SecretRef) key {
	k := key{ref.ID, ref.Region, ref.VersionStage, ref.VersionID}
	if k.versionStage == "" && k.versionID == "" {
		k.versionStage = "AWSCURRENT"
	}
	return k
}

type entry struct {
	value     *value
	fetchedAt time.Time
	// failedAt is when a refresh last met an outage. It is zero if none has.
	failedAt time.Time
}

// cache holds the most recently used values.
type cache struct {
	// onEvict runs outside the lock, after a value has left.
	onEvict func()

	mu      sync.Mutex
	entries *simplelru.LRU[key, entry]
	bytes   int
}

func newCache(onEvict func()) *cache {
	c := &cache{onEvict: onEvict}
	c.entries, _ = simplelru.NewLRU(maxCacheEntries, func(_ key, e entry) { // fails only for a size below 1
		c.bytes -= e.value.size
	})
	return c
}

func (c *cache) get(k key) (entry, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.entries.Get(k)
}

func (c *cache) put(k key, v *value) {
	c.mu.Lock()
	old, replaced := c.entries.Peek(k)
	c.entries.Remove(k)
	evicted := c.entries.Add(k, entry{value: v, fetchedAt: time.Now()})
	for c.bytes += v.size; c.bytes > maxCacheBytes; evicted = true {
		c.entries.RemoveOldest()
	}
	c.mu.Unlock()
	if evicted || replaced && old.value.text != v.text {
		c.onEvict()
	}
}

func (c *cache) markFailed(k key) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if e, ok := c.entries.Peek(k); ok {
		e.failedAt = time.Now()
		c.entries.Add(k, e)
	}
}

func (c *cache) remove(k key) {
	c.mu.Lock()
	removed := c.entries.Remove(k)
	c.mu.Unlock()
	if removed {
		c.onEvict()
	}
}
