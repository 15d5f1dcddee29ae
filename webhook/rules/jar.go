package rules

import (
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
)

var (
	jarAddressInvalid = define("jar-address-invalid", Error, "`jarURI` is malformed.")
	jarSchemeInvalid  = define("jar-scheme-unsupported", Error,
		"The cluster's mode and Flink version, or the controller, cannot load a jar by that scheme.")
	jarOnOneRole = define("jar-on-one-role", Error,
		"A session job's `local://` jar lies on a volume that only one role mounts.")
	entryClassRequired = define("entry-class-required", Error,
		"There is no `entryClass`, and no manifest that names a main class.")
)

const jarField = "spec.job.jarURI"

// downloadSchemes are those by which the controller fetches a session job's jar.
var downloadSchemes = []string{"http", "https", "s3", "s3a", "s3p", "gs", "abfss"}

func wellFormed(uri string) bool {
	_, err := url.Parse(uri)
	location := flink.ParseLocation(uri)
	switch {
	case err != nil || strings.Contains(uri, " "):
		return false
	case location.InImage() || location.Scheme == "file":
		return location.Authority == "" && path.IsAbs(location.Path)
	default:
		return location.Authority != "" || !slices.Contains(downloadSchemes, location.Scheme)
	}
}

// checkJarAddress reports whether the address is well-formed. If it is not, no other check looks at it.
func checkJarAddress(v *validation) bool {
	uri := v.job.Spec.JarURI
	if wellFormed(uri) {
		return true
	}
	fix := "Write it like https://host/path/job.jar, with blanks as %20."
	if jar := v.job.Jar(); jar.InImage() || jar.OnDisk() {
		fix = "Write it with three slashes, as in local:///opt/flink/usrlib/job.jar, and blanks as %20."
	}
	v.report(jarAddressInvalid, jarField, quote(redacted(uri))+" is not a well-formed address.", fix)
	return false
}

func checkApplicationJar(v *validation) {
	if v.job == nil || v.job.Spec.JarURI == "" || !checkJarAddress(v) {
		return
	}
	const useLocal = "Put the jar into the image, or fetch it with an init container, and use local://"
	jar := v.job.Jar()
	shown := redacted(v.job.Spec.JarURI)
	switch {
	case jar.InImage():
	case v.cluster.Mode == v1beta1.ModeStandalone:
		if jar.Scheme != "file" && !jar.OverHTTP() {
			v.report(jarSchemeInvalid, jarField,
				"a standalone application loads its jar from the classpath, which cannot hold "+shown+".",
				useLocal+", or use mode native.")
		}
	case v.cluster.Version.Before(flink.V1_19):
		v.report(jarSchemeInvalid, jarField,
			fmt.Sprintf("Flink %s starts an application only from a local:// jar, not from %s.", v.cluster.Version, shown),
			useLocal+", or use Flink 1.19 or later.")
	case jar.Scheme == "http" && !v.config.Bool(flink.KeyRawHTTP, false):
		v.report(jarSchemeInvalid, jarField,
			"Flink does not fetch "+shown+" over plain http unless it is told to.",
			"Use https, or set "+flink.KeyRawHTTP+": true.")
	}
	checkApplicationProbe(v)
}

func checkSessionJar(v *validation) {
	if v.sessionJob.Spec.Job == nil {
		return
	}
	spec := v.job.Spec
	jar := v.job.Jar()
	switch {
	case spec.JarURI == "":
		if spec.EntryClass == "" {
			v.report(entryClassRequired, "spec.job.entryClass",
				"the job has neither a jarURI nor an entryClass.",
				"Set jarURI, or name in entryClass a class that is on the cluster's classpath.")
		}
	case !checkJarAddress(v):
	case jar.InImage():
		checkJarInPods(v)
	case slices.Contains(downloadSchemes, jar.Scheme):
		checkSessionProbe(v)
	case jar.OnDisk():
		v.report(jarSchemeInvalid.ErrorIf(!v.GateOnly || jar.Scheme == ""), jarField,
			redacted(spec.JarURI)+" would be read from the controller's own disk, not from the Flink pods.",
			"Use local:// for a jar inside the pods, or publish it and use https://.")
	default:
		v.report(jarSchemeInvalid.ErrorIf(!v.GateOnly), jarField,
			"Sluice does not fetch jars by the scheme "+quote(jar.Scheme)+".",
			"Use "+strings.Join(downloadSchemes, ", ")+" or local.")
	}
}

// checkJarInPods is for a session job with a local:// jar.
func checkJarInPods(v *validation) {
	const publish = "Publish the jar and use https://"
	if v.GateOnly {
		v.report(jarSchemeInvalid, jarField,
			"the Apache operator cannot run a session job from a local:// jar.",
			publish+", or put the jar into /opt/flink/lib and leave jarURI out.")
		return
	}
	if v.job.Spec.EntryClass == "" {
		v.report(entryClassRequired, "spec.job.entryClass",
			"the manifest of a jar inside the pods cannot be read, and there is no entryClass.",
			"Set entryClass to the job's main class.")
	}
	if v.cluster == nil {
		return
	}
	if v.cluster.Version.Before(flink.V1_17) {
		v.report(jarSchemeInvalid, jarField,
			fmt.Sprintf("Flink %s cannot be told to run a session job from a local:// jar.", v.cluster.Version),
			publish+", or use Flink 1.17 or later.")
	}
	has := &v.cluster.JobManager
	lacks := &v.cluster.TaskManager
	if mountOf(has, v.job.Jar()) == nil {
		has, lacks = lacks, has
	}
	onOneRole := mountOf(has, v.job.Jar()) != nil && mountOf(lacks, v.job.Jar()) == nil
	if onOneRole && !has.Unreadable && !lacks.Unreadable {
		v.report(jarOnOneRole, jarField,
			fmt.Sprintf("%s lies on a volume that the %s mounts and the %s does not, and both load the jar.",
				redacted(v.job.Spec.JarURI), has.Name.Title(), lacks.Name.Title()),
			"Move the volume, its mount and what fills it to "+v.templateOf(v.cluster.Roles())+".")
	}
}
