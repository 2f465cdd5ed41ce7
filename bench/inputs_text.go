package main

import (
	"fmt"
	"strings"
)

// each joins count copies of format, which takes the copy's number.
func each(count int, format string) string {
	var out strings.Builder
	for i := range count {
		fmt.Fprintf(&out, format, i)
	}
	return out.String()
}

func list(count int, item func(i int) any) []any {
	items := make([]any, count)
	for i := range items {
		items[i] = item(i)
	}
	return items
}

func keyed(count int, keyFormat string, value any) object {
	entries := make(object, count)
	for i := range count {
		entries[fmt.Sprintf(keyFormat, i)] = value
	}
	return entries
}

func nest(opening, core, closing string, depth int) string {
	return strings.Repeat(opening, depth) + core + strings.Repeat(closing, depth)
}

// script returns a shell script of about size bytes.
func script(size int) string {
	const line = "echo a line of a long script\n"
	return "#!/bin/bash\n" + strings.Repeat(line, size/len(line))
}

// aliasBomb is ten lines of YAML that expand to billions of values.
func aliasBomb(indent string) string {
	return bomb(indent, "[x]", "[%s]")
}

func mergeBomb(indent string) string {
	return bomb(indent, "{k: v}", "{<<: [%s]}")
}

func bomb(indent, seed, level string) string {
	text := indent + "a0: &a0 " + seed + "\n"
	for i := 1; i < 10; i++ {
		aliases := strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 12)
		text += fmt.Sprintf("%sa%d: &a%[2]d %s\n", indent, i, fmt.Sprintf(level, aliases))
	}
	return text
}

func multipart(count int, part string) string {
	return "MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=B\n\n" + strings.Repeat("--B\n"+part+"\n", count) + "--B--\n"
}

func nestedMultipart(depth int, part string) string {
	var closing strings.Builder
	for i := depth - 1; i >= 0; i-- {
		fmt.Fprintf(&closing, "\n--B%d--", i)
	}
	return "MIME-Version: 1.0\n" + each(depth, "Content-Type: multipart/mixed; boundary=B%d\n\n--B%[1]d\n") + part + closing.String() + "\n"
}
