package tree

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const day = 24 * time.Hour

// MaxDuration is ten years, which leaves sums of durations far from overflow.
const MaxDuration = 3650 * day

var (
	leadingDays = regexp.MustCompile(`^(\d+(?:\.\d+)?)d(\d.*)?$`)
	bareNumber  = regexp.MustCompile(`^\d+(\.\d+)?$`)
)

// ParseDuration reads a Go duration that may start with days, such as 1d12h.
func ParseDuration(text string) (time.Duration, error) {
	days, rest := 0.0, text
	if parts := leadingDays.FindStringSubmatch(text); parts != nil {
		days, _ = strconv.ParseFloat(parts[1], 64) // too many digits give +Inf, which is refused below
		rest = cmp.Or(parts[2], "0")
	}
	d, err := time.ParseDuration(rest)
	switch {
	case err != nil && bareNumber.MatchString(text):
		return 0, fmt.Errorf("%s has no unit; write %[1]ss for seconds or %[1]sm for minutes", text)
	case err != nil:
		return 0, fmt.Errorf("%.60q is not a duration; write one such as 90s, 5m, 1h30m or 3d", text)
	case d < 0:
		return 0, fmt.Errorf("%s is negative; give 0s or more", text)
	case days > float64(MaxDuration/day) || d > MaxDuration-time.Duration(days*float64(day)):
		return 0, fmt.Errorf("%s is longer than ten years; give at most %dd", text, MaxDuration/day)
	}
	return time.Duration(days*float64(day)) + d, nil
}

// ShortDuration writes a duration without its trailing zero units: 5m, 1h30m, 0s.
func ShortDuration(d time.Duration) string {
	text := d.String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}

// Duration returns a duration, or fallback for null.
func (v Value) Duration(fallback time.Duration) time.Duration {
	if !v.Given() {
		return fallback
	}
	d, err := ParseDuration(v.Word())
	if err != nil {
		v.Fail("%v", err)
		return fallback
	}
	return d
}
