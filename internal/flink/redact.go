package flink

import (
	"maps"
	"slices"
	"strings"

	"github.com/sluice-operator/sluice/internal/flink/mask"
	"github.com/sluice-operator/sluice/internal/text"
)

// minSecretLength keeps short values such as "true" from being masked, which would only garble a message.
const minSecretLength = 6

// Redact takes secrets out of a text that Flink or Kubernetes wrote: credentials and queries of URLs, and the
// secrets that keys and job arguments hold.
func Redact(message string, config Config, args []string) string {
	var secrets []string
	quoted := substringsOf(message)
	collect := func(name, value string) {
		// Finding secrets is costly, and most values have nothing in common with the text.
		if quoted.overlaps(value) || quoted.overlaps(text.CollapseSpace(value)) {
			secrets = append(secrets, mask.Secrets(name, value)...)
		}
	}
	for key, setting := range config {
		collect(key, setting.Value)
	}
	for _, key := range []string{KeyDownloadHeaders, KeyArtifactHeaders} {
		secrets = slices.AppendSeq(secrets, maps.Values(config.Map(key)))
	}
	option := ""
	for _, arg := range args {
		collect(option, arg)
		name, value, inline := strings.Cut(arg, "=")
		option = ""
		if inline {
			collect(name, value)
		} else if strings.HasPrefix(arg, "-") {
			option = arg
		}
	}
	spans := mask.URLs(message, "", "")
	for _, secret := range secrets {
		spans = append(spans, occurrences(message, secret)...)
		// The message may have been collapsed to one line, so look for the secret in that form too.
		if joined := text.CollapseSpace(secret); joined != secret {
			spans = append(spans, occurrences(message, joined)...)
		}
	}
	return mask.Apply(message, spans)
}

// substrings is the set of all substrings of a text that have minSecretLength bytes.
type substrings map[string]bool

func substringsOf(text string) substrings {
	found := substrings{}
	for end := minSecretLength; end <= len(text); end++ {
		found[text[end-minSecretLength:end]] = true
	}
	return found
}

func (p substrings) overlaps(text string) bool {
	for end := minSecretLength; end <= len(text); end++ {
		if p[text[end-minSecretLength:end]] {
			return true
		}
	}
	return false
}

// occurrences finds a secret in a text, also where it overlaps itself or was truncated with "...". It uses the
// Knuth-Morris-Pratt search, which knows at each byte how much of the secret ends there.
func occurrences(text, secret string) (spans []mask.Span) {
	if len(secret) < minSecretLength || !strings.Contains(text, secret[:minSecretLength]) {
		return nil
	}
	fallback := make([]int, len(secret)+1)
	extend := func(matched int, next byte) int {
		for matched > 0 && (matched == len(secret) || secret[matched] != next) {
			matched = fallback[matched]
		}
		if secret[matched] == next {
			matched++
		}
		return matched
	}
	for i := 1; i < len(secret); i++ {
		fallback[i+1] = extend(fallback[i], secret[i])
	}
	matched := 0
	for i := range len(text) {
		matched = extend(matched, text[i])
		truncated := matched >= minSecretLength && strings.HasPrefix(text[i+1:], "...")
		if matched < len(secret) && !truncated {
			continue
		}
		start := i + 1 - matched
		if last := len(spans) - 1; last >= 0 && start < spans[last].End {
			start = min(start, spans[last].Start)
			spans = spans[:last]
		}
		spans = append(spans, mask.Span{Start: start, End: i + 1, With: mask.Mark})
	}
	return spans
}
