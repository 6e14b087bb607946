package result

import "fmt"

// InternalError is an error of driftsim's own, such as a broken invariant, with what it takes to replay it.
type InternalError struct {
	Engine   string
	Seed     int64
	Settings []string // of the sweep's cell, as Scenario.With takes them
	Cause    string
	Stack    string
}

func (f *InternalError) Error() string {
	return fmt.Sprintf("internal fault on engine %s, seed %d: %s", f.Engine, f.Seed, f.Cause)
}
