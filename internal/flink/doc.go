// Package flink holds what Sluice knows about Apache Flink, and builds the effective view of a resource.
//
// The effective view is a spec with the administrator's defaults applied, its configuration flattened, old key names
// resolved and its pod templates merged. Admission checks this view and the reconciler runs it, so what was checked is
// what runs. Start at [NewCluster] and [NewSessionJob], which build it. In a view, [Config] holds Flink's settings and
// [OperatorSettings] holds Sluice's own.
//
// To add an operator setting, add a field to [OperatorSettings] and a row to the table in operatorkeys.go.
//
// The package does no I/O. Its subpackages are:
//
//   - image: the files in a Flink container
//   - launch: what overrides the configuration when a Flink process starts
//   - mask: finding secrets in text
//   - memory: Flink's memory model
//   - options: the configuration keys of each Flink release
//   - rest: the client for Flink's REST API
//   - resttls: the stores and the transport for REST over TLS
//   - sql: the statements of a SQL script
//   - flinktest: a fake JobManager for tests
//   - testjobs: the small jobs that tests run
//   - releases: tests on each release of Flink
package flink
