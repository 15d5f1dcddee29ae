package flink

import (
	"strings"

	"github.com/sluice-operator/sluice/internal/flink/mask"
	"github.com/sluice-operator/sluice/internal/text"
)

// minSecretLength spares values such as "true", whose removal would only garble a message.
const minSecretLength = 6

// Redact takes secrets out of a text that Flink or Kubernetes wrote: credentials and queries of URLs, and the
// secrets that keys and job arguments hold.
func Redact(message string, config Config, args []string) string {
	var secrets []string
	quoted := piecesOf(message)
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
		for _, value := range config.Map(key) {
			secrets = append(secrets, value)
		}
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
		// A cause has been put on one line by the time it gets here.
		if joined := text.CollapseSpace(secret); joined != secret {
			spans = append(spans, occurrences(message, joined)...)
		}
	}
	return mask.Apply(message, spans)
}

// pieces holds each run of minSecretLength bytes in a text.
type pieces map[string]bool

func piecesOf(text string) pieces {
	found := pieces{}
	for end := minSecretLength; end <= len(text); end++ {
		found[text[end-minSecretLength:end]] = true
	}
	return found
}

func (p pieces) overlaps(text string) bool {
	for end := minSecretLength; end <= len(text); end++ {
		if p[text[end-minSecretLength:end]] {
			return true
		}
	}
	return false
}

// occurrences finds a secret, also where it overlaps itself or was cut short with "...". The search is that of
// Knuth, Morris and Pratt, which knows at each byte how much of the secret ends there.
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
		if matched < len(secret) && (matched < minSecretLength || !strings.HasPrefix(text[i+1:], "...")) {
			continue
		}
		start := i + 1 - matched
		if last := len(spans) - 1; last >= 0 && start < spans[last].End {
			start, spans = min(start, spans[last].Start), spans[:last]
		}
		spans = append(spans, mask.Span{Start: start, End: i + 1, With: mask.Mark})
	}
	return spans
}
