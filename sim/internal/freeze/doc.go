// Package freeze turns hours in local time, in which nothing may be evicted for drift, into a NodePool's budgets.
//
// Karpenter reads schedules in UTC, so the budgets cover the hours under every offset that the zone has in a year
// (week.go). A budget of 0 only stops new starts, so they also close early by a lead, in which drains can end.
//
// Each span of hours is written as two budgets in a row that end together: the first begins early by the lead, and
// the second has the frozen hours alone (budgets.go). The second blocks nothing that the first does not. It is how a
// later run knows which evictions broke the freeze, and a later tuning which budgets are an earlier one's.
package freeze
