package text

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"
)

// Digest returns 16 hexadecimal digits that change with the JSON of a value. Statuses and annotations store them, so
// the way that they are computed must not change.
func Digest(value any) string {
	encoded, _ := json.Marshal(value)
	return fmt.Sprintf("%.8x", sha256.Sum256(encoded))
}

// NamePrefix shortens the name of a Kubernetes object to at most that length, and leaves it a valid name.
func NamePrefix(name string, length int) string {
	return strings.TrimRight(fmt.Sprintf("%.*s", length, name), ".-")
}
