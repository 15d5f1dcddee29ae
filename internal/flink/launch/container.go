package launch

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/sluice-operator/sluice/internal/flink"
)

const (
	confDirVariable = "FLINK_CONF_DIR"
	scriptsDir      = "/opt/flink/bin"
)

// keyVariables are the variables that Flink's scripts prefer to a key.
var keyVariables = map[string]string{
	"FLINK_ENV_JAVA_OPTS":    "env.java.opts.all",
	"FLINK_ENV_JAVA_OPTS_JM": "env.java.opts.jobmanager",
	"FLINK_ENV_JAVA_OPTS_TM": "env.java.opts.taskmanager",
	"FLINK_LOG_DIR":          "env.log.dir",
	"FLINK_PID_DIR":          "env.pid.dir",
	"HADOOP_CONF_DIR":        "env.hadoop.conf.dir",
	"HBASE_CONF_DIR":         "env.hbase.conf.dir",
	"MAX_LOG_FILE_NUMBER":    "env.log.max",
	"ROOT_LOG_LEVEL":         "env.log.level",
	"STD_REDIRECT_TO_FILE":   "env.stdout-err.redirect-to-file",
	"YARN_CONF_DIR":          "env.yarn.conf.dir",
}

var keyVariableNames = slices.Sorted(maps.Keys(keyVariables))

// imageVariables are the variables that the image's entry point writes into the configuration file in the default
// folder.
var imageVariables = []string{"FLINK_PROPERTIES", "TASK_MANAGER_NUMBER_OF_TASK_SLOTS"}

// variable is an environment variable of the Flink container.
type variable struct {
	Source
	value string
	// unknown reports that the value is only filled in when the pod starts.
	unknown bool
}

func templateSource(role *flink.Role, name string) Source {
	return Source{Field: role.TemplateField(), Name: name}
}

// variable looks a variable up in the pod template, then in the configuration, and then among those from Secrets. The
// last that sets it wins.
func (r *reader) variable(role *flink.Role, name string) (found variable, set bool) {
	for _, written := range role.Main().Env {
		if written.Name == name {
			found = variable{templateSource(role, ""), written.Value, written.ValueFrom != nil}
			set = true
		}
	}
	if name == confDirVariable && !r.gateOnly && r.ConfDir() != flink.DefaultConfDir {
		found = variable{value: r.ConfDir()}
		set = true // Sluice sets it, over the template's.
	}
	if value, given := r.Config.Get(role.Name.EnvPrefix() + name); given {
		found = variable{Source: r.keySource(role.Name.EnvPrefix() + name), value: value}
		set = true
	}
	if slices.Contains(r.secretVariables, name) {
		found = variable{Source: r.keySource(flink.KeySecretEnv), unknown: true}
		set = true
	}
	if found.unknown || strings.Contains(found.value, "$(") {
		found.value = ""
		found.unknown = true
	}
	if set {
		found.Name = "the variable " + name
	}
	return found, set
}

// importsVariable reports whether the container's envFrom can hold the variable.
func importsVariable(role *flink.Role, name string) bool {
	return slices.ContainsFunc(role.Main().EnvFrom, func(from corev1.EnvFromSource) bool {
		return strings.HasPrefix(name, from.Prefix)
	})
}

// container reads the variables and the mounts of a role's Flink container.
func (r *reader) container(role *flink.Role) []Override {
	r.checkMounts(role)
	if r.readsMountedFolder(role) {
		for _, name := range imageVariables {
			if found, set := r.variable(role, name); set {
				r.launch.Ignored = append(r.launch.Ignored, found.Source)
			}
		}
	}
	for _, name := range jvmOptionVariables {
		found, _ := r.variable(role, name)
		r.checkJVMOptions(found.Source, found.value)
	}

	var overrides []Override
	var imported []string
	for _, name := range keyVariableNames {
		found, set := r.variable(role, name)
		if found.value != "" || found.unknown { // The scripts take an empty variable for none.
			overrides = append(overrides, Override{found.Source, keyVariables[name], found.value, found.unknown})
		}
		if !set && importsVariable(role, name) {
			imported = append(imported, keyVariables[name])
		}
	}
	if imported != nil {
		r.launch.Gaps = append(r.launch.Gaps, Gap{
			Source: templateSource(role, "envFrom"), Likelihood: Unlikely, Keys: imported,
			Cause: "may hold a variable that Flink's scripts prefer to a key",
			Fix:   "List the variables under env, or give envFrom a prefix.",
		})
	}
	return overrides
}

// readsMountedFolder reports whether Flink finds its configuration in the read-only folder where it is mounted.
func (r *reader) readsMountedFolder(role *flink.Role) bool {
	const fix = "Write the settings in flinkConfiguration, and remove the variable."
	dir, set := r.variable(role, confDirVariable)
	_, stock := flink.ParseStockImage(role.Image)
	switch {
	case dir.unknown:
		r.addGap(dir.Source, Possible, "may point Flink at another configuration", fix)
	case path.Clean(cmp.Or(dir.value, flink.DefaultConfDir)) == path.Clean(r.ConfDir()):
		pinned := stock && !r.gateOnly // Sluice then sets the variable beside any envFrom.
		if !set && !pinned && importsVariable(role, confDirVariable) {
			r.addGap(templateSource(role, "envFrom"), Unlikely, "may point Flink at another configuration",
				"Set "+confDirVariable+" to "+flink.DefaultConfDir+" under env, which wins over envFrom.")
		}
		return true
	case set:
		r.addGap(dir.Source, Certain, "points Flink at another configuration", fix)
	case stock: // Another image may set the variable itself.
		r.addGap(r.keySource(flink.KeyConfDir), Certain, "moves the configuration to where Flink does not look",
			"Remove the key, or set the variable "+confDirVariable+" to the same folder.")
	}
	return false
}

// checkMounts finds the volumes that hide a file from which Flink takes its settings or its command line.
func (r *reader) checkMounts(role *flink.Role) {
	check := func(source Source, dir string) {
		dir = path.Join("/", dir)
		confDir := path.Clean(r.ConfDir())
		switch {
		case dir == confDir && !r.gateOnly: // Rendering reports that clash.
		case dir == confDir, dir == path.Join(confDir, flink.ConfigFile), dir == path.Join(confDir, flink.LegacyConfigFile):
			r.addGap(source, Certain, "hides the configuration that is mounted for Flink",
				"Write the settings in flinkConfiguration, and mount other files one by one with subPath.")
		case dir == flink.TaskManagerTemplate && r.native && role.Name == flink.JobManager:
			r.addGap(source, Certain, "hides the TaskManagers' pod template", "Write it in spec.taskManager.podTemplate.")
		case flink.IsWithinDir(r.EntryPath(), dir), flink.IsWithinDir(scriptsDir, dir), flink.IsWithinDir(dir, scriptsDir):
			r.addGap(source, Possible, "holds the scripts that start Flink", "Put the scripts into the image.")
		}
	}
	for _, mount := range role.Main().VolumeMounts {
		// Flink's own volume holds nothing but the files of the effective view.
		if mount.Name != flink.ConfigVolume || mount.SubPath+mount.SubPathExpr != "" {
			check(templateSource(role, "a volume mount"), mount.MountPath)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(r.secretMounts)) {
		source := r.keySource(flink.KeySecrets)
		source.Name = "a mount in " + flink.KeySecrets
		check(source, r.secretMounts[name])
	}
}

var (
	jvmOptionKeys = []string{
		"env.java.opts.all", "env.java.opts.jobmanager", "env.java.opts.taskmanager",
		"env.java.default-opts.all", "env.java.default-opts.jobmanager", "env.java.default-opts.taskmanager",
	}
	jvmOptionVariables = []string{"JVM_ARGS", "FLINK_ENV_JAVA_OPTS", "FLINK_ENV_JAVA_OPTS_JM", "FLINK_ENV_JAVA_OPTS_TM"}
	// startsProgram matches one of Flink's classes, a jar to run, or a file of further arguments, as a word.
	startsProgram = regexp.MustCompile(`(?:^|\s)['"]*(?:org[./]apache[./]flink[./]|-jar\s|@)`)
)

// checkJVMOptions ignores -D, because Flink reads no setting from system properties. But JVM options come before the
// main class on the command line, so they can name another main class with arguments of its own.
func (r *reader) checkJVMOptions(source Source, text string) {
	if startsProgram.MatchString(text) {
		r.addGap(source, Possible, "may start Flink with another command line",
			"Give only options of the JVM, with no main class, -jar or @file.")
	}
}
