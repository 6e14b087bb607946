// Package units reads and writes durations, in the forms that people type and read.
package units

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Day is 24 hours.
const Day = 24 * time.Hour

// MaxDuration is ten years, which leaves sums of durations far from overflow.
const MaxDuration = 3650 * Day

var (
	durationPart = regexp.MustCompile(`^(\d+\.?\d*|\.\d+)[\s\p{Zs}]*(\pL+)(?:[\s\p{Zs}]+(?:and )?)?`)
	bareNumber   = regexp.MustCompile(`^\d+(\.\d+)?$`)
)

var unitNames = map[time.Duration][]string{
	time.Nanosecond: {"ns"}, time.Microsecond: {"us", "µs", "μs"},
	time.Millisecond: {"ms", "msec", "millisecond", "milliseconds"},
	time.Second:      {"s", "sec", "secs", "second", "seconds"},
	time.Minute:      {"m", "min", "mins", "minute", "minutes"},
	time.Hour:        {"h", "hr", "hrs", "hour", "hours"},
	Day:              {"d", "day", "days"},
	7 * Day:          {"w", "week", "weeks"},
}

// unitOf returns 0 for what is no unit, and for M, which may mean months.
func unitOf(word string) time.Duration {
	for unit, names := range unitNames {
		if word != "M" && slices.Contains(names, strings.ToLower(word)) {
			return unit
		}
	}
	return 0
}

// ParseDuration reads a duration as Go or as people write it: 1h30m, 1d12h, 90 s, 2 hours 15 min.
func ParseDuration(text string) (time.Duration, error) {
	rest, negative := strings.CutPrefix(strings.TrimPrefix(strings.TrimSpace(text), "+"), "-")
	if rest == "0" {
		return 0, nil
	}
	if bareNumber.MatchString(rest) {
		return 0, fmt.Errorf("%.60s has no unit; write %.60[1]ss for seconds or %.60[1]sm for minutes", text)
	}
	var total time.Duration
	for first := true; first || rest != ""; first = false {
		parts := durationPart.FindStringSubmatch(rest)
		if parts == nil || unitOf(parts[2]) == 0 {
			return 0, fmt.Errorf("%.60q is not a duration; write one such as 90s, 5m, 1h30m or 3d", text)
		}
		unit := unitOf(parts[2])
		whole, fraction, _ := strings.Cut(parts[1], ".")
		count, _ := strconv.ParseInt("0"+whole, 10, 64) // too many digits give the largest number
		share, _ := strconv.ParseFloat("0."+fraction, 64)
		count = min(count, int64(MaxDuration/unit)+1)
		total += time.Duration(count)*unit + time.Duration(math.Round(share*float64(unit)))
		if total > MaxDuration {
			return 0, fmt.Errorf("%.60s is longer than ten years; give at most %dd", text, MaxDuration/Day)
		}
		rest = rest[len(parts[0]):]
	}
	if negative && total > 0 {
		return 0, fmt.Errorf("%.60s is negative; give 0s or more", text)
	}
	return total, nil
}
