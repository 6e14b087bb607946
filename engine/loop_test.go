package engine_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/driftsim/driftsim/engine"
)

// diary is a loop that notes what happens when.
type diary struct {
	*engine.Loop
	lines []string
}

func newDiary() *diary { return &diary{Loop: engine.NewLoop(time.Time{}, 0)} }

func (d *diary) note(what string) { d.lines = append(d.lines, fmt.Sprint(d.Now(), " ", what)) }

func (d *diary) noting(what string) func() { return func() { d.note(what) } }

func TestEventsRunByTimeThenArrival(t *testing.T) {
	d := newDiary()
	d.At(2*time.Second, d.noting("late"))
	d.At(time.Second, func() {
		d.note("first")
		d.After(0, d.noting("third"))
		d.At(0, d.noting("overdue"))
	})
	d.At(time.Second, d.noting("second"))
	d.RunUntil(time.Minute)
	assert.Equal(t, []string{"1s first", "1s second", "1s third", "1s overdue", "2s late"}, d.lines)
}

func TestRunUntilIncludesItsLimitAndNeverGoesBack(t *testing.T) {
	d := newDiary()
	d.At(time.Second, d.noting("due"))
	d.At(time.Second+1, d.noting("not due"))
	d.RunUntil(time.Second)
	d.RunUntil(0)
	assert.Equal(t, []string{"1s due"}, d.lines)
	assert.Equal(t, time.Second, d.Now())
	assert.Equal(t, time.Second+1, d.Next())
}

func TestATimerSetToNeverDoesNotFire(t *testing.T) {
	d := newDiary()
	d.At(engine.Never, d.noting("never"))
	assert.False(t, d.Step(engine.Never))
}

func TestCancelledTimersDoNotFire(t *testing.T) {
	d := newDiary()
	var rival, unset *engine.Timer
	d.At(time.Second, func() { rival.Cancel() })
	rival = d.At(time.Second, d.noting("cancelled in its own instant"))
	revived := d.At(time.Second, d.noting("revived"))
	revived.Cancel()
	revived.Cancel()
	unset.Cancel()
	assert.Equal(t, engine.Never, revived.Due())
	assert.Equal(t, engine.Never, unset.Due())
	revived.Set(3 * time.Second)
	d.RunUntil(time.Minute)
	assert.Equal(t, []string{"3s revived"}, d.lines)
}

func TestMovedTimersFireOnce(t *testing.T) {
	d := newDiary()
	postponed := d.At(time.Second, d.noting("postponed"))
	kept := d.At(5*time.Second, d.noting("kept"))
	d.At(5*time.Second, d.noting("untouched"))
	hurried := d.At(9*time.Second, d.noting("hurried"))
	postponed.Set(5 * time.Second)
	kept.SetBy(5 * time.Second)
	kept.SetBy(7 * time.Second)
	hurried.SetBy(2 * time.Second)
	d.RunUntil(time.Minute)
	assert.Equal(t, []string{"2s hurried", "5s kept", "5s untouched", "5s postponed"}, d.lines)
}

func TestPollsAreNotWork(t *testing.T) {
	d := newDiary()
	d.At(time.Second, d.noting("poll")).Poll = true
	assert.Equal(t, engine.Never, d.NextWork())
	d.At(time.Hour, d.noting("work"))
	d.At(2*time.Hour, d.noting("more work"))
	assert.Equal(t, time.Second, d.Next())
	assert.Equal(t, time.Hour, d.NextWork())
}

func TestCalendarIsInUTC(t *testing.T) {
	start := time.Date(2026, time.January, 5, 2, 0, 0, 0, time.FixedZone("east", 2*60*60))
	loop := engine.NewLoop(start, -time.Hour)
	assert.Equal(t, "2026-01-04T23:00:00Z", loop.Calendar(loop.Now()).Format(time.RFC3339))
	assert.Equal(t, time.Minute, loop.Virtual(start.Add(time.Minute)))
}

func TestNextTick(t *testing.T) {
	for _, c := range []struct{ from, phase, want time.Duration }{
		{0, 3, 3}, {3, 3, 3}, {4, 3, 13}, {-8, 3, -7}, {-7, 3, -7}, {0, 47, 7}, {0, -1, 9},
	} {
		assert.Equal(t, c.want, engine.NextTick(c.from, c.phase, 10), "from %d at phase %d", c.from, c.phase)
	}
}
