package result

// Autoscaling is the part of a Run that the Cluster Autoscaler model gives.
type Autoscaling struct{}
