package spec

import (
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/clusterautoscaler"
)

// Autoscaler is the Cluster Autoscaler.
type Autoscaler struct {
	// Runs is false if it has no node group to look after.
	Runs bool
	clusterautoscaler.Settings
	// Held gives, by Ref, the parallelism of each suspended Job that starts once its request is Provisioned.
	Held map[string]int
}

// RequestObjects are ProvisioningRequests and their PodTemplates.
type RequestObjects struct {
	PodTemplates []*cluster.Manifest
	Requests     []*clusterautoscaler.RequestSpec
}
