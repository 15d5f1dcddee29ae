package flink

// The values of KeyClaimMode under which a job never deletes the savepoint or checkpoint that it starts from.
const (
	// NoClaim makes the job's first checkpoint a full one, which the changelog state backend cannot take.
	NoClaim = "NO_CLAIM"
	// LegacyClaim needs no full checkpoint. The job's checkpoints may then keep using files of the savepoint or
	// checkpoint that it started from.
	LegacyClaim = "LEGACY"
)

// UsesChangelog reports whether the configuration turns the changelog state backend on. A job's code can do so too.
func (c Config) UsesChangelog() bool {
	return c.Bool("state.changelog.enabled", c.Bool("state.backend.changelog.enabled", false))
}
