package units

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
		"1 day and 2 hrs": 26 * time.Hour, "2w": 14 * Day, "5\u00a0mins": 5 * time.Minute, ".5s": 500 * time.Millisecond,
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
		got, err := ParseDuration(fmt.Sprintf("%dd%s", days, Short(rest)))
		require.NoError(t, err)
		require.Equal(t, time.Duration(days)*Day+rest, got)
	})
}

func TestAnyDurationIsInRange(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		if d, err := ParseDuration(rapid.StringMatching(`-?([0-9.]{1,12}[dhms]?){1,3}`).Draw(t, "text")); err == nil {
			require.True(t, d >= 0 && d <= MaxDuration, d)
		}
	})
}

func FuzzParseDuration(f *testing.F) {
	for _, text := range []string{"1d12h", "2 hours and 5 min", "1.5h", ".5ms", "-1s", "9999999999999999999w"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		d, err := ParseDuration(text)
		if want, goErr := time.ParseDuration(text); goErr == nil && want > 0 && want < MaxDuration-time.Second {
			require.NoError(t, err)
			require.InDelta(t, want, d, float64(len(text)+100)) // Go cuts fractions of a nanosecond off
		}
		if err == nil {
			again, err := ParseDuration(Short(d))
			require.NoError(t, err)
			require.Equal(t, d, again)
		}
	})
}

func TestFormats(t *testing.T) {
	for d, want := range map[time.Duration][3]string{
		0:                                 {"0s", "0s", "0s"},
		300 * time.Millisecond:            {"300ms", "0s", "<1s"},
		time.Hour - 300*time.Millisecond:  {"59m59.7s", "59m59s", "1h"},
		2*time.Hour + 305*time.Second:     {"2h5m5s", "2h5m5s", "2h5m"},
		30 * Day:                          {"720h", "30d", "30d"},
		3*Day + 4*time.Hour + time.Minute: {"76h1m", "3d4h1m", "3d4h"},
	} {
		assert.Equal(t, want, [3]string{Short(d), WithDays(d), Rounded(d.Seconds())})
	}
}
