// Package cluster is the state of the modelled world, kept compact: nodes, pods,
// workloads and PDBs. Its fields are for reading. Every change goes through a
// method of Cluster, a verb, which emits an Event.
//
// It is not part of driftsim's public API.
package cluster

import (
	"fmt"
	"time"

	"github.com/driftsim/driftsim/engine"
)

// APIDelay is the time from a write until the controllers that watch it act. It
// stands for a round trip to the API server. What matters is not its size but
// that it orders things: a loop that runs again at once finds its own last
// write not yet acted on, and a pod that takes 30 s to be Ready just misses a
// retry that comes 30 s after the eviction which it replaces.
const APIDelay = 10 * time.Millisecond

// Cluster is one run's world.
type Cluster struct {
	Loop *engine.Loop
	Seed engine.Seed

	Nodes     []*Node // every NodeClaim that exists, oldest first
	Joined    []*Node // those whose Node object exists, in order of joining
	Workloads []*Workload
	PDBs      []*PDB
	Shapes    []*Shape
	// Namespaces gives each namespace's labels.
	Namespaces map[string]map[string]string

	listeners  [eventTypes][]func(Event)
	claimsMade int
	poolClaims map[string]int
	names      map[string]bool
	holds      map[string][]Block
	shapes     map[string]*Shape
	taintSets  map[string]*Taints
	topologies map[string]*Topology
	tallies    map[string]*Tally
}

// New returns an empty cluster.
func New(loop *engine.Loop, seed engine.Seed, namespaces map[string]map[string]string) *Cluster {
	return &Cluster{
		Loop: loop, Seed: seed, Namespaces: namespaces,
		poolClaims: map[string]int{}, names: map[string]bool{}, holds: map[string][]Block{}, shapes: map[string]*Shape{},
		taintSets: map[string]*Taints{}, topologies: map[string]*Topology{}, tallies: map[string]*Tally{},
	}
}

// Now is the virtual time.
func (c *Cluster) Now() time.Duration { return c.Loop.Now() }

// Second cuts a time to the whole second that an API server would store.
func Second(t time.Duration) time.Duration {
	return engine.NextTick(t-time.Second+1, 0, time.Second)
}

// must stops the run on a state that no real cluster can be in.
func (c *Cluster) must(holds bool, subject interface{ String() string }, broken string) {
	if !holds {
		panic(fmt.Sprintf("at %v: %v %s", c.Now(), subject, broken))
	}
}

// suffixAlphabet is the one that Kubernetes generates names from.
const (
	suffixAlphabet = "bcdfghjklmnpqrstvwxz2456789"
	suffixes       = 27 * 27 * 27 * 27 * 27
)

func suffix(n uint64) string {
	var letters [5]byte
	for i := range letters {
		letters[i] = suffixAlphabet[n%27]
		n /= 27
	}
	return string(letters[:])
}

// UID is an object's identity. Karpenter orders pods by it, so it is random.
type UID uint64

// String keeps the order of the numbers.
func (u UID) String() string { return fmt.Sprintf("%016x", uint64(u)) }
