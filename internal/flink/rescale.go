package flink

import "github.com/sluice-operator/sluice/api/v1beta1"

// RescaleObstacle is why a job has to restart for a new parallelism.
type RescaleObstacle int

// The values of RescaleObstacle.
const (
	NoRescaleObstacle RescaleObstacle = iota
	ClusterIsStandalone
	VersionCannotRescale
	SchedulerCannotRescale
	ScaleInPlaceIsOff
)

// RescaleObstacle says what keeps the cluster from rescaling a job in place, given the job's own setting.
func (c *Cluster) RescaleObstacle(scaleInPlace bool) RescaleObstacle {
	switch {
	case c.Mode != v1beta1.ModeNative:
		return ClusterIsStandalone
	case c.Version.Before(V1_18):
		return VersionCannotRescale
	case !c.Config.AdaptiveScheduler():
		return SchedulerCannotRescale
	case !scaleInPlace:
		return ScaleInPlaceIsOff
	default:
		return NoRescaleObstacle
	}
}
