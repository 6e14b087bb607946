package result

// Shard marks a Sweep as one part of a whole. Its cells hold only that part's runs, and no statistics or checks.
type Shard struct {
	Partial string `json:"partial"` // says so in words
	Index   int    `json:"index"`   // from 0
	Count   int    `json:"count"`
	Runs    int    `json:"runs"` // dealt to this shard

	// The shards of one sweep agree in these, as in their engine, axes and seeds.
	Version   string `json:"version"`
	Input     string `json:"input"` // a fingerprint of the documents, load series and settings, but not of their paths
	FirstSeed int64  `json:"firstSeed"`
	Verify    *bool  `json:"verify,omitempty"`

	// Inputs, Settings and Namespace are those of the command line, for a merge to read again.
	Inputs    []string `json:"inputs,omitempty"`
	Settings  []string `json:"settings,omitempty"`
	Namespace string   `json:"namespace,omitempty"`
	// Cells is in step with the Sweep's.
	Cells []CellPlan `json:"cells"`
}

// CellPlan is what a merge must know of a cell's scenario.
type CellPlan struct {
	Karpenter bool          `json:"karpenter"` // it has a NodePool
	Expect    []Expectation `json:"expect,omitempty"`
}

// Expectation is an entry of the Scenario's `expect`, not yet judged.
type Expectation struct {
	Measure  string   `json:"measure"`
	Workload string   `json:"workload,omitempty"`
	Stat     string   `json:"stat,omitempty"`
	Min      *float64 `json:"min,omitempty"`
	Max      *float64 `json:"max,omitempty"`
}
