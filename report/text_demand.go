package report

import "github.com/driftsim/driftsim/sim/result"

func (p *page) demand(*result.Run) {}
