package engine

import "time"

// Bucket is a token bucket in virtual time. It starts full.
type Bucket struct {
	Every time.Duration // one token is added this often
	Burst int

	used    bool
	emptyAt time.Duration // when the bucket was, or will be, out of tokens
}

// Ready is the first time from now on at which a token is there.
func (b *Bucket) Ready(now time.Duration) time.Duration {
	if !b.used {
		return now
	}
	return max(now, b.emptyAt+b.Every)
}

// Take removes a token if there is one.
func (b *Bucket) Take(now time.Duration) bool {
	if b.Ready(now) > now {
		return false
	}
	if full := now - time.Duration(b.Burst)*b.Every; !b.used || b.emptyAt < full {
		b.used, b.emptyAt = true, full
	}
	b.emptyAt += b.Every
	return true
}
