package reload

import (
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// dataLink is the symlink that the kubelet swaps to update a mounted volume.
const dataLink = "..data"

// snapshot is the state of each watched path.
type snapshot map[string]state

type state struct {
	// content decides whether there is anything to reload.
	content [sha256.Size]byte
	// writes also differs after a change that was undone, which a load may have seen.
	writes  [sha256.Size]byte
	midSwap bool
}

func takeSnapshot(paths []string) snapshot {
	s := make(snapshot, len(paths))
	for _, path := range paths {
		s[path] = stateOf(path)
	}
	return s
}

func (s snapshot) sameContent(other snapshot) bool {
	return maps.EqualFunc(s, other, func(a, b state) bool { return a.content == b.content })
}

func (s snapshot) midSwap() bool {
	for _, state := range s {
		if state.midSwap {
			return true
		}
	}
	return false
}

func (s snapshot) isOf(paths []string) bool {
	return slices.Equal(slices.Sorted(maps.Keys(s)), slices.Compact(slices.Sorted(slices.Values(paths))))
}

func stateOf(path string) state {
	files, isDir := filesAt(path)
	var content, writes []byte
	for _, file := range files {
		content = fmt.Appendf(content, "%q %s\n", file, digest(file))
		if info, err := os.Stat(file); err == nil {
			target, _ := filepath.EvalSymlinks(file) // a failure shows in the digest
			writes = fmt.Appendf(writes, "%q %d\n", target, info.ModTime().UnixNano())
		}
	}
	return state{sha256.Sum256(content), sha256.Sum256(writes), isDir && linksLagBehind(path)}
}

// filesAt lists a directory without the kubelet's own entries. Any other path
// stands for itself.
func filesAt(path string) (files []string, isDir bool) {
	entries, err := os.ReadDir(path)
	if err != nil {
		return []string{path}, false
	}
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), "..") && !entry.IsDir() {
			files = append(files, filepath.Join(path, entry.Name()))
		}
	}
	return files, true
}

// digest describes a file's content, or why there is none.
func digest(path string) string {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return info.Mode().Type().String() // reading a pipe would block
	}
	file, err := os.Open(path)
	if err != nil {
		return err.Error()
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return err.Error()
	}
	return string(hash.Sum(nil))
}

// linksLagBehind reports whether the kubelet has swapped ..data but has yet to
// add the links of new files or to remove those of deleted ones.
func linksLagBehind(dir string) bool {
	data, err := os.ReadDir(filepath.Join(dir, dataLink))
	if err != nil {
		return false
	}
	for _, entry := range data {
		if _, err := os.Lstat(filepath.Join(dir, entry.Name())); err != nil {
			return true
		}
	}
	links, _ := filesAt(dir)
	return slices.ContainsFunc(links, func(link string) bool {
		target, _ := os.Readlink(link) // empty unless it is a link
		_, err := os.Stat(link)
		return err != nil && filepath.Dir(target) == dataLink
	})
}
