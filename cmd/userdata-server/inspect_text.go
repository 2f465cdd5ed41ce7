package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/userdataserver/userdata-server/render/node"
)

// writeReport prints a report for people. The findings come last, where a terminal leaves them in view.
func writeReport(w io.Writer, report *node.Report) error {
	var out bytes.Buffer
	if report.Family != "" {
		fmt.Fprintf(&out, "family: %s\n", report.Family)
	}
	if len(report.Settings) > 0 {
		table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
		fmt.Fprint(table, "\nSETTING\tSOURCE\tVALUE\n")
		for _, setting := range report.Settings {
			fmt.Fprintf(table, "%s\t%s\t%s\n", printable(setting.Path), printable(setting.Source), showValue(setting.Value))
		}
		if err := table.Flush(); err != nil {
			return err
		}
	}
	if out.Len() > 0 && len(report.Warnings)+len(report.Errors) > 0 {
		out.WriteByte('\n')
	}
	writeFindings(&out, "warning", report.Warnings)
	writeFindings(&out, "error", report.Errors)
	_, err := w.Write(out.Bytes())
	return err
}

func writeFindings(w io.Writer, severity string, findings []node.Finding) {
	for _, finding := range findings {
		fmt.Fprintf(w, "%s: %s (%s)\n", severity, printable(finding.String()), finding.Code)
	}
}

// showValue spells a setting's value on one line: text as it is, and anything else as JSON.
func showValue(value any) string {
	if text, ok := value.(string); ok && text != "" {
		return printable(text)
	}
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if encoder.Encode(value) != nil {
		return printable(fmt.Sprint(value))
	}
	return printable(strings.TrimSpace(out.String()))
}

// printable quotes text that has line breaks or control characters, which a terminal would act on.
func printable(text string) string {
	if strings.ContainsFunc(text, func(c rune) bool { return !unicode.IsPrint(c) }) {
		return strconv.Quote(text)
	}
	return text
}
