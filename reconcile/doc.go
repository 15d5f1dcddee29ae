// Package reconcile puts the controllers together and adds them to a manager. Each controller is a package under
// controller/. FlinkDeployments and FlinkSessionJobs are both reconciled in controller/workload.
//
// # The protocol
//
// Every reconcile does the same four things, and never waits for Flink:
//
//  1. Observe, from the caches and from the cluster's last poll (package observe).
//  2. Decide, in a function that does no I/O (package lifecycle, or the one that has the controller's name).
//  3. Write the status if it has changed, over the version that the decision saw (package status).
//  4. Start at most one action in the background (packages action and task).
//
// Three rules make that safe wherever the process is killed:
//
//   - Sluice never changes anything on the basis of cached data. If a decision would, Sluice first reads the pods and
//     Flink again without a cache, which is called a live read, and decides again. The write of the status proves that
//     the resource itself was current. If there is nothing to write, a read of its version does.
//   - A decision that records an intent in status.sluice starts no action that could start a job or lose state. So
//     whatever makes a second try safe, such as a job ID or a savepoint's trigger ID, is stored before the first try.
//   - Sluice uploads a session job's jar anew for each attempt to start the job, and deletes it afterwards. So a delayed
//     request from an earlier attempt cannot start a second copy.
//
// Package simulation holds the controllers to these rules, by crashing them at every request.
package reconcile
