package rules

import (
	"fmt"

	"github.com/sluice-operator/sluice/internal/artifact"
	"github.com/sluice-operator/sluice/internal/flink"
)

var (
	jarNotAllowed     = define("jar-not-allowed", Error, "A session job's jar is outside the allow-list. A warning in gate-only mode.")
	jarUnreachable    = define("jar-unreachable", Error, "The jar is not there, or is withheld. A warning on a dry run, and where another program's network or credentials count.")
	jarNotZip         = define("jar-not-a-jar", Error, "The address answers with something else, such as a login page. A warning on a dry run.")
	jarUnverified     = define("jar-unverified", Warning, "The jar's server gave no verdict in time.")
	entryClassMissing = define("entry-class-missing", Error, "The jar does not hold `entryClass`. A warning unless it holds a near match.")
)

func checkSessionProbe(r *review) {
	checkInheritedHeaders(r, flink.KeyDownloadHeaders)
	result := r.Facts.Jar
	switch result.Outcome {
	case artifact.NotAllowed:
		fix := "Publish the jar at another address: this one can never be allowed."
		if result.AllowPrefix != "" {
			fix = fmt.Sprintf("Ask an administrator to add %s to the chart value artifacts.allow.", quote(result.AllowPrefix))
		}
		if r.GateOnly {
			fix = "It was not checked. " + fix
		}
		r.report(jarNotAllowed.ErrorIf(!r.GateOnly), jarField, r.probeCause(), fix)
	case artifact.Found:
		checkEntryClass(r, result.Jar)
	default:
		// In gate-only mode the Apache operator downloads, with credentials of its own.
		reportFailedFetch(r, !r.GateOnly || result.Outcome != artifact.Denied, flink.KeyDownloadHeaders)
	}
}

// checkApplicationProbe refuses less, because the pod has a network and credentials of its own.
func checkApplicationProbe(r *review) {
	checkInheritedHeaders(r, flink.KeyArtifactHeaders)
	outcome := r.Facts.Jar.Outcome
	reportFailedFetch(r, outcome == artifact.NotFound || outcome == artifact.NotZip, flink.KeyArtifactHeaders)
}

func reportFailedFetch(r *review, certain bool, headersKey string) {
	refuse := certain && !r.DryRun
	// A server may hide a jar behind any of these answers from a request that lacks its credentials.
	reportHidden := func(rule Rule, fix string) {
		withheld := r.New.jarHeaders().Withheld
		if withheld != nil {
			fix += " " + withheld.Advice()
		}
		// The Apache operator will send the headers that the probe did not.
		r.report(rule.ErrorIf(refuse && (withheld == nil || !r.GateOnly)), jarField, r.probeCause(), fix)
	}
	switch r.Facts.Jar.Outcome {
	case artifact.NotFound:
		reportHidden(jarUnreachable, "Publish the jar or correct the address.")
	case artifact.Denied:
		reportHidden(jarUnreachable, "Check the address, and give credentials, for example in "+headersKey+".")
	case artifact.NotZip:
		reportHidden(jarNotZip, "Use the address of the file itself. If a login is needed, give credentials in "+headersKey+".")
	case artifact.Unreachable:
		r.report(jarUnreachable.ErrorIf(refuse), jarField, r.probeCause(), "Correct the host and port, or bring the server up.")
	case artifact.Inconclusive:
		r.report(jarUnverified, jarField, r.probeCause(), "The jar was not checked: if the job does not start, look at its server.")
	default:
	}
}

func (r *review) probeCause() string {
	return address(r.job.Spec.JarURI) + " " + r.Facts.Jar.Cause + "."
}

func checkEntryClass(r *review, jar *artifact.Jar) {
	const field = "spec.job.entryClass"
	class := r.job.Spec.EntryClass
	switch {
	case jar == nil || jar.HasEntryClass:
	case class == "":
		if jar.MainClass == "" {
			r.report(entryClassRequired, field, "the jar's manifest has neither Main-Class nor program-class, and there is no entryClass.",
				"Set entryClass to the job's main class.")
		}
	case jar.SimilarClass != "":
		r.report(entryClassMissing, field, "the jar has no class "+quote(class)+".", "Did you mean "+quote(jar.SimilarClass)+"?")
	default:
		r.report(entryClassMissing.ErrorIf(false), field, "the jar has no class "+quote(class)+".",
			"Correct entryClass or jarURI, unless the class is on the cluster's classpath.")
	}
}
