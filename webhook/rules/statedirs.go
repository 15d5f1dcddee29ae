package rules

import (
	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
)

// stateDir is a directory in which Flink keeps state.
type stateDir struct {
	key      string
	field    string
	address  string
	location flink.Location
	// roles are those that write to it.
	roles []*flink.Role
	// needed means that high availability or the upgrade mode depends on it. A mistake is then an error, and otherwise
	// a warning.
	needed bool
}

// stateDirs returns the directories to check for a subject. For a session job, these are the ones that it sets itself,
// and those of its cluster that its upgrade mode depends on.
func stateDirs(subject Subject) (dirs []stateDir) {
	cluster := subject.Cluster
	if cluster == nil {
		return nil
	}
	config := subject.Config()
	mode := v1beta1.UpgradeStateless
	if subject.Job != nil {
		mode = subject.Job.Spec.UpgradeMode
	}

	add := func(key string, roles []*flink.Role, needed, usedByUpgrade bool) {
		dir := stateDir{
			key:      key,
			field:    config.Field(key),
			address:  config.Text(key),
			location: config.Directory(config.Text(key)),
			roles:    roles,
			needed:   needed,
		}
		inherited := subject.IsSessionJob() && config[key].Origin != flink.FromSessionJob
		if inherited {
			dir.field = upgradeModeField
		}
		if dir.address != "" && (!inherited || usedByUpgrade) {
			dirs = append(dirs, dir)
		}
	}
	ha := config.HighAvailability()
	if ha {
		// Only the JobManager needs this directory. A TaskManager that cannot read a blob there asks the JobManager.
		add(flink.KeyHAStorageDir, []*flink.Role{&cluster.JobManager}, true, mode == v1beta1.UpgradeLastState)
	}
	add(flink.KeyCheckpointDir, cluster.Roles(), ha || mode.Stateful(), mode.Stateful())
	savepoints := mode == v1beta1.UpgradeSavepoint || mode.Stateful() && config.Has(flink.KeyMaxCheckpointAge)
	add(flink.KeySavepointDir, cluster.Roles(), savepoints, savepoints)
	return dirs
}

// stateDirNames are the same for every Flink version, so that an upgrade does not make an old finding look new.
var stateDirNames = map[string]string{
	flink.KeyHAStorageDir:  flink.KeyHAStorageDir,
	flink.KeyCheckpointDir: "the checkpoint directory",
	flink.KeySavepointDir:  "the savepoint directory",
}

func (d stateDir) String() string { return stateDirNames[d.key] + ", " + redacted(d.address) + "," }
