package engine

import (
	"encoding/binary"
	"hash/fnv"
	"math/rand/v2"
	"time"
)

// Seed is the root of a tree of independent random streams. Each purpose has
// its own, so an extra draw for one cannot move the values of another.
type Seed uint64

// For derives the seed of a named purpose.
func (s Seed) For(purpose ...string) Seed {
	h := fnv.New64a()
	h.Write(binary.LittleEndian.AppendUint64(nil, uint64(s)))
	for _, word := range purpose {
		h.Write(append([]byte(word), 0))
	}
	return Seed(h.Sum64())
}

// Stream returns the stream of the ordinal-th thing of this purpose.
func (s Seed) Stream(ordinal int) Stream {
	var stream Stream
	// PCG's first outputs are alike for seeds that differ in a few low bits.
	stream.source.Seed(uint64(s), uint64(ordinal))
	stream.source.Seed(stream.source.Uint64(), stream.source.Uint64())
	return stream
}

// Phase is where a polling loop of the given period stands at 0s.
func (s Seed) Phase(period time.Duration) time.Duration {
	stream := s.Stream(0)
	return stream.Within(period)
}

// Stream is a sequence of random values. It is small enough to hold by value.
type Stream struct{ source rand.PCG }

// Uint64 draws 64 bits.
func (s *Stream) Uint64() uint64 { return s.source.Uint64() }

// Float64 draws from the open interval (0, 1), where every quantile is finite.
func (s *Stream) Float64() float64 { return (float64(s.Uint64()>>12) + 0.5) / (1 << 52) }

// IntN draws from [0, n).
func (s *Stream) IntN(n int) int { return int(s.Float64() * float64(n)) }

// Within draws from [0, d).
func (s *Stream) Within(d time.Duration) time.Duration {
	return time.Duration(s.Float64() * float64(d))
}
