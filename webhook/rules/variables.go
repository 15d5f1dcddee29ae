package rules

import (
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/sluice-operator/sluice/internal/artifact"
	"github.com/sluice-operator/sluice/internal/flink"
)

var variableUnfilled = define("variable-unfilled", Error,
	"A jar, a class, a sidecar's image, an account or a state directory holds a variable such as `${JAR}`. In another setting it is a warning.")

var (
	// bracedVariable is ${NAME}, with any default. Hadoop's ${env.NAME} and Log4j's ${sys:name} are theirs to fill.
	bracedVariable = regexp.MustCompile(`\$\{\w+(?::?[-=?+][^}]*)?\}`)
	// anyVariable is for addresses and names, in which no program fills any.
	anyVariable  = regexp.MustCompile(`\$\{[^}]+\}|\$\(\w+\)|\{\{[^}]+\}\}`)
	variableName = regexp.MustCompile(`\$\{?(\w+)`)
	// bareVariable is in capitals, since Azure has containers such as $web.
	bareVariable = regexp.MustCompile(`\$[A-Z][A-Z0-9_]+\b`)
)

// addressKeys name where the state is kept, and who runs the job.
var addressKeys = []string{
	flink.KeyHAStorageDir, flink.KeyCheckpointDir, flink.KeySavepointDir, flink.KeyServiceAccount,
}

const fillIt = "Fill it in before the apply, with envsubst, Helm or Kustomize."

// holdsVariable passes over a "$" in the credentials or the query of an address.
func holdsVariable(address string) bool {
	return anyVariable.MatchString(address) || bareVariable.MatchString(artifact.Redact(address))
}

// checkVariables never quotes a variable, since what looks like one may be a password.
func checkVariables(r *review) {
	report := func(field string, found bool) {
		if found {
			r.report(variableUnfilled, field, field+" holds a variable that nothing fills in.", fillIt)
		}
	}
	if r.job != nil {
		spec := r.job.Spec
		report(jarField, holdsVariable(spec.JarURI))
		if holdsVariable(spec.InitialSavepointPath) {
			// A job that ran with the variable in its directory has written its savepoints under that very name.
			const field = "spec.job.initialSavepointPath"
			r.report(variableUnfilled.ErrorIf(false), field, field+" holds a variable that nothing fills in.", fillIt)
		}
		// The name of a nested class has a "$" in it, but not at its start.
		class := spec.EntryClass
		report("spec.job.entryClass", anyVariable.MatchString(class) || strings.HasPrefix(class, "$") && holdsVariable(class))
	}
	if r.deployment != nil {
		spec := r.deployment.Spec
		report("spec.serviceAccount", spec.ServiceAccount != nil && holdsVariable(*spec.ServiceAccount))
		checkImageVariables(r)
	}
	if r.snapshot != nil && r.snapshot.Spec.Savepoint != nil && choosesPath(r) {
		report("spec.savepoint.path", holdsVariable(r.snapshot.Spec.Savepoint.Path))
	}
	checkConfigVariables(r)
}

func checkImageVariables(r *review) {
	for _, role := range r.cluster.Roles() {
		for _, container := range slices.Concat(role.Pod.Spec.Containers, role.Pod.Spec.InitContainers) {
			// The rule image-invalid refuses a variable in Flink's own image.
			if container.Name != flink.MainContainer && holdsVariable(container.Image) {
				message := "the image of the container " + quote(container.Name) + " holds a variable that nothing fills in."
				r.reportLazily(variableUnfilled, message, func() (string, string) {
					return containerField(role, container.Name) + ".image", fillIt
				})
			}
		}
	}
}

// checkConfigVariables relies on this: Flink takes its configuration as it is written, and the stock image fills
// variables only in FLINK_PROPERTIES.
func checkConfigVariables(r *review) {
	for _, key := range r.own.Config.Keys() {
		setting := r.own.Config[key]
		switch {
		case slices.Contains(addressKeys, key) && holdsVariable(setting.Value):
			r.report(variableUnfilled.ErrorIf(!imageMayFill(r, key)), setting.Field(), key+" holds a variable, which Flink does not fill in.", fillIt)
		case !readByShell(key) && bracedVariable.MatchString(setting.Value):
			// The job, or the entry point of another image, may fill it in.
			r.report(variableUnfilled.ErrorIf(false), setting.Field(),
				quote(key)+" holds a ${...} variable, which Flink does not fill in.", fillIt)
		}
	}
}

// imageMayFill reports whether a directory names a variable of the JobManager's container, in an image whose entry
// point may rewrite the configuration. A session job's settings never pass through that.
func imageMayFill(r *review, key string) bool {
	if r.deployment == nil || key == flink.KeyServiceAccount {
		return false
	}
	manager, value := &r.cluster.JobManager, r.config.Text(key)
	if _, stock := flink.ParseStockImage(manager.Image); stock && !r.config.Has(flink.KeyEntryPath) {
		return false
	}
	match := variableName.FindStringSubmatch(value)
	if match == nil {
		return false
	}
	name, main := match[1], manager.Main()
	inTemplate := slices.ContainsFunc(main.Env, func(variable corev1.EnvVar) bool { return variable.Name == name })
	return inTemplate || len(main.EnvFrom) > 0 || r.config.Has(manager.Name.EnvPrefix()+name) ||
		strings.Contains(r.config.Text(flink.KeySecretEnv), name)
}

// readByShell reports whether the value is part of a command line, in which Flink's scripts expand variables.
func readByShell(key string) bool {
	return strings.HasPrefix(key, "env.java.") || strings.HasSuffix(key, ".entrypoint.args") ||
		strings.HasSuffix(key, ".env.FLINK_PROPERTIES") || strings.Contains(key, ".env.FLINK_ENV_JAVA_OPTS")
}
