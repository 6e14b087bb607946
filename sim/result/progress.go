package result

// Progress is how far some work has come.
type Progress struct {
	// Confirming is set for the runs of a verification, which are counted afresh.
	Confirming bool
	// Done and Total count runs. A tuning's Total is a guess, and a confirmation's may grow.
	Done, Total int
	// Share is the estimated part of the work that is done, from 0 to 1, runs under way included.
	Share float64
}
