package plan

import (
	"iter"
	"math/bits"
)

// typeSet is a set of indexes into a Template's models.
type typeSet []uint64

// typesWhere collects the indexes below n that pass the test.
func typesWhere(n int, test func(int) bool) typeSet {
	set := make(typeSet, (n+63)/64)
	for i := range n {
		if test(i) {
			set[i/64] |= 1 << (i % 64)
		}
	}
	return set
}

func (s typeSet) has(i int) bool { return s[i/64]&(1<<(i%64)) != 0 }

// within iterates over the members that are also in other, cheapest first. A nil other holds everything.
func (s typeSet) within(other typeSet) iter.Seq[int] {
	return func(yield func(int) bool) {
		for w, word := range s {
			if other != nil {
				word &= other[w]
			}
			for ; word != 0; word &= word - 1 {
				if !yield(64*w + bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}
