package main

import (
	"fmt"
	"io"
	"os"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// progress is a bar on a terminal, and nothing in a log.
type progress struct {
	terminal      io.Writer
	bar           *progressbar.ProgressBar
	before, total int // runs that earlier bars counted, and those with this bar's
	width         int // of the line that reading has drawn
}

func newProgress(stderr io.Writer) *progress {
	if file, ok := stderr.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		return &progress{terminal: file}
	}
	return &progress{}
}

func (p *progress) update(done, total int) {
	if p.terminal == nil {
		return
	}
	// The total grows when a sweep's confirmation starts. Its runs are far slower
	// than those before, so they get a bar, and an estimate, of their own.
	if total != p.total {
		description := "Runs"
		if p.bar != nil {
			description = "Confirming on the real controllers"
		}
		p.clear()
		p.before, p.total = p.total, total
		p.bar = progressbar.NewOptions(total-p.before,
			progressbar.OptionSetWriter(p.terminal),
			progressbar.OptionSetDescription(description),
			progressbar.OptionSetWidth(20),
			progressbar.OptionShowCount(),
			progressbar.OptionSetPredictTime(true),
			progressbar.OptionSetRenderBlankState(true),
			progressbar.OptionClearOnFinish())
	}
	_ = p.bar.Set(done - p.before) // a bar that cannot be drawn is no reason to lose a sweep
}

// reading draws a count and no bar, since a list does not always say how long it is.
func (p *progress) reading(resource string, objects int) {
	if p.terminal == nil {
		return
	}
	line := fmt.Sprintf("Reading the cluster: %d objects, now %s", objects, resource)
	p.width = max(p.width, len(line))
	_, _ = fmt.Fprintf(p.terminal, "\r%-*s", p.width, line)
}

func (p *progress) clear() {
	if p.width > 0 {
		_, _ = fmt.Fprintf(p.terminal, "\r%*s\r", p.width, "")
		p.width = 0
	}
	if p.bar != nil {
		_ = p.bar.Clear()
	}
}
