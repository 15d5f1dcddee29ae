package flink

import (
	"errors"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

var (
	namePlaceholder      = regexp.MustCompile(`(?i)\{\{name\}\}`)
	namespacePlaceholder = regexp.MustCompile(`(?i)\{\{namespace\}\}`)
	// The path may be a regular expression, so it is taken as it stands.
	ingressPattern = regexp.MustCompile(`^(?:(?i:https?)://)?([^/:]*)(?::\d*)?(/\S*)?$`)
)

// IngressAddress expands the Ingress template into a host and a path, either of which may be empty.
func (c *Cluster) IngressAddress() (host, path string, err error) {
	expanded := namePlaceholder.ReplaceAllLiteralString(c.Spec.Ingress.Template, c.Name)
	expanded = namespacePlaceholder.ReplaceAllLiteralString(expanded, c.Namespace)
	match := ingressPattern.FindStringSubmatch(expanded)
	if match == nil || strings.HasPrefix(match[2], "//") {
		return "", "", errors.New("it does not expand to a host and a path")
	}
	host = strings.ToLower(match[1])
	if host != "" && validation.IsDNS1123Subdomain(strings.TrimPrefix(host, "*.")) != nil {
		return "", "", errors.New("its host is not a DNS name")
	}
	return host, match[2], nil
}
