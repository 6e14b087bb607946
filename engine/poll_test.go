package engine_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/engine"
)

// lastPolls runs polls among other timers, on a grid so coarse that many coincide. It returns which poll had
// fired last at each other timer and at each pause, and how many polls fired.
func lastPolls(seed uint64, again func(*engine.Loop, *engine.Timer)) (seen []string, fired int) {
	loop, random, last := engine.NewLoop(time.Time{}, 0), rand.New(rand.NewPCG(seed, 0)), -1
	within := func(tenths int) time.Duration { return time.Duration(random.IntN(tenths)) * time.Second / 10 }
	note := func() { seen = append(seen, fmt.Sprint(loop.Now(), last)) }
	polls := make([]*engine.Timer, 60)
	for i := range polls {
		polls[i] = loop.At(within(300), func() {
			last = i
			fired++
			again(loop, polls[i])
		})
		polls[i].Poll, polls[i].Skippable = true, i%20 != 0
	}
	var other func()
	other = func() {
		note()
		if random.IntN(10) == 0 {
			polls[random.IntN(len(polls))].Set(loop.Now() + within(50))
		}
		if random.IntN(10) == 0 {
			polls[random.IntN(len(polls))].Cancel()
		}
		loop.After(within(150), other)
	}
	loop.At(0, other)
	loop.At(0, other)
	for range 50 {
		loop.RunUntil(loop.Now() + within(200))
		note()
	}
	return seen, fired
}

func TestListedAndSkippedPollsKeepTheirOrder(t *testing.T) {
	const period = 10 * time.Second
	for seed := range uint64(30) {
		want, all := lastPolls(seed, func(loop *engine.Loop, poll *engine.Timer) { poll.Set(loop.Now() + period) })
		listed, _ := lastPolls(seed, func(_ *engine.Loop, poll *engine.Timer) { poll.PollAgain(period) })
		skipped, some := lastPolls(seed, func(loop *engine.Loop, poll *engine.Timer) {
			poll.PollAgain(period)
			loop.SkipPolls()
		})
		require.Equal(t, want, listed, "seed %d", seed)
		require.Equal(t, want, skipped, "seed %d", seed)
		assert.Less(t, some, all/2)
	}
}
