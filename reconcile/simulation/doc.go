// Package simulation holds only tests. They run the real controllers against a fake Flink and a small in-memory
// Kubernetes, and check after every step that no state is lost and that every status is true.
package simulation
