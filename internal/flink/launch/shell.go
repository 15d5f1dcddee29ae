package launch

import "strings"

// word is one word of a command line.
type word struct {
	// text has no quotes. In a word that expands, it is the part before the first expansion.
	text string
	// expands reports that the rest is only filled in when the pod starts.
	expands bool
	// splits reports that what is filled in may hold further words.
	splits bool
}

// shellWords splits text as bash does. It returns false unless the text is the arguments of one simple command.
func shellWords(text string) ([]word, bool) {
	var words []word
	for {
		text = strings.TrimLeft(text, " \t")
		if rest, continued := strings.CutPrefix(text, "\\\n"); continued {
			text = rest
			continue
		}
		if text == "" {
			return words, true
		}
		next, rest, simple := cutWord(text)
		if !simple {
			return words, false
		}
		words = append(words, next)
		text = rest
	}
}

func cutWord(text string) (found word, rest string, simple bool) {
	var literal strings.Builder
	add := func(c byte) {
		if !found.expands {
			literal.WriteByte(c)
		}
	}
	var quote byte
	var brackets, i int
	for ; i < len(text); i++ {
		c := text[i]
		following := text[i+1:]
		if quote == 0 && brackets == 0 && (c == ' ' || c == '\t') {
			break
		}
		switch {
		case c == '$' && strings.HasPrefix(following, "("):
			// Kubernetes fills in $(NAME) before the shell reads the text, so no quote contains it.
			found.expands = true
			found.splits = true
			brackets++
			i++
		case brackets > 0:
			if c == ')' {
				brackets--
			}
		case c == quote:
			quote = 0
		case quote == '\'':
			add(c)
		case c == '\\' && following != "" && (quote == 0 || strings.ContainsRune("$`\"\\\n", rune(following[0]))):
			i++
			if text[i] != '\n' {
				add(text[i])
			}
		case c == '$' || c == '`':
			found.expands = true
			found.splits = found.splits || quote == 0
		case quote != 0:
			add(c)
		case c == '\'' || c == '"':
			quote = c
		case strings.IndexByte(";&|<>()\n", c) >= 0:
			return word{}, "", false
		case c == '{':
			found.expands = true
		default:
			add(c)
		}
	}
	found.text = literal.String()
	return found, text[i:], quote == 0 && brackets == 0
}
