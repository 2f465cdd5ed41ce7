package harness

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// WriteFile puts a file in the Root, with its directories, in place of any
// file or link that was there.
func (r *Root) WriteFile(path, content string, mode fs.FileMode) {
	r.t.Helper()
	r.Mkdir(filepath.Dir(path))
	r.Remove(path)
	check(r.t, r.do(func() error {
		// A parallel test's fork would inherit the open file, and executing it
		// would then fail with "text file busy".
		syscall.ForkLock.RLock()
		defer syscall.ForkLock.RUnlock()
		return errors.Join(os.WriteFile(path, []byte(content), mode), os.Chmod(path, mode))
	}))
}

// Mkdir makes directories, with their parents.
func (r *Root) Mkdir(paths ...string) {
	r.t.Helper()
	for _, path := range paths {
		check(r.t, r.do(func() error { return os.MkdirAll(path, 0o755) }))
	}
}

// Remove removes whatever is at path, if anything.
func (r *Root) Remove(path string) {
	r.t.Helper()
	check(r.t, r.do(func() error { return os.RemoveAll(path) }))
}

// ReadFile returns the content of a file, which must exist.
func (r *Root) ReadFile(path string) string {
	r.t.Helper()
	return string(query(r, os.ReadFile, path))
}

// Mode returns the mode of a file, which must exist. For a regular file it
// compares equal to plain permissions such as 0o600.
func (r *Root) Mode(path string) fs.FileMode {
	r.t.Helper()
	return query(r, os.Lstat, path).Mode()
}

// Readlink returns the target of a symbolic link, which must exist.
func (r *Root) Readlink(path string) string {
	r.t.Helper()
	return query(r, os.Readlink, path)
}

// Glob returns the paths that match a pattern, in order.
func (r *Root) Glob(pattern string) []string {
	r.t.Helper()
	return query(r, filepath.Glob, pattern)
}

// Exists reports whether there is a file, directory or link at path.
func (r *Root) Exists(path string) bool {
	return r.do(func() error { _, err := os.Lstat(path); return err }) == nil
}

func query[T any](r *Root, ask func(path string) (T, error), path string) T {
	r.t.Helper()
	var answer T
	check(r.t, r.do(func() (err error) {
		answer, err = ask(path)
		return err
	}))
	return answer
}
