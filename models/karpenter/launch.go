package karpenter

import (
	"maps"
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/ec2"
)

const (
	// LaunchTimeout is how long Karpenter keeps trying to launch a claim.
	LaunchTimeout = 5 * time.Minute
	// LaunchBackoff doubles with each throttled launch of a claim, up to MaxLaunchBackoff.
	LaunchBackoff, MaxLaunchBackoff = time.Second, time.Minute

	// NoOffering stands in for EC2's code where all that a claim allows is hidden, so that no call is made.
	NoOffering = "NoOfferingAvailable"
	// NoImage does so where the class has no AMI for any of the types that the provider would ask for.
	NoImage = "NoCompatibleAMI"

	// The CreateFleet batcher closes after a lull, a longest time, or so many claims.
	callsIdle, callsMax, callsItems = 35 * time.Millisecond, time.Second, 1000
	// sdkAttempts is how often the AWS SDK sends a throttled call in all.
	sdkAttempts = 3
)

// Attempt is one try by the provider to get a claim its instance.
type Attempt struct {
	// Code is the error once it is over, or "".
	Code string

	f          *Fleet
	n          *cluster.Node
	boot       ec2.Boot
	selection  Selection
	lacksImage bool
	call       *call // nil if there is nothing to ask for
	answered   bool  // the wait for EC2's answer has begun
}

// call is one CreateFleet request, for all the claims of a batch that ask the same.
type call struct {
	shortlist []ec2.Offering
	first     *Attempt
	jitter    engine.Stream
	attempts  int
	retryAt   time.Duration
	admitted  bool
}

type callBatch struct {
	calls        []*call
	items        int
	opened, last time.Duration
}

// BeginLaunch settles what a claim asks EC2 for, from what the provider knows now. Step must follow.
func (f *Fleet) BeginLaunch(n *cluster.Node, class *Class, choice ec2.Choice, boot ec2.Boot) *Attempt {
	boot.Defect, choice.Hidden, choice.Occupancy = class.defects[class.Seen.AMISet], f.hidden, f.Cloud.Occupancy
	a := &Attempt{f: f, n: n, boot: boot, selection: class.Seen}
	if shortlist := f.shortlists.of(f.Cloud, choice); len(shortlist) > 0 {
		a.call = f.calls.join(a, shortlist)
	} else {
		a.lacksImage = slices.ContainsFunc(choice.Models, choice.Offers)
	}
	return a
}

// Retriable reports whether Karpenter tries a failed launch again, until LaunchTimeout. Otherwise it ends the claim.
func (a *Attempt) Retriable() bool { return a.Code == ec2.Throttled || a.Code == NoImage }

// join only decides which claims share a token. The batcher's own wait is part of the launch latency.
func (b *callBatch) join(a *Attempt, shortlist []ec2.Offering) *call {
	c := a.f.Cluster
	now := c.Now()
	if b.items == 0 || now-b.last >= callsIdle || now-b.opened >= callsMax || b.items == callsItems {
		*b = callBatch{opened: now}
	}
	b.items, b.last = b.items+1, now
	for _, other := range b.calls {
		// The labels name the pool, and go into the launch template's user data.
		if slices.Equal(other.shortlist, shortlist) && maps.Equal(other.first.boot.Labels, a.boot.Labels) {
			return other
		}
	}
	made := &call{
		shortlist: shortlist, first: a, retryAt: now,
		jitter: c.Seed.For("sdk-retry", a.n.Pool, now.String()).Stream(a.n.Ordinal),
	}
	b.calls = append(b.calls, made)
	return made
}

// Step does what is due, and returns the time until the next step, or 0 once the launch is over.
func (a *Attempt) Step() time.Duration {
	f := a.f
	if a.call != nil {
		if wait := a.call.send(f); wait > 0 {
			return wait
		}
		if !a.call.admitted {
			a.fail(ec2.Throttled)
			return 0
		}
	}
	if !a.answered {
		a.answered = true
		if takes := f.Cloud.LaunchTime(a.n); takes > 0 {
			return takes
		}
	}
	a.finish()
	return 0
}

// send makes an attempt if one is due, and returns the wait until the next, or 0 if there is none to come.
func (c *call) send(f *Fleet) time.Duration {
	now := f.Cluster.Now()
	if !c.admitted && c.attempts < sdkAttempts && now >= c.retryAt {
		c.attempts++
		c.admitted = f.Cloud.Admit()
		if !c.admitted && c.attempts < sdkAttempts {
			c.retryAt = now + 1 + c.jitter.Within(time.Second<<c.attempts)
		}
	}
	return max(c.retryAt-now, 0)
}

func (a *Attempt) finish() {
	f := a.f
	if a.call == nil {
		a.fail(lo.Ternary(a.lacksImage, NoImage, NoOffering))
		return
	}
	offering, refusals := f.Cloud.Fulfil(a.n, a.call.shortlist)
	f.hide(lo.FilterMap(refusals, func(r ec2.Refusal, _ int) (ec2.Market, bool) {
		return r.Market(), r.Reservation == nil // a reservation is unavailable by its count alone
	})...)
	if offering.Model == nil {
		a.fail(refusals[0].Code)
		return
	}
	a.boot.Image = a.selection.Image(a.n, offering)
	f.Cloud.Launch(a.n, offering, a.boot)
	f.updateOutdated(a.n)
}

func (a *Attempt) fail(code string) {
	a.Code = code
	a.f.Cluster.FailLaunch(a.n, code)
}
