package result

import "time"

// Preview is what can be told of a scenario without simulating its rollout.
type Preview struct {
	Scenario         string `json:"scenario"`
	KarpenterVersion string `json:"karpenterVersion"`
	Contents         string `json:"contents"` // such as "1 NodePool, 2 PDBs, 1 event"
	// Weeks has each NodePool at 0s, in order of name.
	Weeks       []Week   `json:"weeks"`
	Assumptions []string `json:"assumptions"`
	Warnings    []string `json:"warnings"`
}

// Week is a pool's drift budget over seven days, from midnight UTC on the day of 0s.
type Week struct {
	NodePool string `json:"nodePool"`
	Nodes    int    `json:"nodes"` // at 0s, which percentages are taken of
	// Allowances cover the week in order. None spans midnight.
	Allowances []Allowance `json:"allowances"`
}

// Allowance is how many nodes may be disrupted for drift at once during some time.
type Allowance struct {
	From  time.Time `json:"from"`
	Until time.Time `json:"until"`
	Nodes *int      `json:"nodes"` // null for no limit
}
