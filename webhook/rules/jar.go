package rules

import (
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/flink/image"
)

var (
	jarAddressInvalid = define("jar-address-invalid", Error, "`jarURI` is malformed.")
	jarSchemeInvalid  = define("jar-scheme-unsupported", Error,
		"The cluster's mode and Flink version, or the controller, cannot load a jar by that scheme.")
	jarOnOneRole = define("jar-on-one-role", Error,
		"A session job's `local://` jar lies on a volume that only one role mounts.")
	jarRequired = define("jar-required", Error,
		"A job has no `jarURI`, and is a native application before Flink 2, or names a class that the stock image lacks.")
	entryClassRequired = define("entry-class-required", Error,
		"There is no `entryClass`, and no manifest that names a main class. A warning if `usrlib` may hold the job.")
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

const useLocal = "Put the jar into the image, or fetch it with an init container, and use local://"

func checkApplicationJar(v *validation) {
	switch {
	case v.job == nil || v.job.IsSQL():
		return
	case v.job.Spec.JarURI == "":
		checkJobWithoutJar(v)
		return
	case v.fieldsWithErrors[jarField] || !checkJarAddress(v):
		return
	case v.job.IsPython() && (!v.GateOnly || v.cluster.Mode == v1beta1.ModeNative):
		return // Flink does not open the jar. Only the Apache operator puts it on a standalone cluster's classpath.
	}
	switch jar := v.job.Jar(); {
	case jar.Scheme == "" && !path.IsAbs(jar.Path):
		checkRelativeJar(v)
	case jar.InImage():
	case v.jarIsOnClasspath():
		checkClasspathJar(v)
	default:
		checkFetchedJar(v)
	}
	if !v.jarIsOnClasspath() {
		checkJarExtension(v)
	}
	checkApplicationProbe(v)
}

// jarFolders are the folders of Flink's home in which images keep jars.
var jarFolders = []string{"usrlib/", "lib/", "opt/", "examples/"}

// checkRelativeJar is for a path without a scheme that is not absolute. From 1.19 on, Flink looks for it below its
// home. That works for a path in one of Flink's folders, and any other is a path on the author's own machine.
func checkRelativeJar(v *validation) {
	file := path.Clean(v.job.Jar().Path)
	isInHome := flink.HasAnyPrefix(file, jarFolders...)
	works := isInHome && !v.cluster.Version.Before(flink.V1_19) && !v.jarIsOnClasspath()
	fix := useLocal + " with its absolute path."
	if isInHome {
		fix = "Write " + redacted("local://"+path.Join(flink.HomeDir, file)) + "."
	}
	v.report(jarAddressInvalid.ErrorIf(!works), jarField,
		quote(redacted(v.job.Spec.JarURI))+" is a relative path, and nothing uploads a jar from where the manifest is applied.",
		fix)
}

// checkClasspathJar is for a standalone application that Flink finds through pipeline.classpaths, which holds URLs.
func checkClasspathJar(v *validation) {
	jar := v.job.Jar()
	shown := redacted(v.job.Spec.JarURI)
	switch {
	case jar.Scheme == "" && v.GateOnly:
		v.report(jarSchemeInvalid, jarField, "the Apache operator cannot read "+shown+", which has no scheme.",
			"Put local:// before it.")
	case !jar.OnDisk() && !jar.OverHTTP():
		v.report(jarSchemeInvalid, jarField,
			"a standalone application loads its jar from the classpath, which cannot hold "+shown+".",
			useLocal+".")
	case jar.OverHTTP() && v.job.Spec.EntryClass == "" && !v.job.IsPython():
		// Flink then runs the job that it finds in usrlib, which only the Apache operator hides.
		manager := v.container(&v.cluster.JobManager)
		mayFindJob := !v.GateOnly && (!manager.IsStock || manager.MayAddTo(flink.UserLibDir))
		v.report(entryClassRequired.ErrorIf(!mayFindJob), "spec.job.entryClass",
			"Flink does not read the manifest of a remote jar on the classpath, and there is no entryClass.",
			"Set entryClass to the job's main class.")
	}
}

// checkFetchedJar is for a jar that the JobManager copies to itself when it starts.
func checkFetchedJar(v *validation) {
	jar := v.job.Jar()
	shown := redacted(v.job.Spec.JarURI)
	switch {
	case v.cluster.Version.Before(flink.V1_19):
		fix := useLocal + ", or use Flink 1.19 or later."
		if jar.OnDisk() {
			fix = "Write " + redacted("local://"+jar.Path) + "."
		}
		v.report(jarSchemeInvalid, jarField,
			fmt.Sprintf("Flink %s starts an application only from a local:// jar, not from %s.", v.cluster.Version, shown), fix)
	case jar.Scheme == "http" && !v.config.Bool(flink.KeyRawHTTP, false):
		v.report(jarSchemeInvalid, jarField,
			"Flink does not fetch "+shown+" over plain http unless it is told to.",
			"Use https, or set "+flink.KeyRawHTTP+": true.")
	}
}

// notJars are the extensions of files that people name in jarURI, and that are no zip archives.
var notJars = []string{".py", ".sql", ".sh", ".yaml", ".yml", ".json", ".txt", ".class", ".java", ".tar", ".gz", ".tgz"}

// checkJarExtension passes over a web server, whose answer is probed.
func checkJarExtension(v *validation) {
	jar := v.job.Jar()
	if jar.OverHTTP() || v.fieldsWithErrors[jarField] {
		return
	}
	shown := redacted(v.job.Spec.JarURI)
	extension := strings.ToLower(path.Ext(jar.Path))
	switch {
	case extension == ".py":
		v.report(jarNotZip, jarField, shown+" is a Python script, and Flink opens jarURI as a jar.",
			"Remove jarURI, set entryClass to org.apache.flink.client.python.PythonDriver, and pass the script in args after -py.")
	case slices.Contains(notJars, extension) || strings.HasSuffix(jar.Path, "/") || strings.Contains(path.Base(jar.Path), "*"):
		v.report(jarNotZip, jarField, shown+" does not name one jar, and Flink opens jarURI as a jar.",
			"Name the jar that holds the job's main class, and pass any other file in args.")
	}
}

// checkJobWithoutJar is for a job whose class has to be on the classpath already.
func checkJobWithoutJar(v *validation) {
	if !v.configKnown() || v.job.IsPython() || v.config.Has(flink.KeyJars) {
		return
	}
	if v.deployment != nil && v.cluster.Mode == v1beta1.ModeNative && v.cluster.Version.Before(flink.V2_0) {
		v.report(jarRequired, jarField,
			"before Flink 2, a native application does not start without a jar.",
			"Set jarURI to the jar that holds the job, even if it is on the classpath.")
		return
	}
	manager := v.container(&v.cluster.JobManager)
	mayFindClass := strings.HasPrefix(v.job.Spec.EntryClass, "org.apache.flink.") || !classpathKnown(v, manager) ||
		manager.MayAddTo(flink.UserLibDir) || v.config.Has(flink.KeyClasspaths) || v.config.Has(flink.KeyArtifactList)
	if !mayFindClass {
		v.report(jarRequired, jarField,
			"the job has no jar, and the stock image does not hold its class.",
			"Set jarURI to the jar that holds the job, or use an image that has it on the classpath.")
	}
}

func checkSessionJar(v *validation) {
	if v.sessionJob.Spec.Job == nil || v.job.IsSQL() {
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
		} else {
			checkJobWithoutJar(v)
		}
	case !checkJarAddress(v):
	case jar.InImage():
		checkJarInPods(v)
	case v.GateOnly && jar.Scheme != "" && !checkApacheFetches(v, jar.Scheme):
	case slices.Contains(downloadSchemes, jar.Scheme):
		checkJarExtension(v)
		checkSessionProbe(v)
	case jar.OnDisk():
		v.report(jarSchemeInvalid.ErrorIf(!v.GateOnly || jar.Scheme == ""), jarField,
			redacted(spec.JarURI)+" would be read from the controller's own disk, not from the Flink pods.",
			"Publish the jar and use https://.")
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
	// Before 1.20, the JobManager does not put pipeline.classpaths on the classpath with which it runs main().
	// A jar in lib is on it anyway.
	needed := flink.V1_20
	if flink.IsWithinDir(v.job.Jar().File(), image.LibDir) {
		needed = flink.V1_17
	}
	if v.cluster.Version.Before(needed) {
		// The cause does not name the version, so that it stays the same through an upgrade.
		v.report(jarSchemeInvalid, jarField,
			"this version of Flink cannot be told to run a session job from that local:// jar.",
			fmt.Sprintf("%s, or use Flink %s or later.", publish, needed))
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
