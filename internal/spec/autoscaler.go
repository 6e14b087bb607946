package spec

// Autoscaler is the settings of the Cluster Autoscaler.
type Autoscaler struct{}

// RequestObjects are ProvisioningRequests and their PodTemplates.
type RequestObjects struct{}
