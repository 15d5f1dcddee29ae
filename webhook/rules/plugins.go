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
	pluginMissing = define("plugin-missing", Error, "A state or jar address needs a file-system plugin that the stock image is not told to load.")
	pluginVersion = define("plugin-version", Error, "`ENABLE_BUILT_IN_PLUGINS` names a jar of another release than the stock image's.")
)

const pluginsVariable = "ENABLE_BUILT_IN_PLUGINS"

// codeVariables point Flink at file systems outside the image.
var codeVariables = []string{"FLINK_PLUGINS_DIR", "HADOOP_CLASSPATH"}

var pluginJar = regexp.MustCompile(`^(.+)-(\d+\.\d+)(\.\d+)\.jar$`)

func checkPlugins(r *review) {
	if r.cluster == nil {
		return
	}
	for _, dir := range stateDirs(r.New) {
		// Flink opens the savepoint directory only to take one.
		requirePlugin(r, pluginMissing.ErrorIf(dir.needed || dir.key != flink.KeySavepointDir), dir.field, dir.location, r.cluster.Roles())
	}
	if r.job != nil {
		requirePlugin(r, pluginMissing, "spec.job.initialSavepointPath", flink.ParseLocation(r.job.Spec.InitialSavepointPath), r.cluster.Roles())
	}
	if r.deployment == nil {
		return
	}
	if r.job != nil && r.cluster.Mode == v1beta1.ModeNative && !r.cluster.Version.Before(flink.V1_19) {
		requirePlugin(r, pluginMissing, "spec.job.jarURI", r.job.Jar(), []*flink.Role{&r.cluster.JobManager})
	}
	for _, role := range r.cluster.Roles() {
		checkPluginVersions(r, role)
	}
}

func requirePlugin(r *review, rule Rule, field string, location flink.Location, roles []*flink.Role) {
	plugins := location.Plugins()
	if location.OnDisk() || location.InImage() || location.OverHTTP() {
		return
	}
	lacking := slices.DeleteFunc(slices.Clone(roles), func(role *flink.Role) bool {
		return !pluginsKnown(r.cluster, role) || slices.ContainsFunc(enabledPlugins(r.cluster, role), func(jar string) bool {
			return slices.ContainsFunc(plugins, func(plugin string) bool { return strings.HasPrefix(jar, plugin+"-") })
		})
	})
	if len(lacking) == 0 {
		return
	}
	if plugins == nil {
		// Hadoop's file system is no plugin, and may come by ways that a manifest does not show.
		r.reportOnce(rule.ErrorIf(location.Scheme != "hdfs"), field, "the stock image has no file system for the scheme "+quote(location.Scheme)+".",
			"Correct the scheme, or use an image that holds its file system.")
		return
	}
	stock, _ := flink.ParseStockImage(lacking[0].Image)
	r.reportOnce(rule, field,
		fmt.Sprintf("the stock image does not load the %s:// file system in the %s.", location.Scheme, rolesTitle(lacking)),
		fmt.Sprintf("Set the environment variable %s to %s-%s.jar on %s in %s.",
			pluginsVariable, plugins[0], cmp.Or(stock.Release, "<the image's full version>"), flink.MainContainer, r.templateOf(lacking)))
}

// pluginsKnown reports whether the variable alone decides which plugins the role loads.
func pluginsKnown(cluster *flink.Cluster, role *flink.Role) bool {
	main := role.Main()
	_, stock := flink.ParseStockImage(role.Image)
	hidden := func(variable corev1.EnvVar) bool {
		return slices.Contains(codeVariables, variable.Name) ||
			variable.Name == pluginsVariable && (variable.ValueFrom != nil || strings.Contains(variable.Value, "$("))
	}
	configured := func(name string) bool { return cluster.Config.Has(role.Name.EnvPrefix() + name) }
	overCode := func(mount corev1.VolumeMount) bool {
		return slices.ContainsFunc([]string{"/opt/flink/plugins", "/opt/flink/lib", "/opt/flink/opt"}, func(dir string) bool {
			return flink.IsWithinDir(mount.MountPath, dir) || flink.IsWithinDir(dir, mount.MountPath)
		})
	}
	return stock && !role.Unreadable && len(main.EnvFrom) == 0 && (main.Lifecycle == nil || main.Lifecycle.PostStart == nil) &&
		!slices.ContainsFunc(main.Env, hidden) && !slices.ContainsFunc(main.VolumeMounts, overCode) &&
		!cluster.Config.Has(flink.KeyEntryPath) && !slices.ContainsFunc(codeVariables, configured) &&
		!strings.Contains(cluster.Config.Text(flink.KeySecretEnv), pluginsVariable)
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

func checkPluginVersions(r *review, role *flink.Role) {
	stock, _ := flink.ParseStockImage(role.Image)
	if !stock.Version.Known() || !pluginsKnown(r.cluster, role) {
		return
	}
	field := containerField(role, flink.MainContainer) + ".env"
	if key := role.Name.EnvPrefix() + pluginsVariable; r.config.Has(key) {
		field = r.config.Field(key)
	}
	for _, jar := range enabledPlugins(r.cluster, role) {
		match := pluginJar.FindStringSubmatch(jar)
		if match == nil || match[2] == stock.Version.String() && (stock.Release == "" || stock.Release == match[2]+match[3]) {
			continue
		}
		r.reportOnce(pluginVersion, field,
			fmt.Sprintf("%s names %s, which the image %s does not hold, so the container exits.", pluginsVariable, quote(jar), quote(role.Image)),
			fmt.Sprintf("Use %s-%s.jar.", match[1], cmp.Or(stock.Release, stock.Version.String()+".<the image's patch release>")))
	}
}
