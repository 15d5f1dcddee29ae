package rules_test

// A row needs no test function of its own. The tests in rules_test.go run each row in both modes, as a create and as
// an update, and check the form of its finding.
var replicaRows = []row{
	{
		rule: "replicas-invalid",
		want: refuse,                              // Or warn. rules_test.go has more, for a rule that depends on the mode.
		on:   session,                             // A valid manifest to start from: session, app, job or snapshot.
		bad:  `spec: {jobManager: {replicas: 0}}`, // With this merge patch, the manifest breaks this rule and no other.
		good: `spec: {jobManager: {replicas: 1}}`, // With this one, it just passes.
		says: "0 JobManagers",                     // The finding holds this text.
	},
	{
		rule: "replicas-invalid", want: refuse, on: app,
		bad:  `spec: {taskManager: {replicas: 0}}`,
		good: `spec: {taskManager: {replicas: 1}}`,
		says: "0 TaskManagers",
	},
}
