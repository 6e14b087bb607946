package main

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/driftsim/driftsim/sim/result"
)

func TestATerminalGetsOneLineWithTheTimeLeft(t *testing.T) {
	var terminal strings.Builder
	p := &progress{out: &terminal, terminal: true, state: result.Progress{Done: 1, Total: 4, Share: 0.25}}
	p.show(p.began.Add(10 * time.Second))
	p.clear()
	// With no escape sequence to turn off, NO_COLOR is always met.
	assert.Regexp(t, `^\rSimulating: 25%, 1 of 4 runs, about 30s left\r +\r$`, terminal.String())
}

func TestALogGetsAFewPlainLines(t *testing.T) {
	var log strings.Builder
	p := &progress{out: &log, state: result.Progress{Confirming: true, Total: 1, Share: 0.5}}
	for elapsed := quietTime; elapsed < 10*time.Minute; elapsed += redrawTime {
		p.show(p.began.Add(elapsed))
	}
	assert.Regexp(t, `^(Running the real controllers: 50%, about \w+ left\n){7}$`, log.String())
}

func TestResumedRunsDoNotShortenTheTimeLeft(t *testing.T) {
	p := &progress{out: &strings.Builder{}}
	update := p.start()
	update(result.Progress{Done: 2, Total: 4, Share: 0.5})
	update(result.Progress{Done: 3, Total: 4, Share: 0.75})
	defer p.clear()
	assert.Contains(t, p.describe(time.Minute), "about 1m0s left")
}

func TestReadingAClusterDrawsOneLineAndClearsIt(t *testing.T) {
	var terminal strings.Builder
	line := &progress{out: &terminal, terminal: true}
	line.reading("nodeclaims", 8)
	line.reading("pods", 508)
	line.clear()
	assert.Regexp(t, `^\r[^\r\n]*8 objects, now nodeclaims\r[^\r\n]*508 objects, now pods +\r +\r$`, terminal.String())
}
