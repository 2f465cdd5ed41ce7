package harness

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// An unescaper decodes the backslash sequence at the start of text.
type unescaper func(text string) (decoded, rest string, err error)

// cEscape is how unit files treat a backslash.
func cEscape(text string) (decoded, rest string, err error) {
	switch {
	case strings.HasPrefix(text, `\s`):
		return " ", text[2:], nil
	case strings.HasPrefix(text, `\"`), strings.HasPrefix(text, `\'`):
		return text[1:2], text[2:], nil
	}
	char, multibyte, rest, err := strconv.UnquoteChar(text, 0)
	if err != nil {
		return "", "", fmt.Errorf("unknown escape at %q", text)
	}
	if multibyte {
		return string(char), rest, nil
	}
	return string([]byte{byte(char)}), rest, nil
}

// literalEscape is how the value of $NAME treats a backslash.
func literalEscape(text string) (decoded, rest string, err error) {
	end := min(2, len(text))
	return text[1:end], text[end:], nil
}

// splitWords splits at white space outside quotes, and removes the quotes.
func splitWords(text string, unescape unescaper) ([]string, error) {
	var words []string
	for {
		if text = strings.TrimLeft(text, whitespace); text == "" {
			return words, nil
		}
		word, rest, err := cutWord(text, unescape)
		if err != nil {
			return nil, err
		}
		words, text = append(words, word), rest
	}
}

const whitespace = " \t\r\n"

func cutWord(text string, unescape unescaper) (word, rest string, err error) {
	var quote byte
	for text != "" {
		switch char := text[0]; {
		case char == '\\':
			var decoded string
			if decoded, text, err = unescape(text); err != nil {
				return "", "", err
			}
			word += decoded
			continue
		case quote != 0 && char == quote:
			quote = 0
		case quote == 0 && (char == '"' || char == '\''):
			quote = char
		case quote == 0 && strings.IndexByte(whitespace, char) >= 0:
			return word, text, nil
		default:
			word += text[:1]
		}
		text = text[1:]
	}
	if quote != 0 {
		return "", "", errors.New("a quote is never closed")
	}
	return word, "", nil
}

var specifier = regexp.MustCompile(`%[%0-9A-Za-z]`)

// expandSpecifiers refuses all but a few. Any other is more likely a percent
// sign that should have been doubled.
func expandSpecifiers(text, unitName string) (expanded string, err error) {
	known := map[string]string{
		"%%": "%",
		"%n": unitName,
		"%N": strings.TrimSuffix(unitName, filepath.Ext(unitName)),
		"%t": "/run",
	}
	expanded = specifier.ReplaceAllStringFunc(text, func(match string) string {
		value, ok := known[match]
		if !ok {
			err = fmt.Errorf("unsupported specifier %s in %q", match, text)
		}
		return value
	})
	return expanded, err
}

var bracedVariable = regexp.MustCompile(`\$\$|\$\{[^}]*\}`)

// expandVariables replaces ${NAME} within a word, and a word that is only
// $NAME by the words of its value.
func expandVariables(words []string, env map[string]string) ([]string, error) {
	var args []string
	for _, word := range words {
		if name, ok := strings.CutPrefix(word, "$"); ok && !strings.HasPrefix(name, "{") && !strings.HasPrefix(name, "$") {
			values, err := splitWords(env[name], literalEscape)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", word, err)
			}
			args = append(args, values...)
			continue
		}
		args = append(args, bracedVariable.ReplaceAllStringFunc(word, func(match string) string {
			if match == "$$" {
				return "$"
			}
			return env[match[2:len(match)-1]]
		}))
	}
	return args, nil
}
