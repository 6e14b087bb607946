package spec

// Demand is the load on the workloads, and the Jobs that arrive.
type Demand struct{}

// DemandObjects are the manifests that turn demand into pods.
type DemandObjects struct{}
