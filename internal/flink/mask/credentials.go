package mask

import (
	"regexp"
	"slices"
	"strings"
)

var (
	// wordStart finds where the words of secretKey or APIKey meet.
	wordStart = regexp.MustCompile(`([a-z0-9])([A-Z])`)
	nonWord   = regexp.MustCompile(`[^a-z0-9]+`)

	// secretName matches the words of a name, joined by dots, if it ends in what its value is. So password-file and
	// token.url are no secrets. Azure's keys go on with the name of an account.
	secretName = regexp.MustCompile(`(password|passwd|passphrase|secret|token|credentials?|authorization|cookie` +
		`|(^|\.)(pwd|pass|sas|jwt)|(secret|access|api|account|private|service|license|subscription|sas|auth|keystore)\.?key` +
		`|auth\.params|user\.info|basic\.auth|jfrog\.art\.api)$` +
		`|^fs\.azure\.(sas\.(fixed\.token\.)?|account\.(key|oauth2\.client\.secret)\.).+\.core\.`)
	// notSecretName matches the names among those whose value names a Kubernetes Secret, or a kind of credential.
	notSecretName = regexp.MustCompile(`(pull|tls|existing|k8s|kubernetes)\.?secret$|(start|resume|page|continuation)\.?token$`)

	// notSecretValue matches a switch, and a value that only says where the secret is: a variable, a template, a file,
	// or an entry of a secret manager.
	notSecretValue = regexp.MustCompile(`^(?i:(bearer|basic|token)\s*)?(` +
		`|(?i:true|false|null|none|auto|yes|no|enabled|disabled|required)|\*+` +
		`|\$[({].*|\$[A-Z_][A-Z0-9_]*|\{\{.*|%%?\w+%%?|<[\w :/#.-]+>` +
		`|(file:/*)?/[a-z][a-z0-9_.-]*(/[\w.-]*)+` +
		`|(arn|vault|env|secretsmanager|sm):.*|projects/[^/]+/secrets/.*)$`)

	// placeholder is filled in by a template engine, a shell or a job. What looks like a pair in it is not one.
	placeholder = regexp.MustCompile(`\{\{[^{}]*\}\}|\$\{[^{}]*\}`)
	// pair finds a name and its value in JVM options, JAAS entries, connection strings, queries, JSON, YAML and scripts.
	// A name after a slash or a colon is part of a path or an address.
	pair = regexp.MustCompile(`(?:^|[\s,;&?{(\['"=])(?:-D)?([\w.-]+)\\?['"]?[ \t]*[=:][ \t]*`)
	// option finds a name whose value follows after a blank.
	option = regexp.MustCompile(`(?:^|\s)(--?[\w.-]+)[ \t]+`)
	// leadingValue is the value at the start of a text.
	leadingValue = regexp.MustCompile(`^(?:\\?"([^"]*?)\\?"|'([^']*)'|((?i:(?:bearer|basic|token) +)?(?:\{\{|[^\s,;&'"]*)))`)

	// selfEvident are the credentials that need no name. The group is the secret.
	selfEvident = []*regexp.Regexp{
		regexp.MustCompile(`://[^/\s:@]*:([^/\s]+)@`),
		regexp.MustCompile(`://[^/\s:@\[$]*:(\d*[A-Za-z+][^/\s@]*/[^\s@]*)@`),
		regexp.MustCompile(`(?i:s3[anp]?|oss)://[^/\s:@]+:([^\s@]+)@`),
		regexp.MustCompile(`(?i:https?)://([^/\s?#'":@]+)@`),
		regexp.MustCompile(`(?i:jdbc:oracle:\w+):\w+/([^\s@]+)@`),
		regexp.MustCompile(`[?&](?i:sig|signature|x-amz-signature|x-goog-signature)=([^\s&'"]+)`),
		regexp.MustCompile(`\bcurl\s[^\n|;]*?(?:-u|--user)[ =]['"]?[^\s:]+:([^\s'"]+)`),
		regexp.MustCompile(`\bBearer +([\w.~+/=-]{16,})`),
		regexp.MustCompile(`-----BEGIN [A-Z ]*PRIVATE KEY-----\s*([^-]+)`),
	}
)

// namesSecret reports whether the name of a key, variable, option or header says that its value is a secret.
func namesSecret(name string) bool {
	words := strings.ToLower(wordStart.ReplaceAllString(name, "$1.$2"))
	words = strings.Trim(nonWord.ReplaceAllString(words, "."), ".")
	return secretName.MatchString(words) && !notSecretName.MatchString(words)
}

// Credentials returns the credentials that a value holds in clear: the value itself if its name says so, or else
// those that are written inside it. The name may be empty.
func Credentials(name, value string) []string {
	found := embedded(value)
	if namesSecret(name) {
		found = []string{strings.TrimSpace(value)}
	}
	return slices.DeleteFunc(found, notSecretValue.MatchString)
}

// maxValue bounds the search for the end of each value, which would otherwise be quadratic.
const maxValue = 256

func embedded(text string) (found []string) {
	text = placeholder.ReplaceAllLiteralString(text, "${}")
	for _, pattern := range selfEvident {
		for _, match := range pattern.FindAllStringSubmatch(text, -1) {
			found = append(found, match[1])
		}
	}
	for _, pattern := range []*regexp.Regexp{pair, option} {
		// Each search starts at the end of a name, so that a value can start with another pair.
		for rest := text; ; {
			match := pattern.FindStringSubmatchIndex(rest)
			if match == nil {
				break
			}
			name, after := rest[match[2]:match[3]], rest[match[1]:]
			if namesSecret(name) && (pattern == pair || !strings.HasPrefix(after, "-")) {
				value := leadingValue.FindStringSubmatch(after[:min(len(after), maxValue)])
				found = append(found, value[1]+value[2]+value[3])
			}
			rest = rest[match[3]:]
		}
	}
	return found
}
