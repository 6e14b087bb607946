package karpenter

import (
	"slices"
	"time"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
)

// Disrupter is an engine's disruption controller.
type Disrupter interface {
	// Synced reports whether every claim has launched. No pass runs until then.
	Synced() bool
	// Nominated sums the UIDs of the nodes that are held for pending pods.
	Nominated() cluster.UID
	// CacheKey is the time of the last change that could make consolidation
	// worth another search. Asking renews it once ConsolidationMemory has passed.
	CacheKey() time.Duration
	// Pass tries each Method in turn, on a coroutine. It fails if a pool that is
	// over its limits refuses the replacement for a node that was chosen.
	Pass() (failed bool)
}

// Backoff is the wait after so many failures in a row, of at least one.
func Backoff(failures int, first, longest time.Duration) time.Duration {
	return min(first<<min(failures-1, 30), longest)
}

// controller-runtime's back-off, for controllers that bring none.
const (
	DefaultBackoff    = 5 * time.Millisecond
	DefaultMaxBackoff = 1000 * time.Second
)

// Passes is the disruption controller's loop, which both engines share. It
// charges each pass for the time that it takes, and skips the passes that would
// repeat the last while keeping their rhythm.
type Passes struct {
	Round int // counts the passes that chose something

	fleet     *Fleet
	idle      *IdleTracker
	disrupter Disrupter
	timer     *engine.Timer
	next      func(*Passes)
	failures  int
	// unplaceable are the drifted nodes whose pods found no place even with nothing hidden.
	unplaceable map[*cluster.Node]bool

	// Of the pass under way, or else the last that really ran:
	think      Think
	epoch      int // in which it began; -1 if it is no guide to the next
	nominated  cluster.UID
	drifting   time.Duration // spent on drift candidates, while the world moved on
	asked      []Method      // the consolidation methods that had candidates
	triedDrift bool
	blocks     map[string][]cluster.Block // by pool
	drifted    []string                   // the pools in which it chose a drifted node

	searches   [Methods]search
	cacheKey   time.Duration
	searchedIn int // the last epoch in which consolidation searched instead of using its cache
}

// search is what a consolidation method remembers.
type search struct {
	cached     bool          // its last call was answered from the cache
	took       time.Duration // the last call that was not
	conclusive bool          // that call found nothing, and no budget was in its way
	emptyAt    time.Duration // the cache key for which this is known
}

// StartPasses runs the first pass at a seeded moment within one poll of 0s.
func StartPasses(f *Fleet, idle *IdleTracker, d Disrupter) *Passes {
	p := &Passes{
		fleet: f, idle: idle, disrupter: d, blocks: map[string][]cluster.Block{}, unplaceable: map[*cluster.Node]bool{},
	}
	f.OnChange(func() { clear(p.unplaceable) })
	for m := range p.searches {
		p.searches[m].emptyAt = engine.Never
	}
	p.timer = f.Cluster.Loop.NewTimer(func() { p.next(p) })
	p.timer.Poll = true
	p.after(f.Cluster.Seed.For("disruption").Phase(f.PollInterval)-f.Cluster.Now(), (*Passes).wake)
	return p
}

func (p *Passes) after(delay time.Duration, next func(*Passes)) {
	p.next = next
	p.timer.Set(p.fleet.Cluster.Now() + delay)
}

func (p *Passes) wake() {
	if p.disrupter.Synced() {
		p.after(p.fleet.Think().BeforeDrift, (*Passes).begin)
	} else {
		p.after(time.Second, (*Passes).wake)
	}
}

func (p *Passes) begin() {
	switch {
	case !p.disrupter.Synced():
		p.after(time.Second, (*Passes).wake)
	case !p.wouldRepeat():
		p.fleet.Cluster.Loop.Go(p.run)
	case p.drifting > 0:
		p.after(p.drifting, (*Passes).finishSkipped)
	default:
		p.finishSkipped()
	}
}

func (p *Passes) run() {
	f, began := p.fleet, p.fleet.Cluster.Now()
	p.think, p.epoch, p.nominated = f.Think(), p.idle.Epoch, p.disrupter.Nominated()
	p.drifting, p.asked, p.triedDrift, p.drifted = 0, p.asked[:0], false, p.drifted[:0]
	clear(p.blocks)

	round := p.Round
	failed := p.disrupter.Pass()
	if p.triedDrift {
		p.reportBlocks(failed)
	}
	if p.Round != round || f.Cluster.Now() != began+p.drifting { // the latter waited to validate a command
		p.epoch = -1
	}
	delay := time.Nanosecond // after a decision, at once
	switch {
	case failed:
		p.failures++
		delay = Backoff(p.failures, DefaultBackoff, DefaultMaxBackoff)
	case p.Round == round:
		p.failures, delay = 0, f.PollInterval+p.think.AfterDrift
		p.idle.noteEmptyPass(began)
	default:
		p.failures = 0
	}
	for _, m := range p.asked {
		if !p.searches[m].cached {
			delay += p.searches[m].took
		}
	}
	p.after(delay, (*Passes).wake)
}

// wouldRepeat reports whether a pass would find just what the last one did. Two
// things move without a change: nominations lapse, and consolidation forgets
// every five minutes that it found nothing.
func (p *Passes) wouldRepeat() bool {
	if !p.idle.Since(p.epoch) {
		return false
	}
	if p.disrupter.Nominated() != p.nominated {
		p.searchedIn = -1
		return false
	}
	loop := p.fleet.Cluster.Loop
	end := loop.Now() + p.drifting
	if p.drifting > 0 && min(p.idle.edge, loop.NextWork()) <= end {
		return false
	}
	if p.fleet.HasBalancedPool() { // only an answer from the cache is sure to be the same
		return !slices.ContainsFunc(p.asked, func(m Method) bool {
			return p.searches[m].emptyAt != p.cacheKey || end-p.cacheKey >= ConsolidationMemory
		})
	}
	return len(p.asked) == 0 || end-p.cacheKey < ConsolidationMemory || p.searchedIn == p.idle.Epoch
}

// finishSkipped updates the caches and sets the timer as the skipped pass would have.
func (p *Passes) finishSkipped() {
	delay := p.fleet.PollInterval + p.think.AfterDrift
	for _, m := range p.asked {
		s := &p.searches[m]
		p.cacheKey = p.disrupter.CacheKey()
		if s.emptyAt != p.cacheKey {
			delay += s.took
		}
		if s.conclusive {
			s.emptyAt = p.cacheKey
		}
	}
	p.after(delay, (*Passes).wake)
}

// Simulated lets the time of one drift candidate's simulation pass. A long pass
// thus ends as a real one does: when the world has moved on and a candidate fits.
func (p *Passes) Simulated(launches bool) {
	takes := p.think.Simulation
	if launches {
		takes += p.think.Start
	}
	p.drifting += takes
	if takes > 0 {
		p.fleet.Cluster.Loop.Sleep(takes)
	}
}

// Consolidate runs a method's search, unless it found nothing last time and the cache key is the same. No time
// passes during the search: it is charged when the pass ends.
func (p *Passes) Consolidate(m Method, run func() (simulations int, conclusive bool)) {
	s, key := &p.searches[m], p.disrupter.CacheKey()
	p.asked = append(p.asked, m)
	if len(p.asked) == 1 {
		p.searchedIn, p.cacheKey = p.epoch, key
	}
	s.cached = key == s.emptyAt
	if s.cached {
		p.searchedIn = -1
		return
	}
	simulations, conclusive := run()
	s.took, s.conclusive = min(time.Duration(simulations)*p.think.Simulation, SingleNodeTimeout), conclusive
	if conclusive {
		s.emptyAt = key
	}
}

// TryingDrift says that the pass has come to drift, and so will know what blocks it.
func (p *Passes) TryingDrift() { p.triedDrift = true }

// PassedOver notes why a drifted node was not chosen.
func (p *Passes) PassedOver(n *cluster.Node, why cluster.Block) {
	// Karpenter's errors do not tell a hidden offering from one that does not exist,
	// so a shortage gets the blame unless the node is known to have failed without one.
	if why.Cause == cluster.ByUnschedulable && !p.unplaceable[n] {
		if len(p.fleet.Hidden()) > 0 {
			why.Cause = cluster.ByCapacity
		} else {
			p.unplaceable[n] = true
		}
	}
	if !slices.Contains(p.blocks[n.Pool], why) {
		p.blocks[n.Pool] = append(p.blocks[n.Pool], why)
	}
}

// PassedOverFor is PassedOver for a cause that lies with the node's pool.
func (p *Passes) PassedOverFor(n *cluster.Node, why cluster.Cause) {
	p.PassedOver(n, cluster.Block{Cause: why, Object: p.fleet.Pool(n.Pool).Ref()})
}

// Chose notes a pass's decisions, of which there is at least one.
func (p *Passes) Chose(nodes ...*cluster.Node) {
	p.Round++
	for _, n := range nodes {
		delete(p.unplaceable, n)
		if n.Drifted != "" {
			p.drifted = append(p.drifted, n.Pool)
		}
	}
}

func (p *Passes) reportBlocks(failed bool) {
	c := p.fleet.Cluster
	for _, pool := range p.fleet.Pools {
		blocks := p.blocks[pool.Name]
		noBudget := p.fleet.crowdedOutBy(pool)
		if block, blocked := p.fleet.BudgetBlock(pool); blocked {
			noBudget = append(noBudget, block)
		}
		if len(noBudget) > 0 && slices.ContainsFunc(c.Nodes, func(n *cluster.Node) bool {
			return n.Drifted != "" && n.Disruption == "" && n.Pool == pool.Name
		}) {
			blocks = append(blocks, noBudget...)
		}
		if slices.Contains(p.drifted, pool.Name) {
			blocks = nil
			if failed {
				blocks = []cluster.Block{{Cause: cluster.ByLimits, Object: pool.Ref()}}
			}
		}
		c.BlockPool(pool.Name, blocks)
	}
}
