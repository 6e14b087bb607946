package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAConfirmationGetsABarOfItsOwn(t *testing.T) {
	var terminal strings.Builder
	bar := &progress{terminal: &terminal}
	for _, step := range [][2]int{{0, 2}, {1, 2}, {2, 2}, {2, 5}, {3, 5}} {
		bar.update(step[0], step[1])
	}
	assert.Regexp(t, `Runs[^\r]*\(1/2\).*Confirming[^\r]*\(0/3\).*Confirming[^\r]*\(1/3\)`, terminal.String())
}

// With no escape sequence to turn off, NO_COLOR is always met.
func TestTheBarHasNoColour(t *testing.T) {
	var terminal strings.Builder
	bar := &progress{terminal: &terminal}
	bar.update(1, 2)
	bar.clear()
	assert.Contains(t, terminal.String(), "(1/2)")
	assert.NotContains(t, terminal.String(), "\x1b")
}

func TestALogGetsNoBar(t *testing.T) {
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	require.NoError(t, err)
	defer log.Close()
	newProgress(log).update(1, 2)
	assert.Empty(t, read(t, log.Name()))
}

func TestReadingAClusterDrawsOneLineAndClearsIt(t *testing.T) {
	var terminal strings.Builder
	line := &progress{terminal: &terminal}
	line.reading("nodeclaims", 8)
	line.reading("pods", 508)
	line.clear()
	assert.Regexp(t, `^\r[^\r\n]*8 objects, now nodeclaims\r[^\r\n]*508 objects, now pods +\r +\r$`, terminal.String())
}
