package toolboxtest

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-operator/sluice/internal/toolbox"
)

// ZooKeeper holds the paths of nodes, and whether each is ephemeral. Their parents are implied.
type ZooKeeper map[string]bool

// Below returns the nodes at or below a path, sorted.
func (z ZooKeeper) Below(path string) []string {
	isElsewhere := func(node string) bool { return !strings.HasPrefix(node+"/", path+"/") }
	return slices.DeleteFunc(slices.Sorted(maps.Keys(z)), isElsewhere)
}

var jobNode = regexp.MustCompile(`/([0-9a-f]{32})(/|$)`)

func noAnswerFrom(quorum string) string { return "ZooKeeper at " + quorum + " does not answer" }

func (f *Fake) deleteZNodes(request *toolbox.Request) toolbox.Answer {
	zooKeeper := f.ZooKeepers[request.Quorum]
	if zooKeeper == nil {
		return toolbox.Answer{Failure: noAnswerFrom(request.Quorum)}
	}
	var kept []string
	var failure string
	for _, znode := range request.ZNodes {
		nodes := zooKeeper.Below(znode.Path)
		ofOtherJob := func(node string) bool {
			match := jobNode.FindStringSubmatch(node)
			return znode.JobID != "" && match != nil && match[1] != znode.JobID
		}
		switch held := slices.IndexFunc(nodes, func(node string) bool { return zooKeeper[node] }); {
		case slices.ContainsFunc(nodes, ofOtherJob):
			kept = append(kept, znode.Path)
		case held >= 0:
			failure = "a JobManager still holds " + nodes[held]
		default:
			maps.DeleteFunc(zooKeeper, func(node string, _ bool) bool { return slices.Contains(nodes, node) })
		}
	}
	if failure != "" {
		return toolbox.Answer{Failure: failure}
	}
	return toolbox.Answer{Done: true, Kept: kept}
}

// ZooKeeperSubject is a toolbox with a ZooKeeper.
type ZooKeeperSubject interface {
	// Quorums returns the address of that ZooKeeper, and one that does not answer.
	Quorums() (up, down string)
	// Create creates the node's parents too.
	Create(path string, ephemeral bool)
	Exists(path string) bool
	Ask(*toolbox.Request) string
}

// ZooKeeperContract checks the commands that take a quorum.
func ZooKeeperContract(t *testing.T, z ZooKeeperSubject) {
	up, down := z.Quorums()
	ask := func(request *toolbox.Request) toolbox.Answer {
		request.Command = cmp.Or(request.Command, toolbox.DeleteZNodes)
		output := z.Ask(request)
		answer, whole := toolbox.ParseAnswer(output)
		require.True(t, whole, output)
		return answer
	}
	deleteAll := func(znodes ...toolbox.ZNode) toolbox.Answer {
		return ask(&toolbox.Request{TimeoutSeconds: 60, Quorum: up, ZNodes: znodes})
	}
	addJob := func(cluster, id string) {
		z.Create(cluster+"/execution-plans/"+id+"/locks", false)
		z.Create(cluster+"/jobs/"+id+"/checkpoints/0000000000000000007/locks", false)
	}
	done := toolbox.Answer{Done: true}

	assert.Equal(t, done, ask(&toolbox.Request{Command: toolbox.Preflight, Quorum: up}))
	assert.Equal(t, toolbox.Faults{Storage: "ZooKeeper at " + down + " does not answer."},
		ask(&toolbox.Request{Command: toolbox.Preflight, Quorum: down}).Faults)

	addJob("/flink/etl_1/orders", Run1)
	addJob("/flink/etl_12/orders", Run2)
	assert.Equal(t, done, deleteAll(toolbox.ZNode{Path: "/flink/etl_1"}))
	assert.False(t, z.Exists("/flink/etl_1"))
	assert.True(t, z.Exists("/flink/etl_12/orders/jobs/"+Run2), "a path that only begins alike stays")

	assert.Equal(t, done, deleteAll(toolbox.ZNode{Path: "/flink/etl_1"}, toolbox.ZNode{Path: "/none/orders"}))
	assert.False(t, z.Exists("/none"), "nothing is created")
	assert.False(t, z.Exists("/flink/default"), "not the configured path either")

	addJob("/flink/orders", OtherJob)
	assert.Equal(t, toolbox.Answer{Done: true, Kept: []string{"/flink/orders"}},
		deleteAll(toolbox.ZNode{Path: "/flink/orders", JobID: Run1}))
	assert.True(t, z.Exists("/flink/orders/jobs/"+OtherJob), "the state of a suspended namesake stays")
	assert.Equal(t, done, deleteAll(toolbox.ZNode{Path: "/flink/orders", JobID: OtherJob}))
	assert.False(t, z.Exists("/flink/orders"))

	addJob("/flink/shared", OtherJob)
	z.Create("/flink/shared/leader/latch/running", true)
	assert.Equal(t, toolbox.Answer{Failure: "a JobManager still holds /flink/shared/leader/latch/running"},
		deleteAll(toolbox.ZNode{Path: "/flink/shared"}, toolbox.ZNode{Path: "/flink/etl_12"}))
	assert.True(t, z.Exists("/flink/shared/jobs/"+OtherJob), "the state of a running namesake stays")
	assert.False(t, z.Exists("/flink/etl_12"), "one path holds up no other")

	assert.Equal(t, toolbox.Answer{Failure: "ZooKeeper at " + down + " does not answer"},
		ask(&toolbox.Request{TimeoutSeconds: 1, Quorum: down, ZNodes: []toolbox.ZNode{{Path: "/flink/etl_1"}}}))
}
