package rules

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/flink/image"
	"github.com/sluice-operator/sluice/internal/flink/memory"
	"github.com/sluice-operator/sluice/internal/render"
	"github.com/sluice-operator/sluice/internal/text"
)

// These checks are for settings that Flink accepts, and that do not do what their author meant.

var (
	templateOverwritten = define("pod-template-overwritten", Warning,
		"A pod template gives Flink's container a command, arguments, CPU or memory, all of which Flink overwrites.")
	logAppenderMissing = define("log-appender-missing", Warning,
		"A file in `logConfiguration` has no appender, so the log is lost.")
	reporterNotLoaded = define("reporter-not-loaded", Warning,
		"A metric reporter has no `factory.class`, or one that the image lacks.")
	managedMemoryMissing = define("managed-memory-missing", Warning,
		"The RocksDB state backend has no managed memory to take its own from.")
)

func checkIgnored(v *validation) {
	for _, role := range v.cluster.Roles() {
		checkCommand(v, role)
		checkTemplateResources(v, role)
	}
	checkAppenders(v)
	checkReporters(v)
}

func checkCommand(v *validation, role *flink.Role) {
	main := role.Main()
	field := ".command"
	switch {
	case len(main.Command) > 0 && !slices.Equal(main.Command, []string{v.cluster.EntryPath()}):
	case len(main.Args) > 0 && !v.fieldsWithErrors[role.TemplateField()]:
		field = ".args"
	default:
		return
	}
	v.reportOnce(templateOverwritten, containerField(role, flink.MainContainer)+field,
		"Flink overwrites the command and the args of its container, so these never run.",
		"Remove them. Prepare files in an init container, and name another entry point in "+flink.KeyEntryPath+".")
}

func checkTemplateResources(v *validation, role *flink.Role) {
	written := role.Main().Resources
	if len(written.Requests)+len(written.Limits) == 0 {
		return
	}
	pod, _ := render.ConfiguredPod(v.cluster, role)
	main := slices.IndexFunc(pod.Spec.Containers, func(c corev1.Container) bool { return c.Name == flink.MainContainer })
	actual := pod.Spec.Containers[main].Resources
	for _, name := range []corev1.ResourceName{corev1.ResourceMemory, corev1.ResourceCPU} {
		differs := func(written, actual corev1.ResourceList) bool {
			amount, isWritten := written[name]
			return isWritten && amount.Cmp(actual[name]) != 0
		}
		if given, isSized := actual.Requests[name]; isSized &&
			(differs(written.Requests, actual.Requests) || differs(written.Limits, actual.Limits)) {
			v.report(templateOverwritten, containerField(role, flink.MainContainer)+".resources",
				fmt.Sprintf("Flink overwrites the CPU and memory in the pod template, so the %s requests %s of %s.",
					role.Name.Title(), given.String(), name),
				"Move them to "+role.Name.Field()+".resources.")
			return
		}
	}
}

// log4jAppender matches a line that gives a logger an appender, in the long form or as in "rootLogger = INFO, Console".
var log4jAppender = regexp.MustCompile(
	`(?mi)^\s*(?:(?:rootLogger|logger)\.[^=:\n]*appenderRef|(?:rootLogger|logger\.[^.\s]+)\s*[=:].*,)`)

func checkAppenders(v *validation) {
	files := v.deployment.Spec.LogConfiguration
	report := func(name, fix string) {
		v.report(logAppenderMissing, "spec.logConfiguration["+name+"]",
			name+" replaces Flink's own file whole, and gives no logger an appender, so the log is lost.", fix)
	}
	// An image that logs with Logback may leave the file for Log4j empty, and the other way round.
	if content := files[flink.Log4jFile]; strings.TrimSpace(content) != "" && !log4jAppender.MatchString(content) {
		report(flink.Log4jFile, "Start from the file in Flink's conf folder, which sets rootLogger.appenderRef.")
	}
	content := files[flink.LogbackFile]
	mayHaveAppender := strings.Contains(content, "<appender-ref") || strings.Contains(content, "<include")
	if strings.TrimSpace(content) != "" && !mayHaveAppender {
		report(flink.LogbackFile, "Start from the file in Flink's conf folder, which has an appender-ref.")
	}
}

const reporterPrefix = "metrics.reporter."

func checkReporters(v *validation) {
	known := image.Reporters(v.cluster.Version)
	manager := v.container(&v.cluster.JobManager)
	for _, key := range v.own.Config.Keys() {
		rest, isReporter := strings.CutPrefix(key, reporterPrefix)
		name, setting, _ := strings.Cut(rest, ".")
		if !isReporter || setting != "class" && setting != "factory.class" {
			continue
		}
		factoryKey := shorten(reporterPrefix + name + ".factory.class")
		class := v.config.Text(key)
		isNear := func(written, factory string) bool {
			return text.Within(2, written, factory) || written+"Factory" == factory
		}
		meant := text.Nearest(class, known, isNear)
		fix := "Set " + factoryKey + " to " + cmp.Or(meant, "the class of the reporter's factory") + "."
		switch {
		case setting == "class" && !v.config.Has(factoryKey) && !v.cluster.Version.Before(flink.V1_17):
			v.reportKey(reporterNotLoaded, key,
				"Flink no longer loads a reporter by its class, so "+quote(name)+" reports no metrics.", fix)
		case setting == "class" || known == nil || slices.Contains(known, class):
		case meant != "" || classpathKnown(v, manager) && !manager.MayAddTo(image.PluginsDir):
			v.reportKey(reporterNotLoaded, key,
				"Flink has no such factory, so the reporter "+quote(name)+" reports no metrics.", fix)
		}
	}
}

func checkManagedMemory(v *validation) {
	const prefix = "state.backend.rocksdb.memory."
	usesRocksDB := strings.Contains(strings.ToLower(v.config.Text(flink.KeyStateBackend)), "rocksdb")
	if !usesRocksDB || !v.configKnown() || v.sessionJob != nil && !v.setsKey(flink.KeyStateBackend) {
		return
	}
	hasNone := v.config.Float(flink.KeyManagedFraction, 1) == 0
	if size, err := memory.ParseSize(v.config.Text(flink.KeyManagedSize)); err == nil {
		hasNone = size == 0
	}
	hasOwn := !v.config.Bool(prefix+"managed", true) ||
		v.config.Has(prefix+"fixed-per-slot") || v.config.Has(prefix+"fixed-per-tm")
	if hasNone && !hasOwn {
		v.reportKey(managedMemoryMissing, flink.KeyStateBackend,
			"RocksDB takes its memory from managed memory, and there is none, so a job with keyed state fails.",
			"Give the TaskManagers managed memory, or use the state backend hashmap.")
	}
}
