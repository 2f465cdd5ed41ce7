//go:build !unix

package reload

// stampOf can't tell here whether files have changed, so they are read at each poll.
func stampOf([]string) string { return "" }
