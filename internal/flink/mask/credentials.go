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

	// secretName matches the words of a name, joined by dots, if it ends in what its value is, or in that and a
	// number. Azure's keys go on with the name of an account.
	secretName = regexp.MustCompile(`(` + secretWords + `|credentials?|authorization|cookie|(^|\.)(sas|jwt)` +
		`|auth\.params|user\.info|basic\.auth|jfrog\.art\.api)\.?\d*$` +
		`|^fs\.azure\.(sas\.(fixed\.token\.)?|account\.(key|oauth2\.client\.secret)\.).+\.core\.`)
	// secretInName matches a name that goes on, such as DB_PASSWORD_PROD. The group rest follows the last word.
	secretInName = regexp.MustCompile(`^.*(?:` + secretWords + `)\d*(?P<rest>\..+)$`)
	// aboutSecret matches the words after which a value only tells something about a secret, as in password-file.
	aboutSecret = regexp.MustCompile(`\.(file|filename|path|dir|directory|folder|location|mount|volume|name|namespace|ref` +
		`|reference|id|arn|alias|provider|manager|store|source|service|server|class|factory|url|uri|endpoint|host|port` +
		`|region|project|version|env|var|variable|header|param|parameter|property|field|column|attribute|claim|prefix` +
		`|suffix|pattern|regex|type|kind|mode|method|format|encoding|algorithm|scheme|scope|audience|issuer|role|user` +
		`|username|policy|strategy|enabled?|disabled?|required|check|validation|through|length|size|count|limit|min|max` +
		`|rate|bucket|cache|ttl|timeout|interval|period|duration|lifetime|validity|expiry|expiration|expire|refresh` +
		`|renew|renewal|rotation|retry|retries|backoff|delay|time|ms|second|minute|hour|day|topic|table|command|hash` +
		`|checksum)s?\d*(\.|$)`)
	// notSecretName matches the names among those whose value names a Kubernetes Secret, or a kind of credential.
	notSecretName = regexp.MustCompile(`((pull|tls|existing|k8s|kubernetes)\.?secret|(start|resume|page|continuation)\.?token)(\.key)?\.?\d*$`)
	// holderName matches the names of values that hold credentials among other things.
	holderName = regexp.MustCompile(`(?i)jaas\.config|http[.-]header`)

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
	if notSecretName.MatchString(words) {
		return false
	}
	if secretName.MatchString(words) {
		return true
	}
	// Annotations and labels, whose names have a slash, go on with the name of a Secret that a controller is to use.
	match := secretInName.FindStringSubmatch(words)
	return match != nil && !strings.Contains(name, "/") && !aboutSecret.MatchString(match[secretInName.SubexpIndex("rest")])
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

// Secrets returns what is to be hidden of a value. Unlike Credentials, it errs on the side of hiding: a password may
// look like a path or a variable.
func Secrets(name, value string) []string {
	found := slices.DeleteFunc(embedded(value), notSecretValue.MatchString)
	if namesSecret(name) || holderName.MatchString(name) {
		found = append(found, strings.TrimSpace(value))
	}
	return found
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
