package rules

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/flink/image"
)

// These checks look for the files that a job needs in the Flink containers.

var (
	flinkFilesHidden = define("flink-files-hidden", Error, "A volume that nothing fills hides Flink's `lib` or `bin`.")
	// JarNotInPod depends on a dry run, which only the webhook makes.
	JarNotInPod = define("jar-not-in-pod", Error,
		"A `local://` jar is not in the stock image, or lies on a volume that nothing fills. "+
			"A warning if the entry point of another image may fill it.")
	pythonMissing      = define("python-missing", Error, "A PyFlink job runs on the stock image, which has no Python.")
	restorePathMissing = define("restore-path-missing", Error,
		"`initialSavepointPath` lies on a disk that is empty when the pod starts. A warning for a session job.")
	// FileNotInPod depends on a dry run too.
	FileNotInPod = define("file-not-in-pod", Error, "A keystore or a Java agent is not in the container.")
)

// container returns what is known of the files in a role's Flink container.
func (v *validation) container(role *flink.Role) *image.Container {
	known := &v.taskManagerFiles
	if role.Name == flink.JobManager {
		known = &v.jobManagerFiles
	}
	if *known == nil {
		*known = image.Of(v.cluster, role)
		if v.mayGetFiles(role) {
			(*known).MarkUnknown()
		}
	}
	return *known
}

// mayGetFiles reports whether a webhook may add files to a role's pod. Without an accepted dry run, the only sign of
// that is an annotation.
func (v *validation) mayGetFiles(role *flink.Role) bool {
	if dryRun := v.Facts.Pods[role.Name]; dryRun.accepted() {
		return dryRun.AddsFiles
	}
	keys := slices.Collect(maps.Keys(role.Pod.Annotations))
	keys = slices.AppendSeq(keys, maps.Keys(v.cluster.Config.Map(role.Name.KubernetesKey("annotations"))))
	return slices.ContainsFunc(keys, func(key string) bool {
		// The sidecar of a service mesh gives Flink's container no files.
		isMesh := strings.Contains(key, "istio.io/") || strings.Contains(key, "linkerd.io/")
		return strings.Contains(key, "inject") && !isMesh
	})
}

// findMissing looks for a role whose container lacks a file, and says in a clause why. It passes over a container in
// which Flink itself is hidden, since the rule flink-files-hidden reports that cause.
func (v *validation) findMissing(file string, roles ...*flink.Role) (why string, missing bool) {
	for _, role := range roles {
		container := v.container(role)
		found := container.Find(file)
		if found.Presence != image.Absent {
			continue
		}
		switch _, hiding := container.HiddenDir(); {
		case hiding != "":
		case found.Volume != "":
			return "lies on the volume " + quote(found.Volume) + ", and nothing puts it there", true
		default:
			return "is not in the stock image, and no volume is mounted there", true
		}
	}
	return "", false
}

// runsExample reports whether the job is one that comes with Flink, whose main() overrides no setting.
func (v *validation) runsExample() bool {
	return v.job != nil && v.cluster != nil && v.job.Jar().InImage() && !v.job.IsPython() &&
		flink.IsWithinDir(v.job.Jar().File(), image.ExamplesDir) &&
		v.container(&v.cluster.JobManager).Find(v.job.Jar().File()).Presence == image.Present
}

func checkFlinkFiles(v *validation) {
	for _, role := range v.cluster.Roles() {
		if len(role.Main().VolumeMounts) == 0 {
			continue
		}
		if dir, volume := v.container(role).HiddenDir(); dir != "" {
			v.reportOnce(flinkFilesHidden, mountField(role, flink.MainContainer, volume),
				fmt.Sprintf("the volume %s hides %s, so Flink cannot start.", quote(volume), dir),
				"Mount it elsewhere, mount single files with subPath, or copy the folder into it with an init container.")
		}
	}
}

// checkJobFiles runs after the checks of the jar's address, and passes over one that they have reported.
func checkJobFiles(v *validation) {
	if v.job == nil || !v.configKnown() {
		return
	}
	checkRestorePath(v)
	switch jar := v.job.Jar(); {
	case v.job.IsPython():
		checkPython(v)
	case v.fieldsWithErrors[jarField] || v.job.Spec.JarURI == "":
	case v.GateOnly && v.config.Bool(flink.KeyLocalUpload, false): // The operator has the jar.
	case jar.InImage() || jar.OnDisk() && v.deployment != nil:
		checkJarIsInPod(v, jar.File())
	}
}

// checkJarIsInPod keeps the address out of the cause, so that a running job that disproves the rule can change its jar.
func checkJarIsInPod(v *validation, file string) {
	shown := redacted(v.job.Spec.JarURI)
	unmount := "Remove the mount if the image holds " + shown + ", or fetch the jar into the volume with an init container."
	if volume := v.container(&v.cluster.JobManager).LeftToEntryPoint(file); volume != "" {
		v.report(JarNotInPod.asWarning(), jarField,
			"the jar lies on the volume "+quote(volume)+", which is empty unless the image's entry point fills it.", unmount)
		return
	}
	roles := []*flink.Role{&v.cluster.JobManager}
	if v.jarIsOnClasspath() {
		// Flink passes over a missing entry of the classpath, and may find the class in another jar.
		manager := v.container(&v.cluster.JobManager)
		if manager.MayAddTo(image.LibDir) || manager.MayAddTo(flink.UserLibDir) {
			return
		}
		roles = v.cluster.Roles()
	}
	why, missing := v.findMissing(file, roles...)
	if !missing {
		return
	}
	fix := "Use an image that holds " + shown + ", or fetch it into a volume with an init container."
	if mount := mountOf(&v.cluster.JobManager, flink.Location{Path: file}); mount != nil {
		fix = unmount
	} else if example := image.SimilarExample(file); example != "" {
		fix = "Did you mean local://" + example + "? " + fix
	}
	v.report(JarNotInPod, jarField, "the jar "+why+".", fix)
}

// jarIsOnClasspath reports whether Flink gets the job's jar in pipeline.classpaths, and not as the job's own.
func (v *validation) jarIsOnClasspath() bool {
	if v.sessionJob != nil {
		return v.job.Jar().InImage()
	}
	return v.cluster.Mode == v1beta1.ModeStandalone && (v.GateOnly || v.cluster.Version.Before(flink.V1_19))
}

// These name another interpreter than the one on the PATH, which a job can bring along in an archive.
var (
	interpreterOptions   = []string{"-pyclientexec", "--pyClientExecutable", "-pyexec", "--pyExecutable"}
	interpreterKeys      = []string{"python.client.executable", "python.executable"}
	interpreterVariables = []string{"PATH", "PYFLINK_CLIENT_EXECUTABLE"}
	interpreterDirs      = []string{"/usr/bin", "/usr/local/bin", "/bin"}
)

func checkPython(v *validation) {
	manager := v.container(&v.cluster.JobManager)
	isOption := func(arg string) bool {
		return flink.HasAnyPrefix(arg, interpreterOptions...) || strings.Contains(arg, "executable=")
	}
	namesInterpreter := slices.ContainsFunc(v.job.Spec.Args, isOption) || slices.ContainsFunc(interpreterKeys, v.config.Has) ||
		v.maySetVariable(manager.Role, interpreterVariables...)
	if manager.IsStock && !namesInterpreter && !slices.ContainsFunc(interpreterDirs, manager.MayAddTo) {
		v.report(pythonMissing, "spec.job",
			"this is a PyFlink job, and the stock image has no Python.",
			"Use an image with Python and the package apache-flink.")
	}
}

// maySetVariable reports whether a role's Flink container has one of the variables, or may get it from another object.
func (v *validation) maySetVariable(role *flink.Role, names ...string) bool {
	main := role.Main()
	return slices.ContainsFunc(names, func(name string) bool {
		return slices.ContainsFunc(main.Env, func(variable corev1.EnvVar) bool { return variable.Name == name }) ||
			slices.ContainsFunc(main.EnvFrom, func(from corev1.EnvFromSource) bool { return strings.HasPrefix(name, from.Prefix) }) ||
			v.config.Has(role.Name.EnvPrefix()+name) || strings.Contains(v.config.Text(flink.KeySecretEnv), name)
	})
}

func checkRestorePath(v *validation) {
	const field = "spec.job.initialSavepointPath"
	address := strings.TrimSpace(v.job.Spec.InitialSavepointPath)
	location := v.config.Directory(address)
	if address == "" || !location.OnDisk() || holdsVariable(address) {
		return
	}
	if why, missing := v.findMissing(path.Clean(location.Path), &v.cluster.JobManager); missing {
		// The pod of a session cluster may have written the savepoint since it started.
		v.report(restorePathMissing.ErrorIf(v.deployment != nil), field,
			"the savepoint "+redacted(address)+" "+why+".",
			"Copy the savepoint to a bucket or a persistent volume and name it there, or remove initialSavepointPath.")
	}
}

// requireFile reports a file that a setting names and that Flink opens when it starts. The message calls it what, and
// does not show the path, since no finding shows the value of a setting.
func requireFile(v *validation, field, what, file string, roles ...*flink.Role) {
	if why, missing := v.findMissing(file, roles...); missing && !strings.Contains(file, "$") {
		v.reportOnce(FileNotInPod, field, what+" "+why+".",
			"Correct the path, or mount the file there in "+v.templateOf(roles)+".")
	}
}
