package units

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestARangeListsItsValuesWithBothEnds(t *testing.T) {
	for text, want := range map[string]string{
		"6..9": "6 7 8 9", "6..6": "6", "6..11:2": "6 8 10 11", "5 .. 15 step 5": "5 10 15", "0..4..2": "0 2 4",
		"50%..60%:5": "50% 55% 60%", "0..2%": "0% 1% 2%", "0.1..0.4": "0.1 0.2 0.3 0.4", "0..1:0.25": "0 0.25 0.5 0.75 1",
		"64Gi..256Gi:64Gi": "64Gi 128Gi 192Gi 256Gi", "512Mi..2Gi:512Mi": "512Mi 1Gi 1536Mi 2Gi",
		"500m..2:500m": "500m 1 1500m 2", "1m..3m": "1m 2m 3m", "30s..2m:30s": "30s 1m 1m30s 2m",
	} {
		values, err := Range(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, strings.Join(values, " "), text)
	}
}

func TestARangeWithNoStepGetsARoundOne(t *testing.T) {
	for text, second := range map[string]string{
		"100..400": "101", "100..4000": "110", "64Gi..256Gi": "68Gi", "512Mi..4Gi": "640Mi", "100m..2": "150m",
		"30s..10m": "45s", "5m..1h": "6m",
	} {
		values, err := Range(text)
		require.NoError(t, err, text)
		assert.Equal(t, second, values[1], text)
	}
}

func TestABadRangeIsRefused(t *testing.T) {
	for text, cause := range map[string]string{
		"40..6": "write 6..40", "6..": "FROM..TO", "1..9:0": "above 0", "1..99999:1": "limit of 1000",
		"large..xlarge": "as a list", "1..50%": "must all be", "64..256Gi": "must all be", "30s..5m:2": "must all be",
	} {
		_, err := Range(text)
		assert.ErrorContains(t, err, cause, text)
	}
}

func TestOnlyAmountsAreSorted(t *testing.T) {
	sorted, amounts := Ascending([]string{"1Gi", `"512Mi"`, "2Gi"})
	assert.True(t, amounts)
	assert.Equal(t, []string{`"512Mi"`, "1Gi", "2Gi"}, sorted)
	sorted, amounts = Ascending([]string{"m6i", "c6i"})
	assert.False(t, amounts)
	assert.Equal(t, []string{"m6i", "c6i"}, sorted)
}
