package units

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"
)

// Short writes a duration exactly, as Go and Karpenter read it, without trailing zero units: 5m, 1h30m, 720h, 0s.
func Short(d time.Duration) string {
	text := d.String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}

// WithDays writes a duration in whole seconds, with each unit that is not zero: 30d, 2d4h10s, 0s.
func WithDays(d time.Duration) (text string) {
	for i, unit := range []time.Duration{Day, time.Hour, time.Minute, time.Second} {
		if d >= unit {
			text, d = fmt.Sprintf("%s%d%c", text, d/unit, "dhms"[i]), d%unit
		}
	}
	return cmp.Or(text, "0s")
}

// Rounded writes seconds for a reader, in the two largest units that apply: 48s, 54m10s, 2h5m, 3d4h.
func Rounded(seconds float64) string {
	if seconds > 0 && seconds < 1 { // a brief outage must not read as none
		return "<1s"
	}
	to := func(unit time.Duration) time.Duration {
		return time.Duration(math.Round(seconds/unit.Seconds())) * unit
	}
	switch {
	case to(time.Second) < time.Hour:
		return WithDays(to(time.Second))
	case to(time.Minute) < Day:
		return WithDays(to(time.Minute))
	}
	return WithDays(to(time.Hour))
}
