package engine_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestOtherEventsRunWhileACoroutineSleeps(t *testing.T) {
	d := newDiary()
	defer d.Close()
	d.At(time.Second, d.noting("timer"))
	d.Go(func() {
		d.note("start")
		d.Sleep(2 * time.Second)
		d.note("awake")
	})
	d.note("Go returned")
	d.RunUntil(time.Minute)
	assert.Equal(t, []string{"0s start", "0s Go returned", "1s timer", "2s awake"}, d.lines)
}

func TestNestedCoroutinesSleepApart(t *testing.T) {
	d := newDiary()
	defer d.Close()
	d.Go(func() {
		d.Go(func() {
			d.Sleep(3 * time.Second)
			d.note("inner")
		})
		d.note("outer goes on")
		d.Sleep(time.Second)
		d.note("outer")
	})
	d.RunUntil(time.Minute)
	assert.Equal(t, []string{"0s outer goes on", "1s outer", "3s inner"}, d.lines)
}

// coroutines reads the stacks, since the test runner's goroutines come and go and would blur a plain count.
func coroutines() int {
	stacks := make([]byte, 1<<20)
	return strings.Count(string(stacks[:runtime.Stack(stacks, true)]), "created by iter.Pull")
}

func TestCloseUnwindsSleepersAndLeavesNoGoroutine(t *testing.T) {
	d := newDiary()
	d.Go(func() {
		defer d.note("unwound")
		d.Sleep(time.Hour)
		d.note("awake")
	})
	for range 10 {
		d.Go(func() {})
	}
	assert.Equal(t, 2, coroutines(), "one sleeps, and one is reused")
	d.Close()
	assert.Zero(t, coroutines())
	assert.Equal(t, []string{"0s unwound"}, d.lines)
}

func explode() { panic("boom") }

func TestAPanicReachesTheDriverWithItsStack(t *testing.T) {
	d := newDiary()
	defer d.Close()
	d.Go(func() {
		d.Sleep(time.Second)
		explode()
	})
	defer func() {
		message := fmt.Sprint(recover())
		assert.Contains(t, message, "boom")
		assert.Contains(t, message, "engine_test.explode")
	}()
	d.RunUntil(time.Minute)
}

func TestSleepNeedsACoroutine(t *testing.T) {
	d := newDiary()
	defer d.Close()
	d.Go(func() { d.Sleep(time.Second) })
	assert.PanicsWithValue(t, "engine: Sleep outside a coroutine", func() { d.Sleep(time.Second) })
}
