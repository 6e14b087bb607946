package result

// Autoscaling is the part of a Run that the Cluster Autoscaler model gives.
type Autoscaling struct {
	// ClusterAutoscaler says that it was modelled and after which version. It is "" if none ran.
	ClusterAutoscaler string `json:"clusterAutoscaler,omitempty"`
	// ProvisioningRequests are in order of creation.
	ProvisioningRequests []ProvisioningRequest `json:"provisioningRequests,omitempty"`
}

// ProvisioningRequest is what became of one.
type ProvisioningRequest struct {
	Name           string  `json:"name"` // "namespace/name"
	Class          string  `json:"class"`
	Pods           int     `json:"pods"`
	CreatedSeconds float64 `json:"createdSeconds"`
	// Conditions are in order of time. Provisioned may be there as False and then as True.
	Conditions []Condition `json:"conditions"`
	Attempts   int         `json:"attempts"`
	// ProvisionedAfterSeconds runs from its creation until Provisioned turned True.
	ProvisionedAfterSeconds *float64 `json:"provisionedAfterSeconds"`
	// ReadyAfterSeconds runs from its creation until every node that it counts on was Ready. It is null if one never was.
	ReadyAfterSeconds *float64 `json:"readyAfterSeconds"`
	// NodesAsked were added for it, and NodesReady of them came.
	NodesAsked int `json:"nodesAsked"`
	NodesReady int `json:"nodesReady"`
	// UnusedNodeHours is the Ready capacity that its booking held, less the part that its consumers ran on.
	UnusedNodeHours float64 `json:"unusedNodeHours"`
}

// Condition is a status that a ProvisioningRequest had.
type Condition struct {
	Type   string `json:"type"`
	Status string `json:"status"` // "True" or "False"
	Reason string `json:"reason"`
	// Message is the model's own account of the last time that it was set.
	Message   string  `json:"message,omitempty"`
	AtSeconds float64 `json:"atSeconds"` // when it was first set
}
