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
	jarAddressInvalid  = define("jar-address-invalid", Error, "`jarURI` is malformed.")
	jarSchemeInvalid   = define("jar-scheme-unsupported", Error, "The cluster's mode and Flink version, or the controller, cannot load a jar by that scheme.")
	jarOnOneRole       = define("jar-on-one-role", Error, "A session job's `local://` jar lies on a volume that only one role mounts.")
	entryClassRequired = define("entry-class-required", Error, "There is no `entryClass`, and no manifest that names a main class.")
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

func checkJarAddress(r *review) bool {
	uri := r.job.Spec.JarURI
	if wellFormed(uri) {
		return true
	}
	fix := "Write it like https://host/path/job.jar, with blanks as %20."
	if jar := r.job.Jar(); jar.InImage() || jar.OnDisk() {
		fix = "Write it with three slashes, as in local:///opt/flink/usrlib/job.jar, and blanks as %20."
	}
	r.report(jarAddressInvalid, jarField, quote(address(uri))+" is not a well-formed address.", fix)
	return false
}

func checkApplicationJar(r *review) {
	if r.job == nil || r.job.Spec.JarURI == "" || !checkJarAddress(r) {
		return
	}
	const bringIt = "Put the jar into the image, or fetch it with an init container, and use local://"
	jar, shown := r.job.Jar(), address(r.job.Spec.JarURI)
	switch {
	case jar.InImage():
	case r.cluster.Mode == v1beta1.ModeStandalone:
		if jar.Scheme != "file" && !jar.OverHTTP() {
			r.report(jarSchemeInvalid, jarField, "a standalone application loads its jar from the classpath, which cannot hold "+shown+".",
				bringIt+", or use mode native.")
		}
	case r.cluster.Version.Before(flink.V1_19):
		r.report(jarSchemeInvalid, jarField, fmt.Sprintf("Flink %s starts an application only from a local:// jar, not from %s.", r.cluster.Version, shown),
			bringIt+", or use Flink 1.19 or later.")
	case jar.Scheme == "http" && !r.config.Bool(flink.KeyRawHTTP, false):
		r.report(jarSchemeInvalid, jarField, "Flink does not fetch "+shown+" over plain http unless it is told to.",
			"Use https, or set "+flink.KeyRawHTTP+": true.")
	}
	checkApplicationProbe(r)
}

func checkSessionJar(r *review) {
	if r.sessionJob.Spec.Job == nil {
		return
	}
	spec, jar := r.job.Spec, r.job.Jar()
	switch {
	case spec.JarURI == "":
		if spec.EntryClass == "" {
			r.report(entryClassRequired, "spec.job.entryClass", "the job has neither a jarURI nor an entryClass.",
				"Set jarURI, or name in entryClass a class that is on the cluster's classpath.")
		}
	case !checkJarAddress(r):
	case jar.InImage():
		checkJarInPods(r)
	case slices.Contains(downloadSchemes, jar.Scheme):
		checkSessionProbe(r)
	case jar.OnDisk():
		r.report(jarSchemeInvalid.ErrorIf(!r.GateOnly || jar.Scheme == ""), jarField,
			address(spec.JarURI)+" would be read from the controller's own disk, not from the Flink pods.",
			"Use local:// for a jar inside the pods, or publish it and use https://.")
	default:
		r.report(jarSchemeInvalid.ErrorIf(!r.GateOnly), jarField, "Sluice does not fetch jars by the scheme "+quote(jar.Scheme)+".",
			"Use "+strings.Join(downloadSchemes, ", ")+" or local.")
	}
}

func checkJarInPods(r *review) {
	const publish = "Publish the jar and use https://"
	if r.GateOnly {
		r.report(jarSchemeInvalid, jarField, "the Apache operator cannot run a session job from a local:// jar.",
			publish+", or put the jar into /opt/flink/lib and leave jarURI out.")
		return
	}
	if r.job.Spec.EntryClass == "" {
		r.report(entryClassRequired, "spec.job.entryClass", "the manifest of a jar inside the pods cannot be read, and there is no entryClass.",
			"Set entryClass to the job's main class.")
	}
	if r.cluster == nil {
		return
	}
	if r.cluster.Version.Before(flink.V1_17) {
		r.report(jarSchemeInvalid, jarField, fmt.Sprintf("Flink %s cannot be told to run a session job from a local:// jar.", r.cluster.Version),
			publish+", or use Flink 1.17 or later.")
	}
	manager, workers, jar := &r.cluster.JobManager, &r.cluster.TaskManager, r.job.Jar()
	onManager, onWorkers := mountOf(manager, jar) != nil, mountOf(workers, jar) != nil
	if onManager != onWorkers && !manager.Unreadable && !workers.Unreadable {
		has, lacks := manager, workers
		if onWorkers {
			has, lacks = workers, manager
		}
		r.report(jarOnOneRole, jarField,
			fmt.Sprintf("%s lies on a volume that the %s mounts and the %s does not, and both load the jar.",
				address(r.job.Spec.JarURI), has.Name.Title(), lacks.Name.Title()),
			"Move the volume, its mount and what fills it to "+r.templateOf(r.cluster.Roles())+".")
	}
}
