package engine

import (
	"fmt"
	"iter"
	"runtime/debug"
	"time"
)

// A coroutine is reused from one Go call to the next: the code hosted on it has
// deep stacks, and growing a new one each time would cost more than the work.
type coroutine struct {
	job    func()
	resume func() (struct{}, bool)
	yield  func(struct{}) bool
	stop   func()
}

// closing unwinds a sleeping coroutine when its loop is closed.
type closing struct{}

// Go runs fn now, as a coroutine that may call Sleep. It returns when fn
// returns or first sleeps.
func (l *Loop) Go(fn func()) {
	var c *coroutine
	if last := len(l.spare) - 1; last >= 0 {
		c, l.spare = l.spare[last], l.spare[:last]
	} else {
		c = l.newCoroutine()
	}
	c.job = fn
	l.enter(c)
}

// Sleep parks the calling coroutine for d while other events run.
func (l *Loop) Sleep(d time.Duration) {
	c := l.running
	if c == nil {
		panic("engine: Sleep outside a coroutine")
	}
	l.After(d, func() { l.enter(c) })
	if !c.yield(struct{}{}) {
		panic(closing{})
	}
}

// Close ends every coroutine. The loop must not be used afterwards.
func (l *Loop) Close() {
	for _, c := range l.coroutines {
		c.stop()
	}
}

func (l *Loop) enter(c *coroutine) {
	caller := l.running
	l.running = c
	c.resume()
	l.running = caller
}

func (l *Loop) newCoroutine() *coroutine {
	c := &coroutine{}
	c.resume, c.stop = iter.Pull(func(yield func(struct{}) bool) {
		defer func() {
			// iter.Pull carries a panic to the driver, but not the stack it arose on.
			if r := recover(); r != nil && r != (closing{}) {
				panic(fmt.Sprintf("%v\n%s", r, debug.Stack()))
			}
		}()
		c.yield = yield
		for {
			c.job()
			c.job = nil
			l.spare = append(l.spare, c)
			if !yield(struct{}{}) {
				return
			}
		}
	})
	l.coroutines = append(l.coroutines, c)
	return c
}
