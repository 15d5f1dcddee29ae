package report

import (
	"encoding/json"
	"io"
)

func writeJSON(w io.Writer, r Report) error {
	return encodeJSON(w, struct {
		Findings []Finding `json:"findings"`
	}{r.Findings()})
}

func encodeJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}
