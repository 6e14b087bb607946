package result

// Demand is the part of a Run that changing demand gives.
type Demand struct{}
