package render

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/sluice-operator/sluice/internal/flink"
)

const userLibDir = "/opt/flink/usrlib"

// standaloneArgs starts a standalone JobManager. With HA each one announces its own address, not the Service's.
func (r *renderer) standaloneArgs() []string {
	const ownAddress = "$(" + podIPVariable + ")"
	if r.Job == nil {
		if r.Config.HighAvailability() {
			return []string{"jobmanager", ownAddress} // The scripts of older releases take no -D.
		}
		return []string{"jobmanager"}
	}

	job, args := r.Job.Spec, []string{"standalone-job"}
	if uri := strings.TrimSpace(job.JarURI); r.namesJar() && !r.Version.Before(flink.V1_19) {
		if strings.Contains(uri, ",") {
			r.fault("spec.job.jarURI", "a standalone JobManager splits the address at its comma", "Write the comma as %2C.")
		}
		args = append(args, "--jars", literal(uri))
	}
	if job.EntryClass != "" {
		args = append(args, "--job-classname", literal(job.EntryClass))
	}
	// The entry point overwrites the keys for these two with what its command line says.
	if r.deploy.RestorePath != "" {
		args = append(args, "--fromSavepoint", literal(r.deploy.RestorePath))
		if allow := job.AllowNonRestoredState; allow != nil && *allow || allow == nil && r.Config.Bool(flink.KeyIgnoreUnclaimed, false) {
			args = append(args, "--allowNonRestoredState")
		}
	}
	if r.Config.HighAvailability() {
		args = append(args, "-D", keyRPCAddress+"="+ownAddress)
	}
	if len(job.Args) > 0 {
		args = append(args, "--") // Else Flink takes a job's --host or -s for its own.
	}
	for _, arg := range job.Args {
		args = append(args, literal(arg))
	}
	r.checkCommandLine(job.Args)
	return args
}

// checkCommandLine reports the arguments that do not survive the start script. It sizes the JVM with a helper that
// splits them into words and looks for its own options among them, also behind "--".
func (r *renderer) checkCommandLine(args []string) {
	line := strings.Join(args, " ")
	if strings.ContainsRune(line, 0) {
		r.fault("spec.job.args", "a command line cannot hold a NUL character", "Remove it, or use native mode.")
	}
	takesValue := func(word string) bool { return word == "-c" || word == "--configDir" || word == "-D" }
	words := append(strings.Fields(line), "")
	for i, word := range words[:len(words)-1] {
		next := words[i+1]
		isValue := next != "" && !takesValue(next) && !strings.HasPrefix(next, "-D")
		if takesValue(word) && !isValue || word == "-D" && !strings.Contains(next, "=") {
			r.fault("spec.job.args", "Flink's start script fails on a -c or --configDir with no value, and on a -D without key=value",
				"Rename the job's option, or use native mode.")
		}
	}
}

// namesJar reports whether the job is in the jar of jarURI. For PyFlink that is a placeholder.
func (r *renderer) namesJar() bool {
	job := r.Job.Spec
	python := job.EntryClass == "org.apache.flink.client.python.PythonDriver" ||
		slices.ContainsFunc(job.Args, func(arg string) bool { return slices.Contains([]string{"-py", "-pym", "--python", "--pyModule"}, arg) })
	return strings.TrimSpace(job.JarURI) != "" && !python
}

// jarOnClasspath reports whether a standalone application finds its jar through pipeline.classpaths, for want of
// --jars. A jar in usrlib is found anyway, and if it were listed twice Flink would see two main classes.
func (r *renderer) jarOnClasspath() bool {
	jar := r.Job.Jar()
	return !r.native && r.Version.Before(flink.V1_19) && r.namesJar() && (jar.InImage() || jar.OnDisk()) &&
		!flink.IsWithinDir(jarPath(jar), userLibDir)
}

// addUserLib makes sure that usrlib exists, without which Flink does not search pipeline.classpaths for the job.
func (r *renderer) addUserLib(p *pod) {
	inUse := slices.ContainsFunc(p.main.VolumeMounts, func(mount corev1.VolumeMount) bool {
		return flink.IsWithinDir(mount.MountPath, userLibDir)
	})
	if r.jarOnClasspath() && !inUse {
		r.mount(p, "user-lib-dir", userLibDir, emptyDir())
	}
}
