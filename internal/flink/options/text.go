package options

import "slices"

// TakesText reports whether the key's value is a string, or a list of them, to Flink.
func (r Release) TakesText(key string) bool {
	return slices.ContainsFunc(r.around, func(c catalogue) bool {
		option := c.options[key]
		return option != nil && (option.kind == "string" || option.kind == "[]string")
	})
}

// TakesScalar reports whether Flink parses the key's value as a boolean, a number or another single thing but text.
func (r Release) TakesScalar(key string) bool {
	return !r.TakesText(key) && slices.ContainsFunc(r.around, func(c catalogue) bool { return c.options[key] != nil })
}
