// Package powershell finds the commands in a PowerShell script, so that a name in
// a comment or a string is not taken for a call. It follows PowerShell's rules
// for comments, quotes and the ends of statements, and parses no expression.
package powershell

import "strings"

// Command is the words of one statement, or of one stage of a pipeline.
type Command struct {
	// Line counts from 1.
	Line int
	// Assigns is the variable, as in $name, that the result is stored in, or "".
	Assigns string
	// Invoked is set when & or a dot comes before the first word.
	Invoked bool
	Words   []Word
}

// Word is a command's name or argument, without its quotes. Variables are not expanded.
type Word struct {
	Text string
	// Quoted is set for a word that starts with a quote.
	Quoted bool
}

// Name returns what the command runs, or "" if it is only a value.
func (c Command) Name() string {
	if first := c.Words[0]; c.Invoked || !first.Quoted && !strings.ContainsAny(first.Text[:1], "$[(@") {
		return first.Text
	}
	return ""
}

// maxDepth bounds the nesting of brackets and strings that is followed.
const maxDepth = 32

// Commands returns the script's commands. Those inside a command's ( ) come before it.
func Commands(script string) []Command {
	s := scanner{text: script, line: 1}
	for !s.done() {
		s.statements(0)
	}
	return s.commands
}

type scanner struct {
	text     string
	position int
	// line is the number of the line at the offset counted.
	line, counted int
	commands      []Command
}

func (s *scanner) done() bool { return s.position >= len(s.text) }

func (s *scanner) rest() string { return s.text[min(s.position, len(s.text)):] }

// take moves past prefix if it comes next.
func (s *scanner) take(prefix string) bool {
	found := strings.HasPrefix(s.rest(), prefix)
	if found {
		s.position += len(prefix)
	}
	return found
}

// through moves past the next closer, or to the end, and returns what came before it.
func (s *scanner) through(closer string) string {
	before, _, _ := strings.Cut(s.rest(), closer)
	s.position += len(before) + len(closer)
	return before
}

func (s *scanner) currentLine() int {
	s.line += strings.Count(s.text[s.counted:s.position], "\n")
	s.counted = s.position
	return s.line
}

// statements reads to the end of the script, or past a closing parenthesis.
func (s *scanner) statements(depth int) {
	var command Command
	end := func() {
		if len(command.Words) > 0 {
			s.commands = append(s.commands, command)
		}
		command = Command{}
	}
	defer end()
	for !s.done() && !s.take(")") {
		starting := len(command.Words) == 0
		switch {
		case s.take(" "), s.take("\t"), s.take("\r"), s.take("`\n"), s.take("`\r\n"):
		case s.take("<#"):
			s.through("#>")
		case s.take("#"):
			s.through("\n")
			end()
		case s.take("\n"), s.take(";"), s.take("|"), s.take("&&"), s.take("{"), s.take("}"):
			end()
		case starting && (s.take("&") || s.take(". ")):
			command.Invoked = true
		case len(command.Words) == 1 && command.Name() == "" && (s.take("=") || s.take("+=")):
			target := command.Words[0].Text
			command = Command{Assigns: target[max(0, strings.IndexByte(target, '$')):]}
		default:
			if starting {
				command.Line = s.currentLine()
			}
			command.Words = append(command.Words, s.word(depth, starting && command.Assigns == ""))
		}
	}
}

// word reads at least one byte. The first word of a statement ends at an =.
func (s *scanner) word(depth int, first bool) Word {
	start := s.position
	word := Word{Quoted: strings.ContainsAny(s.rest()[:1], `'"`)}
	var text strings.Builder
	for !s.done() {
		c := s.text[s.position]
		if s.position > start && (strings.IndexByte(" \t\r\n;|{})", c) >= 0 || first && (c == '=' || c == '+')) {
			break
		}
		switch {
		case s.take("@'\n"), s.take("@'\r\n"):
			word.Quoted = true
			text.WriteString(s.through("\n'@"))
		case s.take("@\"\n"), s.take("@\"\r\n"):
			word.Quoted = true
			text.WriteString(s.expandable(depth, "\n\"@"))
		case s.take("'"):
			text.WriteString(s.through("'"))
		case s.take(`"`):
			text.WriteString(s.expandable(depth, `"`))
		case s.take("${"):
			text.WriteString("$" + s.through("}"))
		case c == '(' && depth < maxDepth:
			text.WriteString(s.parenthesized(depth))
		default:
			if c == '`' && len(s.rest()) > 1 {
				s.position++
			}
			text.WriteByte(s.text[s.position])
			s.position++
		}
	}
	word.Text = text.String()
	word.Quoted = word.Quoted || word.Text == ""
	return word
}

// parenthesized reads the commands in ( ), and returns their text.
func (s *scanner) parenthesized(depth int) string {
	start := s.position
	s.position++
	s.statements(depth + 1)
	return s.text[start:min(s.position, len(s.text))]
}

// expandable reads a string in double quotes, in which $( ) runs commands.
func (s *scanner) expandable(depth int, closer string) string {
	start := s.position
	for !s.done() {
		switch {
		case s.take(closer):
			return s.text[start : s.position-len(closer)]
		case strings.HasPrefix(s.rest(), "$(") && depth < maxDepth:
			s.position++
			s.parenthesized(depth)
		case s.take("`"):
			s.position++
		default:
			s.position++
		}
	}
	return s.text[start:]
}
