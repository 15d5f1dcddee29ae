package lifecycle

import (
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/conditions"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/workload"
)

// No decision depends on what ZooKeeper holds, which only a toolbox pod could read. Instead, each run gets a new path
// there. So it finds neither the job graph of an earlier run nor the data of a namesake in another namespace, and an
// application goes on from its checkpoints in storage. Only a session cluster that is to bring its jobs back keeps its
// path. The storage controller deletes the paths that have become obsolete.

const (
	// maxObsoleteZNodes bounds the status.
	maxObsoleteZNodes = 16
	// znodeDeletionTimeout is how long a deletion waits for them. It outlasts the default session of a killed JobManager.
	znodeDeletionTimeout = 2 * time.Minute
)

// znode returns the path of the current or the last run, or nil if that had no ZooKeeper.
func (p *planner) znode() *v1beta1.ZNode {
	if data := p.state.ZooKeeper; data != nil {
		return data.Current
	}
	deployed := p.Deployed()
	if p.Kind == workload.SessionJob || p.state.Runs == 0 || deployed == nil || !deployed.Config.ZooKeeperHA() {
		return nil
	}
	znode := newZNode(deployed, p.Meta.Name)
	// Anyone who may edit the Deployment can write the annotation, so it counts only for a path that Sluice could choose.
	if own := p.Cluster.ZooKeeperRoot; strings.HasPrefix(path.Base(own), p.Meta.Namespace+"_") {
		znode.Path = own // Sluice has started the run, and another operator has erased the status since.
		return znode
	}
	// Another operator or an earlier release has started the run, and has left Flink to derive the path.
	znode.Shared = true
	znode.JobID = p.Status.JobStatus.JobID
	return znode
}

func newZNode(spec *workload.ResolvedSpec, name string) *v1beta1.ZNode {
	return &v1beta1.ZNode{Quorum: spec.Config.Text(flink.KeyHAQuorum), Path: path.Join(spec.Config.ZooKeeperRoot(), name)}
}

// recordZNode stores what znode derives from the recorded spec, before that spec is replaced.
func (p *planner) recordZNode() {
	znode := p.znode()
	if p.state.ZooKeeper == nil && p.Kind != workload.SessionJob && (znode != nil || p.Desired.Config.ZooKeeperHA()) {
		p.state.ZooKeeper = &v1beta1.ZooKeeperData{Current: znode}
	}
}

// chooseZNode records the path of a run that is about to begin.
func (p *planner) chooseZNode(from v1beta1.Restore) {
	switch target := p.target(); {
	case p.Kind == workload.SessionJob:
	case !target.Config.ZooKeeperHA():
		p.replaceZNode(nil)
	case from.Source != v1beta1.RestoreHA:
		// No resource has an underscore in its name, so Flink derives this path for none.
		p.replaceZNode(newZNode(target, fmt.Sprintf("%s_%.16s", p.Meta.Namespace, p.randomID)))
	}
}

// replaceZNode makes the current path obsolete. The next one may be nil.
func (p *planner) replaceZNode(next *v1beta1.ZNode) {
	last := p.znode()
	if last == nil && next == nil {
		return
	}
	var obsolete []v1beta1.ZNode
	if data := p.state.ZooKeeper; data != nil {
		obsolete = data.Obsolete
	}
	if last != nil {
		last.Since = p.now
		obsolete = append(obsolete, *last)
	}
	p.state.ZooKeeper = &v1beta1.ZooKeeperData{Current: next, Obsolete: obsolete[max(len(obsolete)-maxObsoleteZNodes, 0):]}
}

// reachesZNode reports whether the spec names the ZooKeeper and the root of a path.
func reachesZNode(spec *workload.ResolvedSpec, znode *v1beta1.ZNode) bool {
	same := newZNode(spec, path.Base(znode.Path))
	return spec.Config.ZooKeeperHA() && same.Quorum == znode.Quorum && same.Path == znode.Path
}

// awaitZNodeDeletion returns nil once a deleted resource has no path left to wait for.
func (p *planner) awaitZNodeDeletion() *step {
	p.replaceZNode(nil)
	data := p.state.ZooKeeper
	if data == nil || len(data.Obsolete) == 0 {
		return nil
	}
	if p.since(data.Obsolete[len(data.Obsolete)-1].Since) > znodeDeletionTimeout {
		p.event = ZNodesLeft(data.Obsolete, fmt.Sprintf("The deletion has waited %s.", znodeDeletionTimeout))
		data.Obsolete = nil
	}
	return progressing(v1beta1.ReasonDeleting, "Deleting the high-availability data in ZooKeeper.")
}

// ZNodesLeft returns the event for paths that Sluice gives up deleting.
func ZNodesLeft(znodes []v1beta1.ZNode, why string) *conditions.Explanation {
	var names nameList
	for _, znode := range znodes {
		names = append(names, znode.Path+" at "+znode.Quorum)
	}
	return conditions.Explain(v1beta1.ReasonZooKeeperNotCleaned, "Sluice leaves this in ZooKeeper: %s. %s", names, why)
}

// zooKeeperKeepsCheckpoints reports whether an application's newest checkpoint will be found in storage after its
// cluster is removed. A JobManager with high availability deletes none when it shuts down, retained or not.
func (p *planner) zooKeeperKeepsCheckpoints() bool {
	run := p.state.Run
	if p.Kind != workload.Application || !p.Deployed().Config.ZooKeeperHA() {
		return false
	}
	return p.StorageOf(run).CheckpointDir != "" && (run.Checkpoints == v1beta1.CheckpointsCompleted || p.resumesItself())
}
