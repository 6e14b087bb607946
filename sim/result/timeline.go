package result

// Timeline is the course of one run.
type Timeline struct{}
