package rules

import (
	"fmt"

	"github.com/sluice-operator/sluice/internal/flink"
)

var (
	jarHeadersWithheld = define("jar-headers-withheld", Warning,
		"Full mode: a job inherits headers for its jar whose owner lists no host, so they are not sent.")
	jarHeadersExposed = define("jar-headers-exposed", Error,
		"Gate-only mode: inherited headers would go to a host that their owner does not list. A warning if it lists none.")
)

// jarHeaders returns the headers for the jar of an application or of a session job.
func (s Subject) jarHeaders() flink.JarHeaders {
	if s.IsSessionJob() {
		return flink.SessionJarHeaders(s.Job, s.Cluster)
	}
	return s.Cluster.JarHeaders()
}

func checkInheritedHeaders(v *validation, headersKey string) {
	withheld := v.New.jarHeaders().Withheld
	if withheld == nil {
		return
	}
	fix := fmt.Sprintf("If they are meant for it, add %s to %s there. Otherwise set %s to \"\" here.",
		withheld.Host, flink.KeyHeaderHosts, headersKey)
	switch {
	case v.GateOnly:
		// The Apache operator ignores the list of hosts, so only a refusal keeps the headers from this one.
		v.report(jarHeadersExposed.ErrorIf(withheld.ListsHosts), jarField,
			fmt.Sprintf("the headers in %s would be sent to %s, which is not listed beside them.",
				withheld.Owner(), withheld.Host),
			fix)
	case !withheld.ListsHosts:
		v.report(jarHeadersWithheld, jarField,
			fmt.Sprintf("the headers in %s are not sent to %s, as no host is listed beside them.",
				withheld.Owner(), withheld.Host),
			fix)
	}
}
