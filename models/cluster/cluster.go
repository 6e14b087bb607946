package cluster

import (
	"fmt"
	"time"

	"github.com/driftsim/driftsim/engine"
)

// The range of Cluster.APIDelay: an order of magnitude, not a measurement.
const (
	minAPIDelay = 10 * time.Millisecond
	maxAPIDelay = 100 * time.Millisecond
)

// Cluster is one run's world.
type Cluster struct {
	Loop *engine.Loop
	Seed engine.Seed
	// APIDelay is the time from a write until the controllers that watch it act.
	// It orders things: a loop that runs again at once finds its own last write
	// not yet acted on, and a pod that takes 30 s to be Ready just misses a retry
	// that comes 30 s after the eviction which it replaces. Closer races go either
	// way on a real cluster, so the seed sets it.
	APIDelay time.Duration
	// Detach is the time from a pod's end until its volumes have left the node.
	Detach engine.Dist

	Nodes     []*Node     // every NodeClaim that exists, oldest first
	Joined    []*Node     // those whose Node object exists, in order of joining
	Workloads []*Workload // with one for each revision of a Deployment
	PDBs      []*PDB
	Shapes    []*Shape
	// Namespaces gives each namespace's labels.
	Namespaces map[string]map[string]string

	listeners  [eventTypes][]func(Event)
	claimsMade int
	joins      int
	poolClaims map[string]int
	names      map[string]bool
	holds      map[string][]Block
	shapes     map[string]*Shape
	taintSets  map[string]*Taints
	topologies map[string]*Topology
	tallies    map[string]*Tally
	placements map[string]*Placement
	pdbsIn     map[string][]*PDB // by namespace
	index      workloadIndex
}

// New returns an empty cluster.
func New(loop *engine.Loop, seed engine.Seed, namespaces map[string]map[string]string) *Cluster {
	return &Cluster{
		Loop: loop, Seed: seed, Namespaces: namespaces,
		APIDelay:   minAPIDelay + seed.For("api-delay").Phase(maxAPIDelay-minAPIDelay).Truncate(time.Millisecond),
		poolClaims: map[string]int{}, names: map[string]bool{}, holds: map[string][]Block{}, shapes: map[string]*Shape{},
		taintSets: map[string]*Taints{}, topologies: map[string]*Topology{}, tallies: map[string]*Tally{},
		placements: map[string]*Placement{}, pdbsIn: map[string][]*PDB{},
		index: workloadIndex{
			byRef: map[string]*Workload{}, byNamespace: map[string][]*Workload{}, byLabel: map[podLabel][]*Workload{},
			withTerms: map[string][]*Workload{},
		},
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
