package render

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/sluice-operator/sluice/internal/flink"
)

// standaloneArgs returns the arguments of a standalone JobManager. With HA, each JobManager announces its own address
// instead of the Service's.
func (r *renderer) standaloneArgs() []string {
	const ownAddress = "$(" + podIPVariable + ")"
	if r.Job == nil {
		if r.Config.HighAvailability() {
			return []string{"jobmanager", ownAddress} // The scripts of older releases take no -D.
		}
		return []string{"jobmanager"}
	}

	job := r.Job.Spec
	args := []string{"standalone-job"}
	if uri := strings.TrimSpace(job.JarURI); r.namesJar() && !r.Version.Before(flink.V1_19) {
		if strings.Contains(uri, ",") {
			r.addFault("spec.job.jarURI", "a standalone JobManager splits the address at its comma", "Write the comma as %2C.")
		}
		args = append(args, "--jars", escapeVariables(uri))
	}
	if job.EntryClass != "" {
		args = append(args, "--job-classname", escapeVariables(job.EntryClass))
	}
	// The entry point overwrites the keys for these two with what its command line says.
	if path := r.restorePath(); path != "" {
		args = append(args, "--fromSavepoint", escapeVariables(path))
		if r.Job.AllowsNonRestoredState() {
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
		args = append(args, escapeVariables(arg))
	}
	r.checkCommandLine(job.Args)
	return args
}

// checkCommandLine reports the arguments on which Flink's start script fails. The script sizes the JVM with a helper
// that splits all arguments into words and looks for its own options among them, even after "--".
func (r *renderer) checkCommandLine(args []string) {
	line := strings.Join(args, " ")
	if strings.ContainsRune(line, 0) {
		r.addFault("spec.job.args", "a command line cannot hold a NUL character", "Remove it, or use native mode.")
	}
	takesValue := func(word string) bool { return word == "-c" || word == "--configDir" || word == "-D" }
	words := append(strings.Fields(line), "")
	for i, word := range words[:len(words)-1] {
		next := words[i+1]
		isValue := next != "" && !takesValue(next) && !strings.HasPrefix(next, "-D")
		if takesValue(word) && !isValue || word == "-D" && !strings.Contains(next, "=") {
			r.addFault("spec.job.args",
				"Flink's start script fails on a -c or --configDir with no value, and on a -D without key=value",
				"Rename the job's option, or use native mode.")
		}
	}
}

// namesJar reports whether the job is in the jar that jarURI names. For PyFlink, that jar is only a placeholder.
func (r *renderer) namesJar() bool {
	return strings.TrimSpace(r.Job.Spec.JarURI) != "" && !r.Job.IsPython()
}

// jarOnClasspath reports whether a standalone application must find its jar through pipeline.classpaths, because its
// release has no --jars. A jar in usrlib is found anyway, and Flink would see two main classes if it were listed too.
func (r *renderer) jarOnClasspath() bool {
	jar := r.Job.Jar()
	outsideUserLib := (jar.InImage() || jar.OnDisk()) && !flink.IsWithinDir(jar.File(), flink.UserLibDir)
	remoteWithClass := jar.OverHTTP() && r.Job.Spec.EntryClass != "" // Flink reads no manifest of a remote jar.
	return !r.native && r.Version.Before(flink.V1_19) && r.namesJar() && (outsideUserLib || remoteWithClass)
}

// addUserLib makes sure that usrlib exists, without which Flink does not search pipeline.classpaths for the job.
// A job with a remote jar may run from the image's own usrlib, which a volume would hide.
func (r *renderer) addUserLib(p *pod) {
	inUse := slices.ContainsFunc(p.main.VolumeMounts, func(mount corev1.VolumeMount) bool {
		return flink.IsWithinDir(mount.MountPath, flink.UserLibDir)
	})
	if r.jarOnClasspath() && !r.Job.Jar().OverHTTP() && !inUse {
		r.mount(p, flink.UserLibVolume, flink.UserLibDir, emptyDir())
	}
}
