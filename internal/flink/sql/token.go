package sql

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// token is a word, a quoted text, a hint or one other character.
type token struct {
	text string
	// start is its offset in the script, in bytes. Lines and columns count from 1.
	start, line, column int
}

func (t token) end() int { return t.start + len(t.text) }

func (t token) is(word string) bool { return strings.EqualFold(t.text, word) }

func (t token) isString() bool { return t.text[0] == '\'' }

// value returns the content of a string literal, and any other token as it is.
func (t token) value() string {
	if !t.isString() {
		return t.text
	}
	return strings.ReplaceAll(t.text[1:len(t.text)-1], "''", "'")
}

// tokenize leaves out blanks and comments. It stops at a quote or a comment that has no end.
func (s *Script) tokenize(text string) (tokens []token, whole bool) {
	next := token{line: 1, column: 1}
	for next.start < len(text) {
		rest := text[next.start:]
		length, counts := measure(rest)
		if length < 0 {
			s.addFault(next.line, "a quote or a comment begins and never ends", "Close it. Inside quotes, write a quote twice.")
			return nil, false
		}
		next.text = rest[:length]
		isCode := counts && !next.isString()
		if isCode && (strings.HasPrefix(rest, variableStart) || strings.Contains(next.text, variableStart)) {
			s.addMisplacedVariable(next.line)
		}
		if counts {
			tokens = append(tokens, next)
		}
		next.start += length
		for _, char := range next.text {
			next.column++
			if char == '\n' {
				next.line++
				next.column = 1
			}
		}
	}
	return tokens, true
}

// measure returns the length of what the text begins with, or -1 if that has no end, and whether it is a token.
func measure(text string) (length int, isToken bool) {
	first, size := utf8.DecodeRuneInString(text)
	switch {
	case unicode.IsSpace(first), first == '\uFEFF':
		return size, false
	case strings.HasPrefix(text, "://"):
		return len("://"), true // SET takes an address without quotes.
	case strings.HasPrefix(text, "--"), strings.HasPrefix(text, "//"):
		if end := strings.IndexAny(text, "\r\n"); end >= 0 {
			return end, false
		}
		return len(text), false
	case strings.HasPrefix(text, "/*"):
		comment, _, ends := strings.Cut(text[len("/*"):], "*/")
		if !ends {
			return -1, false
		}
		return len("/*") + len(comment) + len("*/"), strings.HasPrefix(comment, "+")
	case first == '\'', first == '"', first == '`':
		return measureQuoted(text), true
	case isInWord(first):
		return len(text) - len(strings.TrimLeftFunc(text, isInWord)), true
	default:
		return size, true
	}
}

// measureQuoted takes a doubled quote for a part of the text. A backslash has no meaning.
func measureQuoted(text string) int {
	for i := 1; i < len(text); i++ {
		if text[i] != text[0] {
			continue
		}
		i++
		if i == len(text) || text[i] != text[0] {
			return i
		}
	}
	return -1
}

func isInWord(char rune) bool { return unicode.IsLetter(char) || unicode.IsDigit(char) || char == '_' }

// tokens are those of one statement.
type tokens []token

// joined returns the values of the tokens as one text.
func (t tokens) joined() string {
	var joined strings.Builder
	for _, part := range t {
		joined.WriteString(part.value())
	}
	return strings.TrimSpace(joined.String())
}

// beginWith reports whether the first tokens are the words of any of the phrases.
func (t tokens) beginWith(phrases ...string) bool {
	for _, phrase := range phrases {
		words := strings.Fields(phrase)
		matched := 0
		for matched < min(len(words), len(t)) && t[matched].is(words[matched]) {
			matched++
		}
		if matched == len(words) {
			return true
		}
	}
	return false
}

// hold reports whether the words of the phrase occur outside all parentheses.
func (t tokens) hold(phrase string) bool {
	depth := 0
	for i := range t {
		switch {
		case t[i].is("("):
			depth++
		case t[i].is(")"):
			depth--
		case depth == 0 && t[i:].beginWith(phrase):
			return true
		}
	}
	return false
}
