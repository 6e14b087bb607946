package result

// WorkloadEdit is a change to one workload's own manifests: its replicas, its pod template, its PDB or its HPA.
type WorkloadEdit struct {
	Workload string `json:"workload"` // namespace/name
	// Text names the change, as "a PDB with maxUnavailable: 1". Workloads with the same change have the same text.
	Text string `json:"text"`
	// Set makes the change, as --set and Scenario.With take it.
	Set []string `json:"set"`
}

// Protection is an edit that kept an unprotected workload at its goal. It was simulated with the chosen setting and
// with the edits of all the other unprotected workloads.
type Protection struct {
	WorkloadEdit
	// Goal is the warm share that it then has to keep. More replicas raise a default goal.
	Goal float64 `json:"goal"`
	// Kept is on how many of the Seeds it did so.
	Kept  int `json:"kept"`
	Seeds int `json:"seeds"`
}

// Protected is the standing of the chosen setting with the edits of all the unprotected workloads.
type Protected struct {
	Standing
	AddedNodes int `json:"addedNodes"` // that the cluster starts with, because of the edits
}

// SingleReplicaWarning begins the warning that lists single replicas. A tuning lists them as Unprotected.
const SingleReplicaWarning = "A single replica is down from each eviction until its successor is Ready"

// EditedPlan is a plan that needs edits to workloads as well as budgets. Other teams may own those manifests, so it
// is no part of the Recommendation.
type EditedPlan struct {
	// Standing is on seeds that had no part in choosing it.
	Standing
	Edits []WorkloadEdit `json:"edits"`
	// Set gives the whole of this plan, edits and budgets, in place of the Recommendation's.
	Set []string `json:"set"`
	// Pools and NodePools are as in a Recommendation.
	Pools     map[string]PoolPlan `json:"pools"`
	NodePools map[string][]Budget `json:"nodePools"`
}
