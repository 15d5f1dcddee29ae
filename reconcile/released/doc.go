// Package released holds only tests. They check that the checkout reads what the last release stored, gives its jobs
// the same IDs, and carries on with the steps that it left under way.
package released
