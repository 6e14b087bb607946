package engine_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/driftsim/driftsim/engine"
)

// drain takes every token that is there, up to 100.
func drain(b *engine.Bucket, now time.Duration) (taken int) {
	for taken < 100 && b.Take(now) {
		taken++
	}
	return taken
}

func TestBucketRefillsUpToItsBurst(t *testing.T) {
	b := &engine.Bucket{Every: time.Second, Burst: 3}
	assert.Equal(t, 3, drain(b, -time.Hour), "it starts full, even before 0s")
	assert.Equal(t, 3, drain(b, 0), "an idle hour adds no more than the burst")
	assert.Equal(t, time.Second, b.Ready(0))
	assert.Equal(t, 0, drain(b, time.Second-1))
	assert.Equal(t, 2, drain(b, 2500*time.Millisecond))
	assert.Equal(t, 3*time.Second, b.Ready(2500*time.Millisecond), "half a token is kept")
}

func TestTheZeroBucketIsNoLimit(t *testing.T) {
	assert.Equal(t, 100, drain(&engine.Bucket{}, 0))
}
