package mask

import (
	"regexp"
	"slices"
	"strings"
)

// secretWords say that a value is a secret wherever they stand in its name.
const secretWords = `password|passwd|passphrase|secret|token|(^|\.)(pwd|pass)` +
	`|(secret|access|api|account|private|service|license|subscription|sas|auth|keystore|encryption)\.?key`

var (
	// wordStart finds where the words of secretKey or APIKey meet.
	wordStart = regexp.MustCompile(`([a-z0-9])([A-Z])`)
	nonWord   = regexp.MustCompile(`[^a-z0-9]+`)

	// secretName matches a name, with its words joined by dots, that ends in a word for a secret or in such a word and
	// a number. It also matches Azure's keys, which end in the name of an account.
	secretName = regexp.MustCompile(`(` + secretWords + `|credentials?|authorization|cookie|(^|\.)(sas|jwt)` +
		`|auth\.params|user\.info|basic\.auth|jfrog\.art\.api)\.?\d*$` +
		`|^fs\.azure\.(sas\.(fixed\.token\.)?|account\.(key|oauth2\.client\.secret)\.).+\.core\.`)
	// secretInName matches a name with more words after the one for a secret, such as DB_PASSWORD_PROD. The group
	// "rest" holds those words.
	secretInName = regexp.MustCompile(`^.*(?:` + secretWords + `)\d*(?P<rest>\..+)$`)
	// aboutSecret matches the words after which a value only tells something about a secret, as in password-file.
	aboutSecret = regexp.MustCompile(`\.(file|filename|path|dir|directory|folder|location|mount|volume|name` +
		`|namespace|ref` +
		`|reference|id|arn|alias|provider|manager|store|source|service|server|class|factory|url|uri|endpoint|host|port` +
		`|region|project|version|env|var|variable|header|param|parameter|property|field|column|attribute|claim|prefix` +
		`|suffix|pattern|regex|type|kind|mode|method|format|encoding|algorithm|scheme|scope|audience|issuer|role|user` +
		`|username|policy|strategy|enabled?|disabled?|required|check|validation|through|length|size|count|limit|min|max` +
		`|rate|bucket|cache|ttl|timeout|interval|period|duration|lifetime|validity|expiry|expiration|expire|refresh` +
		`|renew|renewal|rotation|retry|retries|backoff|delay|time|ms|second|minute|hour|day|topic|table|command|hash` +
		`|checksum)s?\d*(\.|$)`)
	// notSecretName matches the exceptions: names whose value names a Kubernetes Secret, or is a token for paging.
	notSecretName = regexp.MustCompile(`((pull|tls|existing|k8s|kubernetes)\.?secret` +
		`|(start|resume|page|continuation)\.?token)(\.key)?\.?\d*$`)
	// holderName matches the names of values that hold credentials among other things.
	holderName = regexp.MustCompile(`(?i)jaas\.config|http[.-]header`)

	// notSecretValue matches a switch, and a value that only says where the secret is: a variable, a template, a file,
	// or an entry of a secret manager.
	notSecretValue = regexp.MustCompile(`^(?i:(bearer|basic|token)\s*)?(` +
		`|(?i:true|false|null|none|auto|yes|no|enabled|disabled|required)|\*+` +
		`|\$[({].*|\$[A-Z_][A-Z0-9_]*|\{\{.*|%%?\w+%%?|<[\w :/#.-]+>` +
		`|(file:/*)?/[a-z][a-z0-9_.-]*(/[\w.-]*)+` +
		`|(arn|vault|env|secretsmanager|sm):.*|projects/[^/]+/secrets/.*)$`)

	// placeholder matches what a template engine, a shell or a job fills in. Text inside it is not a name and a value.
	placeholder = regexp.MustCompile(`\{\{[^{}]*\}\}|\$\{[^{}]*\}`)
	// secretReference matches the name of a Kubernetes Secret, as kubernetes.env.secretKeyRef gives it.
	secretReference = regexp.MustCompile(`\benv: ?\w+, ?secret: ?[a-z0-9.-]+, ?key:`)
	// pair finds a name and its value in JVM options, JAAS entries, connection strings, queries, JSON, YAML and scripts.
	// A name after a slash or a colon is part of a path or an address.
	pair = regexp.MustCompile(`(?:^|[\s,;&?{(\['"=])(?:-D)?([\w.-]+)\\?['"]?[ \t]*[=:][ \t]*`)
	// option finds a name whose value follows after a blank.
	option = regexp.MustCompile(`(?:^|\s)(--?[\w.-]+)[ \t]+`)
	// leadingValue is the value at the start of a text.
	leadingValue = regexp.MustCompile(
		`^(?:\\?"([^"]*?)\\?"|'((?:[^']|'')*)'|((?i:(?:bearer|basic|token) +)?(?:\{\{|[^\s,;&'"]*)))`)

	// credentialPatterns match credentials that are recognizable without a name. The first group is the secret.
	credentialPatterns = []*regexp.Regexp{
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
	if notSecretName.MatchString(words) {
		return false
	}
	if secretName.MatchString(words) {
		return true
	}
	// A name with a slash is an annotation or a label. Those name a Secret that some controller is to use.
	match := secretInName.FindStringSubmatch(words)
	return match != nil && !strings.Contains(name, "/") &&
		!aboutSecret.MatchString(match[secretInName.SubexpIndex("rest")])
}

// IsForSecret reports whether a name says that its value is a secret, or holds one.
func IsForSecret(name string) bool { return namesSecret(name) || holderName.MatchString(name) }

// Credentials returns the credentials that a value holds in clear: the value itself if its name says so, or else
// those that are written inside it. The name may be empty.
func Credentials(name, value string) []string {
	found := embedded(value)
	if namesSecret(name) {
		found = []string{strings.TrimSpace(value)}
	}
	return slices.DeleteFunc(found, notSecretValue.MatchString)
}

// HasCredentials reports whether Credentials finds any.
func HasCredentials(name, value string) bool { return len(Credentials(name, value)) > 0 }

// Secrets returns the parts of a value to hide. Unlike Credentials, it errs on the side of hiding, because a password
// may look like a path or a variable.
func Secrets(name, value string) []string {
	found := slices.DeleteFunc(embedded(value), notSecretValue.MatchString)
	if IsForSecret(name) {
		found = append(found, strings.TrimSpace(value))
	}
	return found
}

// longValue is the length from which no further secret is looked for inside a secret, since that would be quadratic.
const longValue = 256

func embedded(text string) (found []string) {
	// Each pattern needs one of these characters, and most values have none.
	if !strings.ContainsAny(text, ":= \t") {
		return nil
	}
	text = placeholder.ReplaceAllLiteralString(text, "${}")
	text = secretReference.ReplaceAllLiteralString(text, "key:")
	for _, pattern := range credentialPatterns {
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
			name := rest[match[2]:match[3]]
			after := rest[match[1]:]
			rest = rest[match[3]:]
			if namesSecret(name) && (pattern == pair || !strings.HasPrefix(after, "-")) {
				value := leadingValue.FindStringSubmatch(after)
				found = append(found, value[1]+value[2]+value[3])
				if len(value[0]) > longValue {
					rest = after[len(value[0]):]
				}
			}
		}
	}
	return found
}
