package report

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"
)

// ANSI attributes.
const (
	bold   = "1"
	faint  = "2"
	red    = "1;31"
	yellow = "1;33"
)

func (r Report) paint(attributes, text string) string {
	if !r.Colour {
		return text
	}
	return "\x1b[" + attributes + "m" + text + "\x1b[0m"
}

func writeText(w io.Writer, r Report) error {
	out := bufio.NewWriter(w) // It keeps the first error, and Flush returns it.
	findings := r.Findings()
	for _, f := range findings {
		colour := yellow
		if f.Severity == Error {
			colour = red
		}
		if f.File != "" {
			fmt.Fprint(out, r.paint(bold, fmt.Sprintf("%s:%d:", escape(f.File), f.Line)), " ")
		}
		fmt.Fprintln(out,
			r.paint(colour, f.Severity+":"),
			escape(f.subject()+": "+f.Message),
			r.paint(faint, "["+escape(f.Rule)+"]"))
		if f.Excerpt != "" {
			r.writeExcerpt(out, f, colour)
		}
		if f.Fix != "" {
			fmt.Fprintln(out, "   ", r.paint(bold, "fix:"), escape(f.Fix))
		}
	}
	if len(findings) > 0 {
		fmt.Fprintln(out)
	}
	fmt.Fprintln(out, r.summary())
	return out.Flush()
}

// writeExcerpt writes the source line of a finding, and underlines its key.
func (r Report) writeExcerpt(out io.Writer, f Finding, colour string) {
	line := escape(f.Excerpt)
	number := fmt.Sprintf("%5d", f.Line)
	fmt.Fprintln(out, r.paint(faint, number+" |"), line)

	content := strings.TrimLeft(line, " -")
	key, _, _ := strings.Cut(content+" ", ": ")
	indent := strings.Repeat(" ", len(line)-len(content))
	underline := strings.Repeat("^", utf8.RuneCountInString(key))
	fmt.Fprintln(out, r.paint(faint, strings.Repeat(" ", len(number))+" |"), indent+r.paint(colour, underline))
}

func (r Report) summary() string {
	counts := map[string]int{}
	for _, f := range r.Findings() {
		counts[f.Severity]++
	}
	return fmt.Sprintf("%s checked: %s, %s",
		count(len(r.Resources), "Flink resource"), count(counts[Error], Error), count(counts[Warning], Warning))
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// escape spells out control characters, so that text from a manifest cannot add a line or control the terminal.
func escape(text string) string {
	var escaped strings.Builder
	for _, r := range text {
		if strconv.IsPrint(r) {
			escaped.WriteRune(r)
		} else {
			escaped.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return escaped.String()
}
