// Package scale runs Sluice as a process of its own against a real API server and many fake JobManagers. Its tests
// inject faults, and its benchmarks give the figures of docs/reference/performance.md.
package scale
