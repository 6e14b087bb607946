package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAConfirmationGetsABarOfItsOwn(t *testing.T) {
	var terminal strings.Builder
	bar := &progress{terminal: &terminal}
	for _, step := range [][2]int{{0, 2}, {1, 2}, {2, 2}, {2, 5}, {3, 5}} {
		bar.update(step[0], step[1])
	}
	assert.Regexp(t, `Runs[^\r]*\(1/2\).*Confirming[^\r]*\(0/3\).*Confirming[^\r]*\(1/3\)`, terminal.String())
}
