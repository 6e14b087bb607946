package cluster_test

import (
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
)

func TestLoadAt(t *testing.T) {
	const hour, day = time.Hour, 24 * time.Hour
	berlin, err := time.LoadLocation("Europe/Berlin")
	require.NoError(t, err)
	// Berlin's clocks go from 02:00 to 03:00 an hour after this.
	sunday := time.Date(2026, time.March, 29, 0, 0, 0, 0, time.UTC)
	points := []cluster.LoadPoint{{At: 6 * hour, Value: 0}, {At: 18 * hour, Value: 720}}
	for name, c := range map[string]struct {
		load      cluster.Load
		at, until time.Duration
		want      float64
	}{
		"a step holds":            {cluster.Load{}, 7 * hour, 18 * hour, 0},
		"the last holds for ever": {cluster.Load{Ramps: true}, 18 * hour, engine.Never, 720},
		"a ramp moves by minutes": {cluster.Load{Ramps: true}, 7*hour + 59*time.Second, 7*hour + time.Minute, 60},
		"a day wraps round": {
			cluster.Load{Ramps: true, Period: day, Zone: time.UTC}, day + hour, day + hour + time.Minute, 300,
		},
		"a week starts on Monday":  {cluster.Load{Period: 7 * day, Zone: time.UTC}, 7 * hour, day + 6*hour, 720},
		"before the clocks change": {cluster.Load{Period: day, Zone: berlin}, 0, hour, 720},
		"after they have":          {cluster.Load{Period: day, Zone: berlin}, hour, 4 * hour, 720},
	} {
		c.load.Points, c.load.Start = points, sunday
		value, until := c.load.At(c.at)
		assert.InDelta(t, c.want, value, 1e-9, name)
		assert.Equal(t, c.until, until, name)
	}
}
