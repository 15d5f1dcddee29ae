package cluster

// The environment variables of a command that runs inside the cluster.
const (
	// KubeconfigVariable names the kubeconfig of the cluster that the scenarios may use.
	KubeconfigVariable = "SLUICE_E2E_KUBECONFIG"
	// DirVariable names the cluster's folder. It is set only for a cluster of this package.
	DirVariable = "SLUICE_E2E_DIR"
)

// The subfolders of the cluster's folder.
const (
	// DataDir is for hostPath volumes.
	DataDir = "data"
	// LoadedDir has a file for each loaded archive, which changes when its images do.
	LoadedDir = "loaded"
	// LogDir has the log of each component.
	LogDir = "log"
)

const nodeIP = "10.244.0.1"

// RelayAddress is where pods reach the servers of test processes: /PORT/PATH leads to PATH on that loopback port.
// One address for all of them fits one entry of Sluice's allow-list.
const RelayAddress = nodeIP + ":8000"
