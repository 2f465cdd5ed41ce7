package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/userdataserver/userdata-server/bench/internal/server"
)

// The memory targets, under load and under abuse.
const (
	loadMemory   server.MiB = 64
	stressMemory server.MiB = 128
)

// verdicts tells wrong answers, which fail the run, from missed targets of time
// and memory, which a busy machine can cause.
type verdicts struct {
	lines         []string
	missed, wrong []string
}

func (v *verdicts) target(met bool, format string, args ...any) {
	v.record(met, "MISSED", &v.missed, fmt.Sprintf(format, args...))
}

func (v *verdicts) require(met bool, format string, args ...any) {
	v.record(met, "FAILED", &v.wrong, fmt.Sprintf(format, args...))
}

func (v *verdicts) record(met bool, otherwise string, unmet *[]string, text string) {
	if met {
		v.lines = append(v.lines, "- met: "+text)
		return
	}
	line := "- **" + otherwise + "**: " + text
	v.lines, *unmet = append(v.lines, line), append(*unmet, line)
}

// printVerdicts ends a table with the verdicts recorded since the last one.
func (v *verdicts) printVerdicts() {
	fmt.Printf("\n%s\n\n", strings.Join(v.lines, "\n"))
	v.lines = nil
}

func (v *verdicts) summarize(strict bool) error {
	unmet := slices.Concat(v.wrong, v.missed)
	if len(unmet) == 0 {
		fmt.Println("Every target is met.")
		return nil
	}
	fmt.Printf("## Not met\n\n%s\n", strings.Join(unmet, "\n"))
	if strict || len(v.wrong) > 0 {
		return errors.New("not every target is met")
	}
	return nil
}

func printHeader(columns ...any) {
	printRow(columns...)
	fmt.Println(strings.Repeat("|---", len(columns)) + "|")
}

func printRow(cells ...any) {
	for _, cell := range cells {
		if d, ok := cell.(time.Duration); ok {
			cell = milliseconds(d)
		}
		fmt.Print("| ", cell, " ")
	}
	fmt.Println("|")
}

func milliseconds(d time.Duration) string {
	if d < 10*time.Millisecond {
		return fmt.Sprintf("%.2f ms", d.Seconds()*1000)
	}
	return thousands(d.Seconds()*1000) + " ms"
}

func microseconds(d time.Duration) string { return thousands(float64(d.Microseconds())) + " µs" }

func thousands(n float64) string {
	text := fmt.Sprintf("%.0f", n)
	for i := len(text) - 3; i > 0; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	return text
}

func percent(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }

// quantile returns the value that a share q of the items lie below, or zero for none.
func quantile[T any, V cmp.Ordered](items []T, q float64, value func(T) V) V {
	if len(items) == 0 {
		return *new(V)
	}
	values := make([]V, len(items))
	for i, item := range items {
		values[i] = value(item)
	}
	slices.Sort(values)
	return values[min(int(q*float64(len(values))), len(values)-1)]
}

func median[T any, V cmp.Ordered](items []T, value func(T) V) V { return quantile(items, 0.5, value) }
