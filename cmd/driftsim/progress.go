package main

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/driftsim/driftsim/sim/result"
)

const (
	// quietTime is how long work may take before its progress is shown.
	quietTime  = 2 * time.Second
	redrawTime = 250 * time.Millisecond
	// A log gets its lines ever more rarely, as the work goes on, within these gaps.
	leastLogGap, mostLogGap = 10 * time.Second, 5 * time.Minute
)

// progress tells on standard error how far long work has come: in one line that a terminal
// redraws, or in a few plain lines of a log. The zero value tells nothing.
type progress struct {
	out      io.Writer
	terminal bool

	mu      sync.Mutex
	timer   *time.Timer // nil while no work is followed
	state   result.Progress
	began   time.Time // when the count of state began
	head    float64   // the share that was done by then, as in a sweep that resumes
	nextLog time.Time
	width   int // of the line on the terminal
}

// showOn turns progress on, if standard error is a terminal, a pipe or a file.
func (p *progress) showOn(stderr io.Writer) {
	p.out = nil
	if file, ok := stderr.(*os.File); ok {
		p.out, p.terminal = file, term.IsTerminal(int(file.Fd()))
	}
}

// start follows some work until clear is called. It returns the work's OnProgress.
func (p *progress) start() func(result.Progress) {
	p.update(result.Progress{})
	return p.update
}

func (p *progress) update(state result.Progress) {
	if p.out == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.timer == nil || state.Confirming != p.state.Confirming {
		p.began, p.head, p.nextLog = time.Now(), 0, time.Time{}
	}
	if p.state.Total == 0 && state.Done > 0 {
		p.head = state.Share
	}
	if p.timer == nil {
		p.timer = time.AfterFunc(quietTime, p.tick)
	}
	p.state = state
}

func (p *progress) tick() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.timer != nil {
		p.show(time.Now())
		p.timer.Reset(redrawTime)
	}
}

func (p *progress) show(now time.Time) {
	elapsed := now.Sub(p.began)
	switch {
	case p.terminal:
		p.draw(p.describe(elapsed))
	case !now.Before(p.nextLog):
		_, _ = fmt.Fprintln(p.out, p.describe(elapsed)) // progress that cannot be shown is no reason to stop
		p.nextLog = now.Add(min(max(elapsed, leastLogGap), mostLogGap))
	}
}

func (p *progress) describe(elapsed time.Duration) string {
	s := p.state
	line := "Simulating"
	if s.Confirming {
		line = "Running the real controllers"
	}
	line += fmt.Sprintf(": %d%%", int(100*s.Share))
	if s.Total > 1 {
		line += fmt.Sprintf(", %d of %d runs", s.Done, s.Total)
	}
	// The first moments go on a starting cluster, and say little of the rest.
	if s.Share <= p.head || s.Done == 0 && s.Share < 0.01 {
		return fmt.Sprintf("%s after %v, time left not yet known", line, elapsed.Round(time.Second))
	}
	left := time.Duration(float64(elapsed) * (1 - s.Share) / (s.Share - p.head))
	return fmt.Sprintf("%s, about %v left", line, max(left.Round(time.Second), time.Second))
}

// reading draws a count and no estimate, since a list does not always say how long it is.
func (p *progress) reading(resource string, objects int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.out != nil && p.terminal {
		p.draw(fmt.Sprintf("Reading the cluster: %d objects, now %s", objects, resource))
	}
}

func (p *progress) draw(line string) {
	p.width = max(p.width, len(line))
	_, _ = fmt.Fprintf(p.out, "\r%-*s", p.width, line)
}

// makeWay erases the line while something else is written.
func (p *progress) makeWay(write func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.erase()
	write()
}

// clear erases the line, and shows no more until there is new work.
func (p *progress) clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.timer != nil {
		p.timer.Stop()
	}
	p.timer, p.state = nil, result.Progress{}
	p.erase()
}

func (p *progress) erase() {
	if p.width > 0 {
		_, _ = fmt.Fprintf(p.out, "\r%*s\r", p.width, "")
		p.width = 0
	}
}
