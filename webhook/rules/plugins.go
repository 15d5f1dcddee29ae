package rules

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
)

var (
	pluginMissing = define("plugin-missing", Error,
		"A state or jar address needs a file-system plugin that the stock image is not told to load.")
	pluginVersion = define("plugin-version", Error,
		"`ENABLE_BUILT_IN_PLUGINS` names a jar of another release than the stock image's.")
)

const pluginsVariable = "ENABLE_BUILT_IN_PLUGINS"

// codeVariables point Flink at file systems outside the image.
var codeVariables = []string{"FLINK_PLUGINS_DIR", "HADOOP_CLASSPATH"}

// pluginJar splits a file name into the plugin, the minor version and the patch: "flink-s3-fs-presto", "2.1", ".0".
var pluginJar = regexp.MustCompile(`^(.+)-(\d+\.\d+)(\.\d+)\.jar$`)

func checkPlugins(v *validation) {
	if v.cluster == nil {
		return
	}
	for _, dir := range stateDirs(v.New) {
		// Flink opens the savepoint directory only when it takes a savepoint.
		rule := pluginMissing.ErrorIf(dir.needed || dir.key != flink.KeySavepointDir)
		requirePlugin(v, rule, dir.field, dir.location, v.cluster.Roles())
	}
	if v.job != nil {
		savepoint := flink.ParseLocation(v.job.Spec.InitialSavepointPath)
		requirePlugin(v, pluginMissing, "spec.job.initialSavepointPath", savepoint, v.cluster.Roles())
	}
	if v.deployment == nil {
		return
	}
	if v.job != nil && v.cluster.Mode == v1beta1.ModeNative && !v.cluster.Version.Before(flink.V1_19) {
		requirePlugin(v, pluginMissing, jarField, v.job.Jar(), []*flink.Role{&v.cluster.JobManager})
	}
	for _, role := range v.cluster.Roles() {
		checkPluginVersions(v, role)
	}
}

func requirePlugin(v *validation, rule Rule, field string, location flink.Location, roles []*flink.Role) {
	plugins := location.Plugins()
	if location.OnDisk() || location.InImage() || location.OverHTTP() {
		return
	}
	providesScheme := func(jar string) bool {
		return slices.ContainsFunc(plugins, func(plugin string) bool { return strings.HasPrefix(jar, plugin+"-") })
	}
	lacking := slices.DeleteFunc(slices.Clone(roles), func(role *flink.Role) bool {
		return !pluginsKnown(v.cluster, role) || slices.ContainsFunc(enabledPlugins(v.cluster, role), providesScheme)
	})
	if len(lacking) == 0 {
		return
	}
	if plugins == nil {
		// Hadoop's file system is not a plugin, and can reach the pod in ways that a manifest does not show.
		v.reportOnce(rule.ErrorIf(location.Scheme != "hdfs"), field,
			"the stock image has no file system for the scheme "+quote(location.Scheme)+".",
			"Correct the scheme, or use an image that holds its file system.")
		return
	}
	stock, _ := flink.ParseStockImage(lacking[0].Image)
	v.reportOnce(rule, field,
		fmt.Sprintf("the stock image does not load the %s:// file system in the %s.", location.Scheme, rolesTitle(lacking)),
		fmt.Sprintf("Set the environment variable %s to %s-%s.jar on %s in %s.",
			pluginsVariable, plugins[0], cmp.Or(stock.Release, "<the image's full version>"), flink.MainContainer,
			v.templateOf(lacking)))
}

// pluginsKnown reports whether the value of ENABLE_BUILT_IN_PLUGINS in the manifest is all that decides which plugins
// the role loads. That needs a stock image, and nothing else that could add a plugin.
func pluginsKnown(cluster *flink.Cluster, role *flink.Role) bool {
	main := role.Main()
	_, isStock := flink.ParseStockImage(role.Image)
	hasOwnScript := cluster.Config.Has(flink.KeyEntryPath) || main.Lifecycle != nil && main.Lifecycle.PostStart != nil
	isConfigured := func(variable string) bool { return cluster.Config.Has(role.Name.EnvPrefix() + variable) }
	hasUnknownVariables := len(main.EnvFrom) > 0 ||
		slices.ContainsFunc(main.Env, mayAddPlugins) ||
		slices.ContainsFunc(codeVariables, isConfigured) ||
		strings.Contains(cluster.Config.Text(flink.KeySecretEnv), pluginsVariable)
	return isStock && !role.Unreadable && !hasOwnScript && !hasUnknownVariables &&
		!slices.ContainsFunc(main.VolumeMounts, overlapsCode)
}

// mayAddPlugins reports whether a variable can give Flink file systems that the manifest does not name.
func mayAddPlugins(variable corev1.EnvVar) bool {
	isIndirect := variable.ValueFrom != nil || strings.Contains(variable.Value, "$(")
	return slices.Contains(codeVariables, variable.Name) || variable.Name == pluginsVariable && isIndirect
}

// overlapsCode reports whether a mount can add or hide jars in the image.
func overlapsCode(mount corev1.VolumeMount) bool {
	return slices.ContainsFunc([]string{"/opt/flink/plugins", "/opt/flink/lib", "/opt/flink/opt"}, func(dir string) bool {
		return flink.IsWithinDir(mount.MountPath, dir) || flink.IsWithinDir(dir, mount.MountPath)
	})
}

func enabledPlugins(cluster *flink.Cluster, role *flink.Role) []string {
	value := ""
	for _, variable := range role.Main().Env {
		if variable.Name == pluginsVariable {
			value = variable.Value
		}
	}
	value = cmp.Or(cluster.Config.Text(role.Name.EnvPrefix()+pluginsVariable), value)
	return strings.Fields(strings.ReplaceAll(value, ";", " "))
}

func checkPluginVersions(v *validation, role *flink.Role) {
	stock, _ := flink.ParseStockImage(role.Image)
	if !stock.Version.Known() || !pluginsKnown(v.cluster, role) {
		return
	}
	field := containerField(role, flink.MainContainer) + ".env"
	if key := role.Name.EnvPrefix() + pluginsVariable; v.config.Has(key) {
		field = v.config.Field(key)
	}
	for _, jar := range enabledPlugins(v.cluster, role) {
		match := pluginJar.FindStringSubmatch(jar)
		if match == nil {
			continue
		}
		samePatch := stock.Release == "" || stock.Release == match[2]+match[3] // A tag such as 2.1 names no patch.
		if match[2] == stock.Version.String() && samePatch {
			continue
		}
		v.reportOnce(pluginVersion, field,
			fmt.Sprintf("%s names %s, which the image %s does not hold, so the container exits.",
				pluginsVariable, quote(jar), quote(role.Image)),
			fmt.Sprintf("Use %s-%s.jar.",
				match[1], cmp.Or(stock.Release, stock.Version.String()+".<the image's patch release>")))
	}
}
