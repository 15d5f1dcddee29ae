package report

import (
	"encoding/json"
	"io"
)

func writeJSON(w io.Writer, r Report) error {
	return encode(w, struct {
		Findings []Finding `json:"findings"`
	}{r.Findings()})
}

func encode[T any](w io.Writer, value T) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}
