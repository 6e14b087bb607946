package freeze

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // for machines that have no zones of their own

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/internal/units"
)

// Freeze is some hours of some days of each week, by the clocks of one place.
type Freeze struct {
	Pool string // "" for every NodePool
	Zone *time.Location

	days [7]bool // on which it begins, by time.Weekday
	// from counts from that day's midnight, and length is a day at most.
	from, length time.Duration
}

const example = "'Mon-Fri 09:00-18:00 Europe/Berlin'"

var (
	dash       = regexp.MustCompile(`\s*[-‐‑–—−]\s*|\s+to\s+`)
	daysHours  = regexp.MustCompile(`^(\D*)(.*)$`)
	clockTime  = regexp.MustCompile(`^(\d{1,2})(?:[:.](\d\d))?\s*(am|pm)?$`)
	lowerWord  = regexp.MustCompile(`[a-z]+`)
	namedDays  = strings.NewReplacer("daily", "mon-sun", "every day", "mon-sun", "weekdays", "mon-fri", "weekends", "sat-sun")
	daySpacing = strings.NewReplacer(",", " ", " and ", " ")
)

// Parse reads "[POOL=]DAYS HOURS ZONE". Without days it is daily, and without hours all day. Hours that pass midnight
// belong to the day on which they begin.
func Parse(text string) (Freeze, error) {
	f, err := parse(text)
	if err != nil {
		return Freeze{}, fmt.Errorf("the freeze %.80q: %w", text, err)
	}
	return f, nil
}

func parse(text string) (f Freeze, err error) {
	if pool, rest, found := strings.Cut(text, "="); found {
		f.Pool, text = strings.TrimSpace(pool), rest
		if f.Pool == "" {
			return f, errors.New("name a NodePool before the =, or leave it out")
		}
	}
	words := strings.Fields(text)
	if len(words) < 2 {
		return f, errors.New("give days, hours and a time zone in one pair of quotes, as in " + example)
	}
	f.Zone, err = parseZone(words[len(words)-1])
	if err != nil {
		return f, err
	}
	when := dash.ReplaceAllString(strings.ToLower(strings.Join(words[:len(words)-1], " ")), "-")
	parts := daysHours.FindStringSubmatch(when)
	f.days, err = parseDays(cmp.Or(parts[1], "daily"))
	if err != nil {
		return f, err
	}
	f.from, f.length, err = parseHours(cmp.Or(parts[2], "00:00-24:00"))
	return f, err
}

func parseZone(name string) (*time.Location, error) {
	switch upper := strings.ToUpper(name); {
	case upper == "UTC" || upper == "GMT":
		return time.UTC, nil
	case name[0] >= '0' && name[0] <= '9':
		return nil, errors.New("it must end with a time zone, as in " + example + "; Karpenter's own is UTC")
	case upper == "EST" || upper == "MST":
		return nil, fmt.Errorf("the time zone %s has no summer time; name a place, such as America/New_York", name)
	}
	spelled := name
	if name == strings.ToLower(name) {
		spelled = lowerWord.ReplaceAllStringFunc(name, lo.Capitalize)
	}
	zone, err := time.LoadLocation(spelled)
	if err != nil || zone == time.Local {
		return nil, fmt.Errorf("%.40q is not a time zone; write UTC or a place, such as Europe/Berlin or America/New_York", name)
	}
	return zone, nil
}

func parseDays(text string) (days [7]bool, err error) {
	for part := range strings.FieldsSeq(daySpacing.Replace(namedDays.Replace(text))) {
		firstName, lastName, isRange := strings.Cut(part, "-")
		first, last := weekday(firstName), weekday(lo.Ternary(isRange, lastName, firstName))
		if first < 0 || last < 0 {
			return days, fmt.Errorf("%.40q is not a day or a range of days; write such as Mon-Fri, Sat,Sun or daily", part)
		}
		for i := range (last-first+7)%7 + 1 {
			days[(first+i)%7] = true
		}
	}
	if days == [7]bool{} {
		return days, errors.New("it names no day; write such as Mon-Fri, Sat,Sun or daily")
	}
	return days, nil
}

// weekday reads a day's name in lower case, or two or more of its first letters. Anything else is -1.
func weekday(name string) int {
	return slices.IndexFunc(lo.Range(7), func(day int) bool {
		return len(name) >= 2 && strings.HasPrefix(strings.ToLower(time.Weekday(day).String()), name)
	})
}

func parseHours(text string) (from, length time.Duration, err error) {
	first, last, _ := strings.Cut(text, "-")
	from, fromOK := parseClock(first)
	until, untilOK := parseClock(last)
	switch {
	case !fromOK || !untilOK || from == units.Day:
		return 0, 0, fmt.Errorf("%.40q is not a range of hours; write one from 00:00 to 24:00, such as 09:00-18:00 "+
			"or 22:00-06:00, and give each range a freeze of its own", text)
	case strings.HasSuffix(last, "m") != strings.HasSuffix(first, "m"):
		return 0, 0, fmt.Errorf("the range %s has am or pm at one end only; write it as 09:00-17:00", text)
	case from == until:
		return 0, 0, fmt.Errorf("the range %s is empty; a whole day is 00:00-24:00", text)
	case until < from:
		until += units.Day
	}
	return from, until - from, nil
}

func parseClock(text string) (sinceMidnight time.Duration, ok bool) {
	parts := clockTime.FindStringSubmatch(text)
	if parts == nil {
		return 0, false
	}
	hour, _ := strconv.Atoi(parts[1])
	minute, _ := strconv.Atoi(cmp.Or(parts[2], "0"))
	if parts[3] != "" {
		if hour > 12 {
			return 0, false
		}
		hour = hour%12 + lo.Ternary(parts[3] == "pm", 12, 0)
	}
	sinceMidnight = time.Duration(hour)*time.Hour + time.Duration(minute)*time.Minute
	return sinceMidnight, minute < 60 && sinceMidnight <= units.Day
}

// String writes the freeze as Parse reads it.
func (f Freeze) String() string {
	clock := func(d time.Duration) string { return fmt.Sprintf("%02d:%02d", d/time.Hour, d%time.Hour/time.Minute) }
	until := f.from + f.length
	if until > units.Day {
		until -= units.Day
	}
	days := dayRanges(f.days, []int{1, 2, 3, 4, 5, 6, 0}, func(day int) string { return time.Weekday(day).String()[:3] })
	if !slices.Contains(f.days[:], false) {
		days = "daily"
	}
	text := fmt.Sprintf("%s %s-%s %s", days, clock(f.from), clock(until), f.Zone)
	return lo.Ternary(f.Pool == "", text, f.Pool+"="+text)
}

// dayRanges lists some days in the given order of the week, with those that follow one another as a range.
func dayRanges(days [7]bool, order []int, name func(day int) string) string {
	var ranges []string
	for i, day := range order {
		switch {
		case !days[day]:
		case i == 0 || !days[order[i-1]]:
			ranges = append(ranges, name(day))
		case i == len(order)-1 || !days[order[i+1]]:
			ranges[len(ranges)-1] += "-" + name(day)
		}
	}
	return strings.Join(ranges, ",")
}

// Holds reports whether a moment is frozen, by the local clock.
func (f Freeze) Holds(t time.Time) bool {
	local := t.In(f.Zone)
	clock := time.Duration(local.Hour())*time.Hour + time.Duration(local.Minute())*time.Minute
	today, yesterday := local.Weekday(), (local.Weekday()+6)%7
	return f.days[today] && clock >= f.from && clock < f.from+f.length ||
		f.days[yesterday] && clock+units.Day < f.from+f.length
}
