// Package rules has the built-in rules: all that Sluice refuses or warns about. It is pure: Evaluate takes a resource
// and the facts about its surroundings, and returns findings. Package admission fetches those facts.
//
// A rule is a name under which findings are reported. A check is a function that reports findings of one or more
// rules. Each file holds the rules and the checks of one topic.
//
// # Adding a rule
//
// replicas.go and replicas_test.go are a whole example, and can be copied.
//
//  1. Declare the rule with define, in the file of its topic. Users put its name into policies, so it never changes.
//     Make it an Error only if the resource cannot work, or cannot keep the state that it asks to keep.
//  2. Write a check that calls v.report with the field, the cause and the fix.
//  3. Add the check to the list below for each kind that it applies to.
//  4. Add a test row with a manifest that breaks the rule, and a similar one that does not. A test fails for a rule
//     without a row. A new list of rows goes into the variable rows, in rules_test.go.
//  5. Show that the fix works, with an example in package examples or an entry in fixes_test.go.
//  6. Run `make generate`, which adds the rule to the reference page.
//
// # Writing a check
//
// A check reads these fields of its argument:
//
//   - v.cluster, v.job and v.config are the effective view, with all defaults and inherited settings. Prefer them to
//     the spec, because they are what runs. v.job is nil for a session cluster. v.cluster is nil for a session job
//     whose cluster is not known.
//   - v.deployment, v.sessionJob or v.snapshot is the object as it is written. The other two are nil.
//   - v.New.Parent is set for a FlinkBlueGreenDeployment. v.deployment is then the child that its template gives.
//   - v.Old is the old object of an update, or nil.
//   - v.Facts is what is known about other objects. Never refuse for a fact that is Unknown. A new kind of fact needs
//     a field in Facts and in Needs, and a lookup in admission's fetchFacts.
//   - v.container(role) knows the files in a role's Flink container.
//   - v.GateOnly is true if the Apache operator runs the resources.
//
// The cause is one sentence that starts in lower case, since it follows the field. The fix is one or more whole
// sentences. Neither may show a secret: put a user's name through quote and an address through redacted, and never
// show the value of an arbitrary setting.
//
// A check need not care whether an error is new. On an update, Evaluate turns an error into a warning if the old
// object had one with the same rule and the same cause. So the cause must name what it is about. To report only a
// warning in some cases, use rule.ErrorIf(condition).
package rules

// check reports what is wrong with one part of a resource.
type check func(v *validation)

// The checks run in the order of these lists, and findings are shown in that order. Some checks pass over a field that
// already has an error, so put a new check before checkRendering and checkSupported.
var (
	deploymentChecks = []check{
		checkSize,
		checkTemplateLimits,
		checkNulls,
		checkVariables,
		checkUnknownFields,
		checkDeploymentFields,
		checkBlueGreen,
		checkVersion,
		checkImages,
		checkConfig,
		checkReplicas,
		checkIngress,
		checkLogFiles,
		checkResources,
		checkMemory,
		checkTemplates,
		checkPods,
		checkPodSecurity,
		checkFlinkFiles,
		checkJVM,
		checkTLS,
		checkHA,
		checkChangelog,
		checkStorage,
		checkSQL,
		checkApplicationJar,
		checkPlugins,
		checkJobFiles,
		checkJob,
		checkScheduling,
		checkAutoscaler,
		checkReferences,
		checkApacheNeeds,
		checkDeploymentUpdate,
		checkOwner,
		checkLaunch,
		checkRendering,
		checkSupported,
		checkEffect,
		checkStateCredentials,
		checkBooleans,
		checkKeys,
		checkConflicts,
		checkManagedMemory,
		checkIgnored,
		checkDryRun,
		checkUpgradeModeChosen,
	}
	sessionJobChecks = []check{
		checkSize,
		checkNulls,
		checkVariables,
		checkUnknownFields,
		checkDeploymentName,
		checkConfig,
		checkSQL,
		checkSessionJar,
		checkJobFiles,
		checkJob,
		checkScheduling,
		checkAutoscaler,
		checkLastState,
		checkStorage,
		checkPlugins,
		checkApacheNeeds,
		checkSessionJobUpdate,
		checkOwner,
		checkSupported,
		checkEffect,
		checkStateCredentials,
		checkBooleans,
		checkKeys,
		checkConflicts,
		checkManagedMemory,
		checkUpgradeModeChosen,
	}
	snapshotChecks = []check{
		checkSize,
		checkVariables,
		checkUnknownFields,
		checkSnapshot,
		checkStateCredentials,
	}
)
