//go:build unix

package reload

import (
	"crypto/sha256"
	"fmt"
	"time"

	"golang.org/x/sys/unix"
)

// clockResolution is the coarsest that a file system's times may be.
const clockResolution = 2 * time.Second

// stampOf sums up the files' metadata, which is far cheaper than reading them.
// Every write changes the stamp. It is "" if a file changed so recently that the
// next write could get the same time.
func stampOf(paths []string) string {
	hash, recent := sha256.New(), time.Now().Add(-clockResolution)
	for _, path := range paths {
		files, _ := filesAt(path)
		for _, file := range files {
			var stat unix.Stat_t
			err := unix.Stat(file, &stat)
			if time.Unix(stat.Ctim.Unix()).After(recent) {
				return ""
			}
			fmt.Fprintln(hash, file, err, stat.Ino, stat.Size, stat.Ctim.Nano())
		}
	}
	return string(hash.Sum(nil))
}
