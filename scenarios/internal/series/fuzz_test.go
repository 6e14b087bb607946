package series

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// A refusal has a remedy and a line of the file. A series is in order, and is the same once written out plainly.
func FuzzParse(f *testing.F) {
	f.Add("1772611200,1.5\n1772614800.000,1200", "")
	f.Add("Load\nTime;a;b\r\n2026-03-04 10:00;1,5;\r\n2026-03-04 9:00:00;2;3 K\r\n", "a")
	f.Add("sep=\t\nt\tv\n\"2026-03-04T03:00:00-05:00\"\tNaN\n", "v")
	f.Fuzz(func(t *testing.T, text, column string) {
		s, fault := Parse([]byte(text), column, time.UTC)
		if fault != nil {
			require.Contains(t, fault.Message, "; ")
			require.LessOrEqual(t, fault.Line, 1+strings.Count(text, "\n")+strings.Count(text, "\r"))
			return
		}
		require.NotEmpty(t, s.Samples)
		var plain strings.Builder
		for i, sample := range s.Samples {
			require.True(t, sample.Value >= 0 && sample.Value <= math.MaxFloat64, sample.Value)
			require.True(t, i == 0 || sample.At.After(s.Samples[i-1].At))
			fmt.Fprintf(&plain, "%s,%v\n", sample.At.Format(time.RFC3339Nano), sample.Value)
		}
		again, fault := Parse([]byte(plain.String()), "", nil)
		require.Nil(t, fault, plain.String())
		require.True(t, slices.EqualFunc(s.Samples, again.Samples, func(a, b Sample) bool {
			return a.At.Equal(b.At) && a.Value == b.Value
		}), plain.String())
	})
}
