package tree

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestParseDuration(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"0": 0, "2.5s": 2500 * time.Millisecond, "3d": 72 * time.Hour, "1d12h": 36 * time.Hour, "0.5d": 12 * time.Hour, "3650d": MaxDuration,
		"5 min": 5 * time.Minute, "1.5h": 90 * time.Minute, "90 s": 90 * time.Second, "2 Hours": 2 * time.Hour, "1h 30m": 90 * time.Minute,
		"1 day and 2 hrs": 26 * time.Hour, "2w": 14 * day, "5\u00a0mins": 5 * time.Minute, ".5s": 500 * time.Millisecond,
	} {
		got, err := ParseDuration(text)
		require.NoError(t, err)
		assert.Equal(t, want, got, text)
	}
	for _, text := range []string{"", "5", "1d5", "d", "-1d", "1d-1h", "5M", "1 month", "1,5h", "1:30", "1 000 s", "3650d1s", "99999999999999999999d"} {
		_, err := ParseDuration(text)
		require.Error(t, err, text)
	}
}

func TestDurationsRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		unit := rapid.SampledFrom([]time.Duration{time.Millisecond, time.Second, time.Minute, time.Hour}).Draw(t, "unit")
		rest := unit * time.Duration(rapid.IntRange(0, 10_000).Draw(t, "count"))
		days := rapid.IntRange(0, 3000).Draw(t, "days")
		got, err := ParseDuration(fmt.Sprintf("%dd%s", days, ShortDuration(rest)))
		require.NoError(t, err)
		require.Equal(t, time.Duration(days)*day+rest, got)
	})
}

func TestAnyDurationIsInRange(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		if d, err := ParseDuration(rapid.StringMatching(`-?([0-9.]{1,12}[dhms]?){1,3}`).Draw(t, "text")); err == nil {
			require.True(t, d >= 0 && d <= MaxDuration, d)
		}
	})
}

func TestPathsRoundTrip(t *testing.T) {
	step := rapid.OneOf(
		rapid.Map(rapid.IntRange(0, 999), func(i int) Step { return Step{Index: i} }),
		rapid.Map(rapid.StringMatching(`[a-z0-9./\[\]' -]{1,8}`), func(key string) Step { return Step{Key: key} }),
	)
	rapid.Check(t, func(t *rapid.T) {
		path := Path(rapid.SliceOfN(step, 1, 5).Draw(t, "path"))
		got, err := ParsePath(path.String())
		require.NoError(t, err)
		require.Equal(t, path, got)
	})
}

func TestSetLeavesTheOriginal(t *testing.T) {
	const original = "{a: [{b: 1}, 2], b: {a: x}}"
	rapid.Check(t, func(t *rapid.T) {
		var faults Faults
		document, value := ParseValue(Place{}, original, &faults), ParseValue(Place{}, "new", &faults)
		text := rapid.StringMatching(`[abc](\.[abc]|\[[0-3]\]|[.\[\]]){0,3}`).Draw(t, "path")
		if path, err := ParsePath(text); err == nil {
			if changed, err := document.Set(path, value); err == nil {
				require.Same(t, value, Read(changed, "", &faults).At(text).Node)
			}
		}
		require.Equal(t, original, document.Flow())
	})
}
