package series

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func FuzzParse(f *testing.F) {
	f.Add("1772611200,1.5\n1772614800.000,1200", "")
	f.Add("Load\nTime;a;b\r\n2026-03-04 10:00;1,5;\r\n2026-03-04 9:00:00;2;3 K\r\n", "a")
	f.Add("sep=\t\nt\tv\n\"2026-03-04T03:00:00-05:00\"\tNaN\n", "v")
	f.Fuzz(func(t *testing.T, text, column string) {
		s, fault := Parse([]byte(text), column, time.UTC)
		if fault != nil {
			require.Contains(t, fault.Message, "; ")
			return
		}
		require.NotEmpty(t, s.Samples)
		for i, sample := range s.Samples {
			require.True(t, sample.Value >= 0 && sample.Value <= math.MaxFloat64, sample.Value)
			require.False(t, i > 0 && sample.At.Before(s.Samples[i-1].At))
		}
	})
}
